"""Redirections: what each one means, and where a command's streams end up after all of them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from bash2com.phrasing import expansions, step_files
from bash2com.phrasing.clause import Clause, Setting, concatenated, say
from bash2com.phrasing.context import Context, Input
from bash2com.semantics.values import Value
from bash2com.shell.tree import Redirect
from bash2com.shell.words import heredoc_segments
from bash2com.text.features import Feature, has_afterthought, marked
from bash2com.text.prose import Code
from bash2com.text.wording import Wording, listed

STREAMS = {"0": "standard input", "1": "standard output", "2": "standard error"}
_DEVICES = {"/dev/stdout": "1", "/dev/stderr": "2"}
_NOT_A_FILE = re.compile(r"/dev/(null|tty|console|std|fd/|tcp/|udp/|kmsg)|/proc/|/sys/|>\(")
_PRIVATE = re.compile(r"/(?:etc|root|var)/")
HEREDOC = "the here-document"


class Destination(NamedTuple):
    kind: Literal["stream", "nowhere", "write", "append"]
    stream: str = ""
    file: Value | None = None


_OUTPUT, _ERRORS = Destination("stream", "1"), Destination("stream", "2")
_NOWHERE = Destination("nowhere")


def _stream(descriptor: str) -> Wording:
    if descriptor.startswith("{"):
        return ("the descriptor kept in ", Code(descriptor.strip("{}")))
    number = descriptor if descriptor.isdigit() else Code(descriptor)
    return STREAMS.get(descriptor) or ("file descriptor ", number)


def meaning(context: Context, redirect: Redirect) -> Wording:
    """One redirection, as an instruction."""
    operator = redirect.operator
    descriptors = redirect.descriptors
    stream = listed(map(_stream, descriptors))
    if operator in ("<<", "<<-"):
        literal = re.search(r"['\"\\]", redirect.target.text)
        how = "as they are" if literal else "with variables and substitutions expanded"
        tabs = ", without their leading tabs" if operator == "<<-" else ""
        end = Code(re.sub(r"['\"\\]", "", redirect.target.text))
        return say(f"feed the lines up to {{0}} to {{1}}, {how}{tabs}", end, stream)
    target = context.value(redirect.target)
    if redirect.duplicates:
        if target.text == "-":
            return say("close {0}", stream)
        if re.fullmatch(r"\d+-", target.text):
            return say("move {1} to {0}", stream, _stream(target.text[:-1]))
        if operator == "<&" or descriptors[0] not in STREAMS:
            return say("make {0} a copy of {1}", stream, _stream(target.text))
        return say("send {0} to where {1} goes at this point", stream, _stream(target.text))
    if operator == "<<<":
        return say("feed the text {1} to {0}", stream, target)
    if operator == "<>":
        return say("open {1} for reading and writing as {0}", stream, target)
    if operator == "<":
        standard = descriptors == ("0",)
        text = "read {0} from {1}" if standard else "open {1} for reading as {0}"
        return say(text, stream, target)
    appends = operator.endswith(">>")
    if descriptors[0] not in STREAMS:
        return say(
            f"open {{1}} for {'appending' if appends else 'writing'} as {{0}}", stream, target
        )
    if target.text == "/dev/null":
        return say("discard {0}", stream)
    if target.expansion and target.expansion.kind == "process_out":
        return say("send {0} to the command {1}", stream, target.slice(2, len(target.text) - 1))
    if is_device(target):
        return say("send {0} to {1}", stream, target)
    if appends:
        return say("append {0} to {1}", stream, target)
    return say("write {0} to {1}, replacing its contents", stream, target)


def reroutes(redirect: Redirect) -> bool:
    """Whether it changes where a standard stream leads, and does not just open or close one."""
    if redirect.operator in ("<<", "<<-", "<<<"):
        return True
    if redirect.operator in ("<>", "<&") or (
        redirect.duplicates and redirect.target.text.endswith("-")
    ):
        return False
    return redirect.descriptors[0] in STREAMS


def is_device(target: Value) -> bool:
    return bool(_NOT_A_FILE.match(target.text))


def note_all(context: Context, redirects: Sequence[Redirect]) -> None:
    for redirect in redirects:
        context.note(redirect, "redirection", meaning(context, redirect))
        if redirect.body and not re.search(r"['\"\\]", redirect.target.text):
            expansions.note_all(context, heredoc_segments(redirect.body))


def input_of(context: Context, redirects: Sequence[Redirect], inherited: Input) -> Input:
    feeds = [redirect for redirect in redirects if redirect.descriptors == ("0",)]
    if not feeds:
        return inherited
    last = feeds[-1]
    if last.operator in ("<<", "<<-"):
        return Input(True, Value.of("<<", last.start, last.end, HEREDOC))
    source = context.value(last.target)
    if last.operator == "<<<":
        text = marked(Feature.TEXT, say("the text {0}", source))
        return Input(True, replace(source, prose=text, splat=False))
    if last.operator != "<" or source.text == "/dev/null":
        return Input()
    if [segment.kind for segment in source.segments] == ["process_in"]:
        producer = source.slice(2, len(source.text) - 1).strip()
        return Input(True, replace(source, prose=say("the output of {0}", producer)))
    return Input(True, source)


def applied(
    context: Context, redirects: Sequence[Redirect], stdin: Input, clause: Clause
) -> Clause:
    """The clause of a command, with its redirections."""
    if not redirects:
        return clause
    note_all(context, redirects)
    table = {"1": _OUTPUT, "2": _ERRORS}
    if _swaps(redirects):
        swapped = "swapping its output and its errors"
        return replace(
            clause,
            say=clause.bare_action(),
            gives=None,
            asides=(*clause.asides, swapped),
            tokens=None,
        )
    modifiers: list[Wording] = []
    opened: list[Destination] = []
    tokens = clause.tokens
    for redirect in redirects:
        descriptors = redirect.descriptors
        operator = redirect.descriptor + redirect.operator
        if descriptors == ("0",) and redirect.operator in ("<<", "<<-"):
            tokens = concatenated(tokens, ["<<"])
        elif descriptors == ("0",) and redirect.operator in ("<", "<<<"):
            target = context.value(redirect.target)
            tokens = concatenated(tokens, [operator, target])
            modifiers += ["with no input"] if target.text == "/dev/null" else []
        elif set(descriptors) <= {"1", "2"} and (to := _destination(context, redirect, table)):
            table.update(dict.fromkeys(descriptors, to))
            opened.append(to)
            tokens = concatenated(tokens, [operator, context.value(redirect.target)])
        elif descriptors == ("0",) and redirect.duplicates and redirect.target.text.isdigit():
            modifiers.append(say("with input from {0}", _stream(redirect.target.text)))
            tokens = None
        else:
            written = context.source[redirect.start : redirect.end]
            modifiers.append(("with the redirection ", Code(written)))
            tokens = None
    redirected = any(redirect.descriptors == ("0",) for redirect in redirects)
    if redirected and stdin.source and not stdin.named:
        modifiers.insert(0, say("with input from {0}", stdin.source))
    is_private = redirected and stdin.source and _PRIVATE.match(stdin.source.text)
    if is_private and stdin.source and Setting.ELEVATED in clause.setting:
        modifiers.append(say("though the calling user opens {0}", stdin.source))
        tokens = None
    clause = replace(clause, modifiers=(*clause.modifiers, *modifiers), tokens=tokens)
    clause = _with_outputs(clause, table["1"], table["2"])
    unused = [
        to.file
        for to in opened
        if to.kind == "write" and to.file and to not in table.values() and not is_device(to.file)
    ]
    if unused and not any(redirect.descriptor not in ("", "0", "1", "2") for redirect in redirects):
        clause = replace(clause, asides=(*clause.asides, say("leaving {0} empty", unused)))
    inputs = {value.text for value in (*clause.inputs, stdin.source) if value and not value.prose}
    file = table["1"].file
    if table["1"].kind == "write" and file and file.text in inputs and not is_device(file):
        warning = say("though the redirection empties {0} first", file)
        return replace(clause, asides=(*clause.asides, warning))
    return clause


def _swaps(redirects: Sequence[Redirect]) -> bool:
    """Whether they only exchange output and errors, by way of a spare descriptor."""
    table = {"1": "1", "2": "2"}
    for redirect in redirects:
        if not redirect.duplicates:
            return False
        origin = redirect.target.text.removesuffix("-")
        table[redirect.descriptors[0]] = table.get(origin, "")
        if origin != redirect.target.text:
            table.pop(origin, None)
    return (table.get("1"), table.get("2")) == ("2", "1")


def _destination(
    context: Context, redirect: Redirect, table: dict[str, Destination]
) -> Destination | None:
    if redirect.operator.startswith("<"):
        return None
    target = context.value(redirect.target)
    if redirect.duplicates or target.text in _DEVICES:
        stream = _DEVICES.get(target.text, target.text)
        return table.get(stream, Destination("stream", stream)) if stream.isdigit() else None
    if target.text == "/dev/null":
        return _NOWHERE
    return Destination("append" if redirect.operator.endswith(">>") else "write", file=target)


def _with_outputs(clause: Clause, output: Destination, errors: Destination) -> Clause:
    if output == _OUTPUT:
        return replace(clause, asides=(*clause.asides, *_errors(errors, moved=False)))
    if errors != _OUTPUT:
        clause = replace(clause, setting=clause.setting | Setting.DIVERTED)
    printed = clause.output()
    together = output == errors and errors != _ERRORS
    if output == _NOWHERE:
        if clause.test is not None and (printed is not None or clause.say is None):
            return replace(clause, say=None, gives=None, asides=(*clause.asides, *_errors(errors)))
        asides = (
            ("discarding all output",) if together else ("discarding the output", *_errors(errors))
        )
        return replace(
            clause, say=clause.bare_action(), gives=None, asides=(*clause.asides, *asides)
        )
    place = step_files.place(output.file) if output.file else _stream(output.stream)
    if clause.elsewhere and output.file:
        place = ("the local file ", place)
    if Setting.ELEVATED in clause.setting and output.file:
        printed, place = None, (place, " as the calling user")
    if printed is not None and not has_afterthought(printed):
        verb = {"stream": "print", "write": "write", "append": "append"}[output.kind]
        head = say(f"{verb} {{0}} to {{1}}", printed, place)
        asides = ("along with any errors",) if together else _errors(errors)
    else:
        kind = "stream" if output.file and is_device(output.file) else output.kind
        verb = {"stream": "sending", "write": "writing", "append": "appending"}[kind]
        what = "the output and errors" if together else "the output"
        head = clause.bare_action()
        if Setting.SILENT in clause.setting and not together:
            what = "its output, which is empty,"
        asides = (say(f"{verb} {what} to {{0}}", place), *(() if together else _errors(errors)))
    return replace(
        clause,
        say=head,
        gives=None,
        test=None,
        asides=(*clause.asides, *asides),
        obvious=clause.obvious and (output.file is None or not clause.known),
        cannot_fail=clause.cannot_fail and output.file is None,
    )


def _errors(errors: Destination, moved: bool = True) -> tuple[Wording, ...]:
    if errors == _ERRORS:
        return ()
    if errors == _NOWHERE:
        return (marked(Feature.HIDES_ERRORS, say("hiding errors")),)
    if errors == _OUTPUT and moved:
        return ("sending errors to where the output went before",)
    if errors.file is None:
        return (say("sending errors to {0}", _stream(errors.stream)),)
    verb = "appending" if errors.kind == "append" else "writing"
    return (say(f"{verb} errors to {{0}}", errors.file),)
