"""A wording is a complete sentence, held as a tree that shows where a headline may say less."""

import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from bash2com.records import record
from bash2com.text.prose import Code, Text

_SPARE_BLANKS = re.compile(r" +(?=[ ,;])")


@record
class Quote:
    """Text from the script. A bare one is a number, which needs no backticks."""

    text: str
    bare: bool = False


@record
class Details:
    """Afterthoughts, each with its comma. A headline may leave some out."""

    items: tuple["Wording", ...]


Leaf: TypeAlias = str | Code | Quote
# A tuple is a sequence.
Wording: TypeAlias = Leaf | Details | tuple["Wording", ...]


class Shorter(tuple[Wording, ...]):
    """A sequence that a headline may say in other ways. Each comes with what it loses."""

    ways: tuple[tuple[Wording, float], ...]


def shorter(whole: Wording, *ways: tuple[Wording, float]) -> Wording:
    sequence = Shorter((whole,))
    sequence.ways = ways
    return sequence


def path(wording: Wording) -> Iterator[Leaf]:
    """Yield the leaves of the complete sentence."""
    stack = [wording]
    while stack:
        node = stack.pop()
        if isinstance(node, tuple):
            stack += node[::-1]
        elif isinstance(node, Details):
            stack += node.items[::-1]
        else:
            yield node


def quotes(wording: Wording) -> Iterator[Quote]:
    return (leaf for leaf in path(wording) if isinstance(leaf, Quote))


def quoted_texts(wording: Wording) -> Iterator[str]:
    """Yield the code: the script's, and our own."""
    return (leaf.text for leaf in path(wording) if isinstance(leaf, Quote | Code))


def substituted(wording: Wording, old: Wording, new: Wording) -> Wording:
    match wording:
        case _ if wording == old:
            return new
        case Details(items):
            return Details(tuple(substituted(item, old, new) for item in items))
        case tuple(items) if (changed := tuple(substituted(i, old, new) for i in items)) != items:
            return changed
    return wording


def without_quotes(wording: Wording) -> Wording:
    """Its shape: two wordings that differ only in what they quote have the same."""
    match wording:
        case Details(items):
            return Details(tuple(map(without_quotes, items)))
        case tuple(items):
            return tuple(map(without_quotes, items))
    return Quote("") if isinstance(wording, Quote) else wording


def prose(wording: Wording) -> str:
    """The sentence with a mark for each piece of code: to measure, and never to decide by."""
    return "".join(leaf if isinstance(leaf, str) else "§" for leaf in path(wording))


def phrase(wording: Wording) -> Text:
    pieces: list[str | Code] = []
    for leaf in path(wording):
        piece = (leaf.text if leaf.bare else Code(leaf.text)) if isinstance(leaf, Quote) else leaf
        if isinstance(piece, str) and pieces and isinstance(pieces[-1], str):
            pieces[-1] += piece
        elif piece:
            pieces.append(piece)
    tidy = [_SPARE_BLANKS.sub("", p) if isinstance(p, str) else p for p in pieces]
    if tidy and isinstance(tidy[-1], str):
        tidy[-1] = tidy[-1].rstrip()
    return Text(tuple(tidy))


def sentence(wording: Wording) -> Text:
    first, *rest = phrase(wording).pieces
    if isinstance(first, str):
        first = first[:1].upper() + first[1:]
    return Text((first, *rest))


def separated(items: Iterable[Wording], separator: Wording) -> Wording:
    return tuple(piece for item in items for piece in (separator, item))[1:]


def listed(items: Iterable[Wording], conjunction: str = "and") -> Wording:
    """`a`, `a and b`, `a, b and c`."""
    *rest, last = items
    return (separated(rest, ", "), f" {conjunction} ", last) if rest else last


def marked_up(text: str) -> Wording:
    """Read our own plain text, in which code stands between backticks."""
    return tuple(Code(piece) if i % 2 else piece for i, piece in enumerate(text.split("`")))
