"""Turns the network's output into a command: the request's own text for slots, and placeholders."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from bash2com.semantics.values import Value
from bash2com.suggesting.quoting import Run, as_regex, expanding, is_plain, word_of
from bash2com.suggesting.repairs import repaired
from bash2com.suggesting.request import Literal, Request
from bash2com.suggesting.steps import Argument, Step, steps_of
from bash2com.suggesting.template import runs_of

# Bash refuses to run a command with such an expansion while the variable is unset.
PLACEHOLDER = re.compile(r"\$\{FILL_IN_([A-Z0-9_]+):\?\}")
# It holds an operand's place until the parse has shown how the operand must be quoted.
_STAND_IN = re.compile(r"(Zq\d+qZ)")
_TRIMS = re.compile(r"\$\{\w+(%%?|##?)$")
_SUBSTITUTION = re.compile(r"s/[^/|]*/[^/|]*/\w*")
_IN_REPLACEMENT = re.compile(r"(?:^|[\d$;{/ ])s([/|#])(?:(?!\1).)*\1(?:(?!\1).)*$")
_IN_ADDED_TEXT = re.compile(r"(?:^\d*\$?|/)[aic][ \\]")


class Filled(NamedTuple):
    code: str
    used: frozenset[str]  # Slots.


class _Unfit(Exception):
    """An operand cannot be written safely where the network has put it."""


def fill(output: str, request: Request) -> Filled | None:
    """None if the network made up a slot, wrote no valid Bash, or put an operand in a bad place."""
    if _STAND_IN.search(request.text):
        return None
    runs = runs_of(output.split())
    code = runs[0]
    waiting: dict[str, Literal] = {}
    for mark, text in zip(runs[1::2], runs[2::2], strict=True):
        if mark.startswith("¿"):
            literal = Literal(f"${{FILL_IN_{mark[1:].upper()}:?}}", "placeholder", certain=False)
        elif mark in request.slots and (spelling := request.slots[mark].spelling(code)):
            literal = replace(request.slots[mark], text=spelling)
        else:
            return None
        if re.fullmatch(r"[\w.]+" if _TRIMS.search(code) else r"\w+", literal.text, re.ASCII):
            code += literal.text + text
        else:
            waiting[name := f"Zq{len(waiting)}qZ"] = literal
            code += name + text
    try:
        while _STAND_IN.search(code):
            code = _fill_word(code, waiting)
    except _Unfit:
        return None
    code, used = repaired(code, request)
    return Filled(code, frozenset(used | (request.slots.keys() & runs[1::2])))


def _fill_word(code: str, waiting: Mapping[str, Literal]) -> str:
    """Fill the shortest word that has a stand-in, and so an inner one before its outer one."""
    places = [
        (step, argument, step.word_of(argument))
        for step in steps_of(code) or ()
        for argument in step.arguments
        if not step.embedded and _STAND_IN.search(argument.value.text)
    ]
    if not places:
        raise _Unfit
    step, argument, word = min(places, key=lambda place: place[2].end - place[2].start)
    literal = waiting.get(argument.value.text)
    option = ""
    if literal and argument.kind == "regex" and step.call and literal.kind != "placeholder":
        special = as_regex(literal.text, extended=False) != literal.text
        plain_grep = step.name.endswith("grep") and not step.call.has("-E", "-F", "-P", "-e")
        if plain_grep and special and literal.kind not in ("regex", "variable", "glob"):
            return f"{code[: word.start]}-F {code[word.start :]}"
        if plain_grep and literal.kind == "regex" and re.search(r"(?<!\\)[|+?({]", literal.text):
            return f"{code[: word.start]}-E {code[word.start :]}"
        option = "-e " if literal.text.startswith("-") and not argument.option else ""
    runs = list(_runs(step, argument, word, waiting))
    # `--name=` needs no quotes, whatever follows it.
    head = re.fullmatch(r"--[\w-]+=", runs[0].text)
    written = runs[0].text + word_of(runs[1:]) if head else word_of(runs)
    if argument.kind == "code" and is_plain(written) and not argument.option:
        written = f"'{written}'"
    if not option and not argument.option and "".join(run.text for run in runs).startswith("-"):
        if argument.kind != "path":
            raise _Unfit
        written = "./" + written
    return code[: word.start] + option + written + code[word.end :]


def _runs(
    step: Step, argument: Argument, word: Value, waiting: Mapping[str, Literal]
) -> Iterator[Run]:
    operands = [waiting[name] for name in _STAND_IN.findall(word.text)]
    has_slash = any("/" in operand.text or operand.kind == "placeholder" for operand in operands)
    repunctuate = step.name == "sed" and has_slash and _SUBSTITUTION.fullmatch(word.text)
    before, slashed = "", False
    for segment in word.segments:
        if segment.kind != "literal":
            if _STAND_IN.search(segment.inner):
                raise _Unfit
            active = segment.kind.startswith("process")
            yield Run(segment.source.text, "bare" if active else "live")
            before += segment.source.text
            continue
        inner = segment.inner.replace("/", "|") if repunctuate else segment.inner
        for index, piece in enumerate(_STAND_IN.split(inner)):
            if index % 2:
                yield from _operand(waiting[piece], step, argument, before)
                slashed = argument.kind == "path" and waiting[piece].text.endswith("/")
            else:
                piece, slashed = piece.removeprefix("/") if slashed else piece, False
                yield Run(piece, "text" if segment.quoted or is_plain(piece) else "bare")
            before += piece


def _operand(literal: Literal, step: Step, argument: Argument, before: str) -> Iterator[Run]:
    text, kind = literal.text, argument.kind
    if literal.kind in ("placeholder", "variable"):
        yield Run(text, "live")
    elif kind in ("code", "other") and _edits_by_regex(step, argument):
        yield Run(_for_sed(literal, step, before), "text")
    elif kind == "regex" and literal.kind not in ("regex", "glob") and step.call:
        fixed = step.call.has("-F")
        extended = step.call.has("-E", "-P") or step.name == "rg"
        yield Run(text if fixed else as_regex(text, extended), "text")
    elif kind in ("code", "script") and text != argument.value.text:
        whole = _STAND_IN.fullmatch(argument.value.text)
        harmless = r"[\w./:@=+-]+" if kind == "script" else r"[\w .,:@=-]+"
        if not whole and not re.fullmatch(harmless, text):
            raise _Unfit
        yield Run(text, "text")
    else:
        pathlike = literal.kind in ("path", "file", "glob", "name", "url", "remote")
        yield from expanding(
            text,
            variables=pathlike or kind == "path",
            wildcards=kind == "path" and not argument.option and literal.kind != "url",
            home=not before and (kind == "path" or literal.kind in ("path", "file")),
        )


def _edits_by_regex(step: Step, argument: Argument) -> bool:
    return step.name in ("sed", "rename") and (
        argument.kind == "code" or argument.value.text.startswith("s/")
    )


def _for_sed(literal: Literal, step: Step, before: str) -> str:
    if _IN_ADDED_TEXT.search(before):
        return literal.text.replace("\\", "\\\\")
    if not before:
        raise _Unfit  # The text would be sed's commands, and those can write files.
    escape = re.fullmatch(r"\\[nrt]", literal.text)
    if _IN_REPLACEMENT.search(before):
        text = literal.text if escape else re.sub(r"[\\&]", r"\\\g<0>", literal.text)
    elif literal.kind == "regex" or escape:
        text = literal.text
    else:
        text = as_regex(
            literal.text, step.name == "rename" or bool(step.call and step.call.has("-E"))
        )
    delimiter = before[1] if re.match(r"s[|#]", before) else "/"
    if (delimiter in text and (delimiter != "/" or "\\/" in text)) or (
        text.endswith("\\") and literal.kind == "regex"
    ):
        raise _Unfit
    return text.replace("/", r"\/") if delimiter == "/" else text
