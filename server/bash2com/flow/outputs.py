"""What commands print, where their words decide it."""

import re
from collections.abc import Container, Sequence
from itertools import product
from typing import TYPE_CHECKING

from bash2com.flow import splitting, words
from bash2com.flow.graph import Channel, Step
from bash2com.flow.words import Values
from bash2com.semantics import terms
from bash2com.semantics.terms import Term, Unknown
from bash2com.semantics.values import shortened
from bash2com.shell import tree

if TYPE_CHECKING:
    from bash2com.flow.frame import Frame

SILENT = frozenset(
    [
        ":",
        "[",
        "break",
        "cd",
        "continue",
        "declare",
        "exit",
        "export",
        "false",
        "local",
        "readonly",
        "return",
        "set",
        "shift",
        "test",
        "true",
        "typeset",
        "unset",
        "read",
        "getopts",
        "trap",
        "let",
    ]
)
_MOST_PRINTERS = 8
_NOT_EMPTY = frozenset({terms.NOT_EMPTY})
_SPELLED_IN_NUMBERS = re.compile(r"(?:\\x[0-9a-fA-F]{2}|\\0?1[0-7]{2}){2}")


def substituted(frame: "Frame", step: Step, start: int) -> Values:
    """What the substitution at an offset expands to."""
    found = frame.graph.substitutions.get(start)
    if found is None or found.owner is not step.node:
        return (words.unknown("(…)"),)
    segment = found.segment
    label = shortened(frame.without_holes(segment.source.text))
    texts = frame.output(found.output)
    if segment.kind != "command":
        return (((terms.derived(label, texts, frozenset({terms.STREAM})),),),)
    if frame.graph.source.inside(segment) is None or segment.source.text.startswith("${|"):
        return (((Unknown(label),),),)
    return tuple(dict.fromkeys((_captured(text, label),) for text in texts))


def _captured(text: Term, label: str) -> Term:
    if text and isinstance(text[-1], str):
        text = terms.joined((*text[:-1], text[-1].rstrip("\n")))
    if only := terms.lone(text):
        return text if only.shown else (only._replace(shown=label),)
    # Where `echo` was given no field for an expansion, it printed no space either.
    spaced = any(isinstance(piece, str) and " " in (piece[0], piece[-1]) for piece in text)
    unnamed = any(
        not isinstance(piece, str) and (not piece.shown or (spaced and terms.is_many(piece)))
        for piece in text
    )
    # If the last line turns out to be empty, the line break before it goes too.
    last = next((piece for piece in reversed(text) if isinstance(piece, str)), "")
    return (terms.derived(label, [text]),) if unnamed or last.endswith("\n") else text


def written_to(frame: "Frame", channel: Channel) -> list[Term]:
    printed = {
        step: texts
        for step in channel.printers
        if (texts := list(dict.fromkeys(t for make in frame.outcome(step).output for t in make())))
        and any(texts)
    }
    if not printed:
        return [()] if channel.printers else [(Unknown(""),)]
    everything = [text for texts in printed.values() for text in texts]
    plain = len(printed) <= _MOST_PRINTERS and not any(_repeats(step, channel) for step in printed)
    stops = [step.order for step in channel.printers if _may_stop(frame, step)]
    last = min(stops, default=len(frame.graph.steps))
    if plain and all(_depth(s) <= channel.depth and s.order <= last for s in printed):
        if len(everything) <= len(printed) + 2:
            return [terms.joined(sum(texts, ())) for texts in product(*printed.values())]
    elif plain and len(everything) < words.MOST_VALUES and not _follow_each_other(list(printed)):
        return [*everything, *([()] if _may_print_nothing(frame, channel, printed) else ())]
    return [(terms.derived("", everything),)]


def _repeats(step: Step, channel: Channel) -> bool:
    return step.scope.rounds > channel.rounds


def _depth(step: Step) -> int:
    """`cd folder && pwd` prints unless something fails."""
    first = step.after_success.stages[0] if step.name == "pwd" and step.after_success else None
    follows_cd = isinstance(first, tree.Simple) and "cd" in (w.text for w in first.words[:2])
    return step.scope.depth - follows_cd


def _may_stop(frame: "Frame", step: Step) -> bool:
    return step.name in ("break", "continue") or frame.outcome(step).may_stop


def _follow_each_other(steps: Sequence[Step]) -> bool:
    """Whether one of the steps may run after another of them has."""
    first = steps[0].order
    waiting, seen = [before for step in steps for before in step.before], set()
    if len({step.scope.subshell for step in steps}) > 1 or steps[0].scope.stage:
        return len(steps) > 1
    while waiting:
        step = waiting.pop()
        if step in steps:
            return True
        if step not in seen and step.order >= first:
            seen.add(step)
            waiting += step.before
    return False


def _may_print_nothing(frame: "Frame", channel: Channel, printed: Container[Step]) -> bool:
    if channel is not frame.graph.output or any(
        step.scope.subshell or (step.name != "return" and _may_stop(frame, step))
        for step in channel.printers
    ):
        return True
    waiting, seen = [frame.graph.end], set()
    while waiting:
        step = waiting.pop()
        if step is frame.graph.entry:
            return True
        if step not in seen and step not in printed:
            seen.add(step)
            waiting += step.before
    return False


def of_builtin(name: str, arguments: Sequence[Term]) -> Term:
    """What `echo` or `printf` prints."""
    texts = [terms.literal(argument) for argument in arguments]
    known = "".join(piece for term in arguments for piece in term if isinstance(piece, str))
    escapes = name == "printf" or "-e" in texts[:1]
    if escapes and _SPELLED_IN_NUMBERS.search(known):
        return (terms.derived("", arguments, frozenset({terms.DECODED})),)
    if name == "echo":
        option = texts[0] if texts[:1] in (["-n"], ["-e"]) else ""
        spaced = [piece for term in arguments[bool(option) :] for piece in (" ", *term)][1:]
        text = terms.joined([*spaced, "" if option == "-n" else "\n"])
        text = splitting.guarded(text, splitting.SPACED_FIELDS)
        if option == "-e":
            text = tuple(p.replace("\\n", "\n") if isinstance(p, str) else p for p in text)
        unread = "\\" in (known.replace("\\n", "") if option == "-e" else known)
        if not unread and not re.fullmatch(r"-[neE]+", terms.shown(text).partition(" ")[0]):
            return text
    elif texts[:1] == ["-v"]:
        return ()
    elif texts and texts[0] is not None and (made := _formatted(texts[0], arguments[1:])):
        return made
    return (terms.derived("", arguments),)


def _formatted(layout: str, arguments: Sequence[Term]) -> Term | None:
    first, *rest = layout.replace("\\n", "\n").split("%s")
    if re.search(r"[%\\]", first + "".join(rest)) or layout.startswith("-"):
        return None
    if any(terms.is_many(piece) for term in arguments for piece in term):
        return None
    pieces: list[str | Unknown] = []
    for start in range(0, len(arguments) or 1, len(rest)) if rest else [0]:
        pieces.append(first)
        for index, text in enumerate(rest, start):
            pieces += [*(arguments[index] if index < len(arguments) else ()), text]
    return terms.joined(pieces)


def of_program(name: str, operands: Sequence[Term], options: Sequence[str]) -> Unknown | None:
    """What is printed by the programs with which a script finds its files and its tools."""
    last = operands[-1] if operands else ()
    if name == "mktemp":
        return Unknown("", marks=_NOT_EMPTY | {terms.TEMPORARY})
    if name in ("env", "printenv") and not operands:
        return Unknown("", marks=frozenset({terms.SECRET}))
    if name == "dirname":
        return words.folder_of(words.located(last, ""), "")
    if name in ("realpath", "readlink"):
        return words.located(last, "")
    finds = name == "which" or (name, *options) in (
        ("command", "-v"),
        ("type", "-P"),
        ("type", "-p"),
    )
    program = terms.literal(last) if finds and len(operands) == 1 else None
    return Unknown("", known=("program", program)) if program else None
