"""The sets of `tr`, and what it does with them."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from bash2com.languages.matching import Unsure
from bash2com.languages.patterns import CLASSES, Class, Range
from bash2com.languages.source import Program

_LONGEST = 500
_CLASS = re.compile(r"\[:([a-z]+):\]")
_CHARACTER = re.compile(r"\\[0-7]{1,3}|\\?.", re.DOTALL)
_REPEAT_OR_EQUIVALENCE = re.compile(r"\[(?:[:=]|(?:\\[0-7]{1,3}|\\?.)\*)", re.DOTALL)
_ESCAPES = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))


class Item(NamedTuple):
    start: int
    end: int
    member: Range | Class


def parse(program: Program) -> list[Item] | None:
    """None for a set with expansions, which may join up with their neighbours into ranges."""
    text = program.text
    if program.holes or len(text) > _LONGEST or not text.isascii():
        return None
    items: list[Item] = []
    position = 0
    while position < len(text):
        named = _CLASS.match(text, position)
        if named and named[1] in CLASSES and named[1] != "word":
            items.append(Item(position, named.end(), Class(named[1])))
        elif _REPEAT_OR_EQUIVALENCE.match(text, position):
            return None
        else:
            low, end = _character(text, position)
            high, end = _character(text, end + 1) if text[end:-1][:1] == "-" else (low, end)
            if not low <= high <= "\xff":
                return None
            items.append(Item(position, end, Range(low, high)))
        position = items[-1].end
    return items


def _character(text: str, start: int) -> tuple[str, int]:
    found = _CHARACTER.match(text, start)
    assert found
    code = found[0][1:]
    if code[:1] in tuple("01234567"):
        return chr(int(code, 8)), found.end()
    return _ESCAPES.get(code, found[0][-1]), found.end()


def spelled_out(items: Sequence[Item]) -> str:
    return "".join(
        "".join(sorted(CLASSES[member.name]))
        if isinstance(member, Class)
        else "".join(map(chr, range(ord(member.low), ord(member.high) + 1)))
        for _, _, member in items
    )


def translated(
    text: str,
    sets: Sequence[Sequence[Item]],
    delete: bool = False,
    squeeze: bool = False,
    complement: bool = False,
) -> str:
    """What `tr` prints. Raises `Unsure` for a call that it would refuse, or might."""
    wanted = (2,) if delete == squeeze else (1,) if delete else (1, 2)
    if len(sets) not in wanted or not all(sets):
        raise Unsure
    first, last = spelled_out(sets[0]), spelled_out(sets[-1])
    if complement:
        first = "".join(c for c in map(chr, range(256)) if c not in first)
    if delete:
        text = "".join(c for c in text if c not in first)
    elif len(sets) == 2:
        shapes = [[item.member for item in items] for items in sets]
        cases = [Class("lower")], [Class("upper")]
        classes = any(isinstance(member, Class) for member in shapes[1])
        if (classes and sorted(shapes, key=str) != list(cases)) or (complement and len(last) > 1):
            raise Unsure
        text = text.translate(str.maketrans(first, last.ljust(len(first), last[-1])[: len(first)]))
    if not squeeze:
        return text
    squeezed = last if len(sets) == 2 else first
    return "".join(c if c in squeezed else "".join(run) for c, run in groupby(text))
