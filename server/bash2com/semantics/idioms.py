"""Finds the idiom that a piece of code is.

A placeholder such as `_FILE_` takes text and expansions, and the same ones each time, but never a
wildcard, `$@` or a leading dash. `_TEXT_` may start with a dash, and `_PATTERN_` may hold
wildcards. `_ANY_` is the only operand that a wording may leave out, and `{_FD_}>` takes a
descriptor. `_COMMAND_` takes a command or a pipeline, and alone takes a call of the script's own
function. A name in a file's `[variants]` stands for each piece of code that is listed there.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple, TypeAlias

from bash2com.glossary import idiom_files
from bash2com.glossary.idiom_files import PLACEHOLDER, Idiom
from bash2com.semantics.shapes import Normaliser, Shape, negated
from bash2com.semantics.values import Value, value_of
from bash2com.shell import tree
from bash2com.shell.parser import parse
from bash2com.shell.tree import Body, Pipeline, Word
from bash2com.shell.words import segments

Bound: TypeAlias = Mapping[str, Shape]
Atoms: TypeAlias = Sequence[Shape | str]

# Characters. No idiom is longer, and matching a word takes more than linear time.
MAX_LENGTH = 300
WORD = "a word"  # The opening of a pattern that is no command.
_CUE = re.compile(
    r"(?<![-\w\\])[A-Za-z_]\w+|\$[#?0-]|(?<=\$\{)0|\$\{#|=~|[*%+?]|##|:0:|(?<=\w)#|0-9|-t\b|-eq"
)
# These have other spellings, so they serve only a pattern that has no other cue.
_WEAK_CUES = frozenset(["-t", "-eq"])
# Words that the normal form does not keep.
_NOT_CUES = frozenset(
    ["if", "then", "else", "fi", "do", "done", "while", "until", "test", "echo", "source", "true"]
)
_SAME_OPENING = {"[": "test", "printf": "echo", ".": "source"}
_JUMPS = ("break", "continue", "exit", "return")


class Pattern(NamedTuple):
    idiom: Idiom
    code: str
    cues: frozenset[str]


class Match(NamedTuple):
    idiom: Idiom
    negated: bool
    values: Mapping[str, Value]
    command: Pipeline | None


def cues_in(code: str) -> set[str]:
    return {"$0" if cue == "0" else cue for cue in _CUE.findall(code)}


def _required(code: str) -> frozenset[str]:
    cues = frozenset(cues_in(PLACEHOLDER.sub("9", code)) - _NOT_CUES)
    return cues - _WEAK_CUES or cues


@cache
def patterns(topic: str) -> Sequence[Pattern]:
    idioms = idiom_files.load(topic)
    return [Pattern(idiom, code, _required(code)) for idiom in idioms for code in idiom.code]


@cache
def _by_cue(topic: str) -> Mapping[str, Sequence[tuple[int, Pattern]]]:
    table = defaultdict(list)
    for rank, pattern in enumerate(patterns(topic)):
        table[max(pattern.cues, key=lambda cue: (len(cue), cue))].append((rank, pattern))
    return table


def candidates(code: str, start: str) -> list[Pattern]:
    """The few patterns worth trying: they open as the code does, and it has all their cues."""
    present = cues_in(code) if len(code) <= MAX_LENGTH else set()
    found: list[Pattern] = []
    for topic, cues in idiom_files.cues().items() if present else ():
        if not cues.isdisjoint(present):
            table = _by_cue(topic)
            ranked = sorted([row for cue in present & table.keys() for row in table[cue]])
            found += [p for _, p in ranked if p.cues <= present and _opening_of(p) == start]
    return found


def opening(body: Body) -> str:
    """The first command, roughly: a check that costs far less than the normal form."""
    first = body[0].pipelines[0].stages[0] if body and body[0].pipelines[0].stages else None
    if isinstance(first, tree.If):
        return opening(first.branches[0].condition)
    if not isinstance(first, tree.Simple):
        return (
            "test"
            if isinstance(first, tree.Conditional | tree.Arithmetic)
            else type(first).__name__
        )
    if any(redirect.operator == "<<<" for redirect in first.redirects):
        return "echo"
    name = first.words[0].text.rpartition("/")[2] if first.words else ""
    return _SAME_OPENING.get(name, name)


@cache
def _opening_of(pattern: Pattern) -> str:
    return WORD if pattern.idiom.value else opening(parse(pattern.code) or ())


@cache
def compiled(code: str, idiom: Idiom) -> Shape:
    normaliser = Normaliser(lambda _: False)
    if idiom.value:
        return _with_placeholders(normaliser.word(Word(code, 0), "text"))
    body = parse(code)
    assert body, code
    judged = idiom.tests and len(body) == 1
    return _with_placeholders(normaliser.status(body[0]) if judged else normaliser.body(body))


def _with_placeholders(shape: Shape) -> Shape:
    if shape == Shape("call", ("_COMMAND_",)):
        return Shape("any command")
    items: list[Shape | str] = []
    for is_text, run in groupby(shape.items, lambda item: isinstance(item, str)):
        if not is_text:
            items += (_with_placeholders(item) for item in run if isinstance(item, Shape))
        elif shape.kind in ("word", "arithmetic"):
            for index, piece in enumerate(PLACEHOLDER.split("".join(map(str, run)))):
                items += [Shape("placeholder", (piece,))] if index % 2 else piece
        else:
            items += run
    return Shape(shape.kind, tuple(items))


def find(tried: Sequence[Pattern], shape_for: Callable[[Idiom], Shape]) -> Match | None:
    for idiom, code, _ in tried:
        wanted, shape = compiled(code, idiom), shape_for(idiom)
        opposite = bool(idiom.tests) and (wanted.kind == "not") != (shape.kind == "not")
        for bound in _matches(wanted, negated(shape) if opposite else shape, {}):
            values = {name: _value(word) for name, word in bound.items() if name != "COMMAND"}
            limits = ((idiom.where[name], values[name]) for name in idiom.where if name in values)
            if all(re.fullmatch(allowed, value.text) for allowed, value in limits):
                command = bound["COMMAND"].source if "COMMAND" in bound else None
                assert not isinstance(command, Word)
                return Match(idiom, opposite, values, command)
    return None


def _matches(wanted: Shape | str, shape: Shape | str, bound: Bound) -> Iterator[Bound]:
    if isinstance(wanted, str) or isinstance(shape, str):
        yield from [bound] if wanted == shape else []
    elif wanted.kind == "any command":
        jumps = shape.kind == "call" and shape.items[0] in _JUMPS
        if isinstance(shape.source, Pipeline) and not jumps:
            yield from _binding("COMMAND", shape, bound)
    elif wanted.kind == shape.kind == "minor options":
        yield from [bound] if set(wanted.items) <= set(shape.items) else []
    elif wanted.kind == shape.kind:
        yield from _in_order(wanted.items, shape, 0, bound)


def _in_order(wanted: Atoms, shape: Shape, at: int, bound: Bound) -> Iterator[Bound]:
    items = shape.items
    while wanted and isinstance(wanted[0], str) and items[at : at + 1] == (wanted[0],):
        wanted, at = wanted[1:], at + 1
    if not wanted or at == len(items):
        yield from [bound] if not wanted and at == len(items) else []
        return
    first, rest = wanted[0], wanted[1:]
    if not isinstance(first, Shape) or first.kind != "placeholder":
        for further in _matches(first, items[at], bound):
            yield from _in_order(rest, shape, at + 1, further)
        return
    name = str(first.items[0])
    for end in range(at + 1, len(items) + 1):
        if not _may_hold(name, items[end - 1], shape, at=end - 1):
            return
        if rest or end == len(items):
            whole = (at, end) == (0, len(items)) and shape.kind == "word"
            for further in _binding(name, shape if whole else Shape("word", items[at:end]), bound):
                yield from _in_order(rest, shape, end, further)


def _may_hold(name: str, atom: Shape | str, word: Shape, at: int) -> bool:
    """A placeholder takes plain text and single values, and in arithmetic one operand."""
    if isinstance(atom, str):
        if word.kind == "arithmetic":
            return atom.isalnum() or atom == "_"
        return (atom, at) != ("-", 0) or name in ("ANY", "TEXT")
    if atom.kind == "active":
        return name == "PATTERN" or atom.text == "~"
    if name == "ANY" and atom.kind != "parameter":
        return False
    return "@" not in atom.text or atom.kind != "parameter"


def _binding(name: str, shape: Shape, bound: Bound) -> Iterator[Bound]:
    if name == "ANY" or bound.get(name, shape) == shape:
        yield {name: shape, **bound}


def _value(word: Shape) -> Value:
    if isinstance(word.source, Word) and word.source.text:
        return value_of(word.source, segments(word.source))
    text = "".join(atom if isinstance(atom, str) else atom.text for atom in word.items)
    if len(word.items) == 1 and isinstance(word.items[0], Shape):
        return value_of(Word(text, 0), segments(Word(text, 0)))
    return Value.of(text, 0, 0)
