"""The text behind the nodes of an awk or jq program: as code, as a regex, as a piece."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from bash2com.languages.parsing import Node, walk
from bash2com.languages.regex import Dialect
from bash2com.phrasing.clause import say
from bash2com.phrasing.context import Piece
from bash2com.phrasing.filters import character
from bash2com.phrasing.pieces import regex
from bash2com.semantics.values import Value
from bash2com.text.wording import Wording, separated

# No hover could show the pieces of a longer program, and they would be slow to make.
LONGEST_TAKEN_APART = 10_000
PASTED = "text that the shell pastes into the program before it starts"
# How an ordering of texts holds, and how it fails.
TEXT_ORDER = {
    "<": ("sorts before", "does not sort before"),
    ">": ("sorts after", "does not sort after"),
    "<=": ("does not sort after", "sorts after"),
    ">=": ("does not sort before", "sorts before"),
}
_STRING_CHARACTER = re.compile(r'\\([\\"])|\\[^tnr]|.', re.DOTALL)


def within(node: Node, limit: int) -> bool:
    """Whether a tree has no more than so many nodes."""
    return next(islice(walk(node), limit, None), None) is None


def in_order(steps: Sequence[Wording], pause: str = ", ") -> Wording:
    *rest, last = steps
    return (separated(rest, pause), pause, "then ", last) if rest else last


class Written:
    def __init__(self, program: Value) -> None:
        self.program = program

    def at(self, node: Node) -> Value:
        return self.program.slice(node.start, node.end)

    def code(self, node: Node) -> Wording:
        return self.at(node).quote

    def inside(self, node: Node) -> Value:
        """What stands between the quotes or the slashes."""
        return self.program.slice(node.start + 1, node.end - 1)

    def string(self, node: Node) -> Wording:
        """A string constant. With a doubled backslash it keeps its quotes, being no bare regex."""
        inside = self.inside(node)
        if not inside.text:
            return "an empty string"
        if inside.text == '\\"':
            return "a double quote"
        return self.code(node) if "\\\\" in inside.text else character(inside)

    def piece(self, node: Node, meaning: Wording, inner: Iterable[Piece] = ()) -> Piece:
        """An inner piece that covers the same text gives way to its own pieces."""
        at = self.at(node)
        pieces = [q for p in inner for q in (p.pieces if p.at.text == at.text else [p])]
        return Piece(at, meaning, pieces)

    def regex_piece(self, node: Node, dialect: Dialect, in_string: bool) -> Piece:
        pattern = _unescaped(self.inside(node)) if in_string else self.inside(node)
        matched = regex.described(pattern, dialect) if pattern else None
        pieces = regex.pieces(pattern, dialect) if pattern else []
        meaning = say("a regex for {0}", matched) if matched else "a regex"
        return Piece(self.at(node), meaning, pieces if pieces[1:] or not matched else ())


def _unescaped(string: Value) -> Value | None:
    r"""A string's text as a regex engine gets it: `\\.` is `\.`. None if that is unclear."""
    if "\\" not in string.text:
        return string
    characters = list(_STRING_CHARACTER.finditer(string.text))
    if string.holes or any(len(found[0]) == 2 and not found[1] for found in characters):
        return None
    places = [string.slice(*found.span()).start for found in characters]
    text = "".join(found[1] or found[0] for found in characters)
    return replace(string, text=text, text_start=None, places=places, shown="")
