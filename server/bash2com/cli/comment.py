"""`bash2com comment`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from bash2com.cli.diff import unified_diff
from bash2com.cli.files import read_text, replace_text
from bash2com.cli.terminal import Progress, complain, write_exactly
from bash2com.comments import Site, comment_site, comment_text
from bash2com.errors import Bash2ComError
from bash2com.explainer import Explainer
from bash2com.shell.script import Script, Statement


def comment(
    explainer: Explainer, names: Sequence[str], output: Literal["text", "diff", "write"], width: int
) -> int:
    """Comment each file. One that fails gets a message, and the others go on."""
    progress = Progress()
    status = 0
    separator = ""
    seen: set[Path] = set()
    for number, name in enumerate(names, 1):
        try:
            script = Script(read_text(name))
            path = Path(name).resolve()
            if output == "diff" and path in seen:
                continue  # A patch that changes a file twice does not apply.
            seen.add(path)
            label = f"{name} ({number} of {len(names)})" if len(names) > 1 else name
            targets = _targets(script, name)
            insertions = _insertions(explainer, script, targets, width, progress, label)
            if output == "diff":
                write_exactly(unified_diff(_patch_name(path), script.text, insertions))
            elif output == "text" and script.text:
                write_exactly(separator + _inserted(script.text, insertions))
                separator = "" if script.text.endswith("\n") else "\n"
            elif insertions:
                replace_text(name, script.text, _inserted(script.text, insertions))
        except Bash2ComError as error:
            complain(f"{name}: {error}")
            status = 1
    return status


def _targets(script: Script, name: str) -> list[tuple[Statement, Site]]:
    """The statements that can take a comment. The first that cannot be read is reported."""
    targets = []
    reported = False
    for statement in script.statements():
        if statement.problem and not reported:
            complain(f"{name}: line {statement.line} was skipped: {statement.problem}")
            reported = True
        elif not statement.problem and (site := comment_site(script, statement)):
            targets.append((statement, site))
    return targets


def _insertions(
    explainer: Explainer,
    script: Script,
    targets: Sequence[tuple[Statement, Site]],
    width: int,
    progress: Progress,
    label: str,
) -> list[tuple[int, str]]:
    statements = [statement for statement, _ in targets]
    tracked = progress.track(explainer.comments(script, statements), len(statements), label)
    return sorted(
        (site.offset, comment_text(site, summary.plain(), width))
        for (_, site), summary in zip(targets, tracked, strict=True)
        if summary
    )


def _inserted(text: str, insertions: Sequence[tuple[int, str]]) -> str:
    pieces = []
    copied = 0
    for offset, addition in insertions:
        pieces += [text[copied:offset], addition]
        copied = offset
    return "".join([*pieces, text[copied:]])


def _patch_name(path: Path) -> str:
    """Patch tools follow neither symbolic links nor `..`, so name the real file."""
    here = Path.cwd()
    return path.relative_to(here if path.is_relative_to(here) else path.anchor).as_posix()
