"""The `[...]` of regexes and globs."""

import re
from collections.abc import Callable, Container
from typing import TypeAlias

from bash2com.languages.patterns import CLASSES, Class, Malformed, Opaque, Range, Set
from bash2com.languages.source import Program

# Reads the backslash at an offset: what it stands for, and where that ends.
Escape: TypeAlias = Callable[[int], tuple[str | Class, int]]

_NAMED = re.compile(r"\[([:.=])(\w{1,20}|.)\1\]")


class Unclosed(Malformed):
    """In a glob, such a bracket stands for itself."""


def bracket(
    program: Program, start: int, escape: Escape, negators: str, quoted: Container[int]
) -> Set:
    text, holes = program.text, dict(program.holes)

    def active(offset: int, characters: str) -> bool:
        return offset < len(text) and text[offset] in characters and offset not in quoted

    def item(offset: int) -> tuple[str | Class, int]:
        if active(offset, "[") and text[offset + 1 : offset + 2] in (":", ".", "="):
            named = _NAMED.match(text, offset)
            if not named or named[1] != ":" or named[2] not in CLASSES:
                raise Malformed
            return Class(named[2]), named.end()
        return escape(offset) if active(offset, "\\") else (text[offset], offset + 1)

    negated = active(start + 1, negators)
    position = first = start + 1 + negated
    members: list[Range | Class] = []
    opaque: list[Opaque] = []
    while position == first or not active(position, "]"):
        if position >= len(text):
            raise Unclosed
        if position in holes:
            opaque.append(Opaque(position, holes[position], position in quoted))
            position = holes[position]
            if active(position, "-") and not active(position + 1, "]"):
                raise Malformed
            continue
        low, position = item(position)
        if active(position, "-") and position + 1 < len(text) and not active(position + 1, "]"):
            unknown = position + 1 in holes
            high, position = item(position + 1)
            if unknown or isinstance(low, Class) or isinstance(high, Class) or high < low:
                raise Malformed
            members.append(Range(low, high))
        else:
            members.append(low if isinstance(low, Class) else Range(low, low))
    return Set(start, position + 1, tuple(members), negated, tuple(opaque))
