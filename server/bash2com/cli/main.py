"""The `bash2com` command: its arguments, and how it ends."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bash2com import __version__
from bash2com.cli.memory import collect_garbage_seldom
from bash2com.cli.terminal import complain
from bash2com.errors import Bash2ComError
from bash2com.text.prose import printable
from bash2com_model.devices import DEVICE_CHOICES, NO_MODEL
from bash2com_model.errors import ModelError

# A shell reports a death by signal as 128 plus the signal's number.
_SIGNALLED = 128
_PIPE_CLOSED = 141
_NARROWEST = 20


class _Stopped(BaseException):
    """Unwinds as Ctrl-C does, so that workers and temporary files are cleared away."""


def _stop(number: int, _: object) -> None:
    signal.signal(number, signal.SIG_IGN)  # A second one must not cut the clearing short.
    raise _Stopped(number)


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    numbers = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    # Under `nohup`, a hang-up stays ignored.
    numbers = [each for each in numbers if signal.getsignal(each) == signal.SIG_DFL]
    try:
        for number in numbers:
            signal.signal(number, _stop)
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    collect_garbage_seldom()
    try:
        with _unwinding_on_signals():
            status = _run(_parse(argv))
        sys.stdout.flush()
    except (Bash2ComError, ModelError) as error:
        complain(str(error))
        return 1
    except (KeyboardInterrupt, _Stopped) as stop:
        number: int = stop.args[0] if isinstance(stop, _Stopped) else signal.SIGINT
        # A shell leaves a loop only if the command really died of the signal.
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        return _SIGNALLED + number
    except OSError as error:
        # Python would try the failed write again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return _PIPE_CLOSED
        complain(str(error.strerror or error))
        return 1
    return status


def _run(arguments: argparse.Namespace) -> int:
    # These imports wait until here, so that --help and usage errors are instant.
    if arguments.version:
        print(f"bash2com {__version__}")
        return 0

    if arguments.command == "overview":
        from bash2com.cli.overview import overview

        return overview(arguments.files, as_json=arguments.json)

    if arguments.command == "comment" and arguments.output == "check":
        from bash2com.cli.check import check

        return check(arguments.files)

    # NumPy does no matrix work here, and its pool of threads is half the cost of importing it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from bash2com.ide.explainer import Explainer

    # For so little work, the shipped network's second thread costs more than it saves.
    is_light = arguments.command in ("explain", "comment") and arguments.model is None
    explainer = Explainer(arguments.model, arguments.device, 1 if is_light else 0)
    if arguments.command == "doctor":
        from bash2com.cli.doctor import doctor

        return doctor(explainer)
    if arguments.model or arguments.device == "cuda":
        explainer.load()  # A wrong choice must fail whether or not the input needs the network.
    if arguments.command == "comment":
        from bash2com.cli.comment import comment
        from bash2com.cli.drafts import Plan

        plan = Plan(arguments.width, arguments.all, arguments.update)
        return comment(explainer, arguments.files, arguments.output, plan)

    if arguments.command == "suggest":
        from bash2com.cli.suggest import suggest
        from bash2com.suggesting.suggester import Suggester

        suggester = Suggester(explainer, arguments.suggest_model)
        if arguments.suggest_model:
            suggester.load()
        return suggest(suggester, arguments.texts, as_json=arguments.json)

    from bash2com.cli.explain import explain_arguments, explain_file

    if arguments.file is not None:
        return explain_file(explainer, arguments.file, as_json=arguments.json)
    return explain_arguments(explainer, arguments.code, as_json=arguments.json)


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bash2com",
        description="Say what a Bash command does, or suggest one. "
        "Nothing is run, and nothing leaves the machine.",
        epilog="Exit status: 0 on success, 1 if any input failed, 2 for wrong usage.",
    )
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    _add_model_options(parser)
    parser.set_defaults(model=None, device="auto")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def add_command(name: str, purpose: str, example: str) -> argparse.ArgumentParser:
        description = f"{purpose[0].upper()}{purpose[1:]}."
        command = commands.add_parser(
            name, help=purpose, description=description, epilog=f"Example: {example}"
        )
        _add_model_options(command)
        return command

    explain = add_command(
        "explain", "explain commands or a script", "bash2com explain 'tar -xzf site.tar.gz'"
    )
    explain.add_argument(
        "code", nargs="*", metavar="CODE", help="a command, in quotes (default: standard input)"
    )
    explain.add_argument("--file", help="explain the shell code in FILE; - is standard input")

    comment = add_command(
        "comment", "comment a script, or check its comments", "bash2com comment --diff deploy.sh"
    )
    comment.add_argument("files", nargs="+", metavar="FILE", help="a script; - is standard input")
    output = comment.add_mutually_exclusive_group()
    for name, purpose in [
        ("diff", "print a unified diff"),
        ("write", "change the files in place"),
        ("check", "only list the comments that their code contradicts; status 1 if there are any"),
    ]:
        output.add_argument(
            f"--{name}", dest="output", action="store_const", const=name, help=purpose
        )
    comment.add_argument("--all", action="store_true", help="comment plain statements too")
    comment.add_argument("--update", action="store_true", help="also rewrite stale comments")
    comment.add_argument(
        "--width", type=_width, default=80, metavar="N", help="wrap at column N (default: 80)"
    )
    comment.set_defaults(output="text")

    overview = add_command(
        "overview", "say what a whole script needs, does and hides", "bash2com overview install.sh"
    )
    overview.add_argument("files", nargs="+", metavar="FILE", help="a script; - is standard input")

    suggest = add_command(
        "suggest",
        "suggest commands for a request in English",
        "bash2com suggest 'count the lines in notes.txt'",
    )
    suggest.add_argument("texts", nargs="+", metavar="TEXT", help="a request, in quotes")
    suggest.add_argument(
        "--suggest-model",
        type=Path,
        metavar="DIR",
        help="the bundle that proposes commands (default: the shipped one)",
    )
    for each in (explain, overview, suggest):
        each.add_argument("--json", action="store_true", help="print one JSON object a line")

    add_command("doctor", "show versions, the model and the device in use", "bash2com doctor")

    arguments, unknown = parser.parse_known_args(argv)
    if unknown:
        hint = " (put each command in quotes)" if arguments.command == "explain" else ""
        chosen = commands.choices.get(arguments.command, parser)
        chosen.error(f"unrecognized arguments: {printable(' '.join(unknown))}{hint}")
    if arguments.command is None and not arguments.version:
        parser.error("a command is required: explain, comment, overview, suggest or doctor")
    if arguments.command == "explain" and arguments.code and arguments.file is not None:
        explain.error("give either CODE or --file, not both")
    if arguments.command == "comment":
        if arguments.output in ("diff", "write") and "-" in arguments.files:
            comment.error(f"--{arguments.output} needs a file, not standard input")
        if arguments.output == "check" and (arguments.update or arguments.all):
            comment.error("--check changes nothing, so it takes neither --update nor --all")
    return arguments


def _add_model_options(parser: argparse.ArgumentParser) -> None:
    # Without a default here, a command keeps the value that was given before its name.
    options = parser.add_argument_group("model", argument_default=argparse.SUPPRESS)
    options.add_argument(
        "--model",
        type=lambda text: NO_MODEL if text == NO_MODEL else Path(text),
        metavar="DIR",
        help="a model bundle, or `none` for no network (default: the shipped one)",
    )
    options.add_argument(
        "--device", choices=DEVICE_CHOICES, help="where the network runs (default: auto)"
    )


def _width(text: str) -> int:
    if not text.isdecimal() or int(text) < _NARROWEST:
        raise argparse.ArgumentTypeError(f"must be a whole number, {_NARROWEST} or more")
    return int(text)
