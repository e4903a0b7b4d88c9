"""The shell's patterns, extended ones included, in the same tree as regexes."""

from collections.abc import Container

from bash2com.languages.brackets import Unclosed, bracket
from bash2com.languages.patterns import (
    AnyCharacter,
    Character,
    Group,
    Malformed,
    Node,
    Opaque,
    Regex,
    Repeat,
    Series,
    either,
)
from bash2com.languages.regex import DEEPEST, LONGEST
from bash2com.languages.source import Program

_COUNTS = {"?": (0, 1), "*": (0, None), "+": (1, None)}


def parse(program: Program, quoted: Container[int] = (), extended: bool = False) -> Regex | None:
    """A glob matches a whole text: see `matches_whole`. The `quoted` offsets are literal."""
    if len(program.text) > LONGEST // 4:
        return None
    try:
        return Regex(program.text, _Parser(program, quoted, extended).series(0))
    except Malformed:
        return None


class _Parser:
    def __init__(self, program: Program, quoted: Container[int], extended: bool) -> None:
        self.program, self.text, self.holes = program, program.text, dict(program.holes)
        self.quoted, self.extended = quoted, extended
        self.position = 0

    def sees(self, characters: str, ahead: int = 0) -> bool:
        offset = self.position + ahead
        active = offset < len(self.text) and offset not in self.quoted
        return active and self.text[offset] in characters

    def series(self, depth: int) -> Series:
        start = self.position
        items: list[Node] = []
        while self.position < len(self.text) and not (depth and self.sees("|)")):
            items.append(self.item(depth))
            self.position = items[-1].end
        return Series(start, self.position, tuple(items))

    def item(self, depth: int) -> Node:
        start = self.position
        if start in self.holes:
            return Opaque(start, self.holes[start], start in self.quoted)
        if self.extended and self.sees("?*+@!") and self.sees("(", 1):
            return self.group(depth + 1)
        if self.sees("*"):
            end = start + 1
            while self.sees("*", end - start) and not self.sees("(", end - start + 1):
                end += 1
            return Repeat(start, end, AnyCharacter(start, end), 0, None)
        if self.sees("?"):
            return AnyCharacter(start, start + 1)
        if self.sees("["):
            try:
                return bracket(self.program, start, self.escape, "!^", self.quoted)
            except Unclosed:
                if depth or "-" in self.text[start:]:
                    raise
        if depth and self.sees("("):
            raise Malformed
        character, end = self.escape(start) if self.sees("\\") else (self.text[start], start + 1)
        return Character(start, end, character)

    def escape(self, start: int) -> tuple[str, int]:
        if start + 1 >= len(self.text) or start + 1 in self.holes:
            raise Malformed
        return self.text[start + 1], start + 2

    def group(self, depth: int) -> Node:
        start, operator = self.position, self.text[self.position]
        if depth > DEEPEST:
            raise Malformed
        self.position += 2
        found = [self.series(depth)]
        while self.sees("|"):
            self.position += 1
            found.append(self.series(depth))
        if not self.sees(")"):
            raise Malformed
        end = self.position + 1
        group = Group(start, end, either(found), "except" if operator == "!" else "plain")
        return Repeat(start, end, group, *_COUNTS[operator]) if operator in _COUNTS else group
