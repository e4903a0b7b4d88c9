"""Measures wordings, and keeps lists and quotations short."""

from collections.abc import Sequence

from bash2com.text.wording import Quote, Wording, listed, phrase

MOST_WORDS = 25  # Of a retelling.
MOST_WORDS_OF_AN_OUTLINE = 20


def length(wording: Wording) -> int:
    """In words. A long piece of code counts as several."""
    pieces = phrase(wording).pieces
    return sum(len(p.split()) if isinstance(p, str) else 1 + len(p.text) // 20 for p in pieces)


def few(items: Sequence[str], most: int = 3, conjunction: str = "and") -> Wording:
    if len(items) <= most + 1:
        return listed(map(Quote, items), conjunction)
    return listed([*map(Quote, items[:most]), f"{len(items) - most} more"], conjunction)


def cited(words: str) -> Wording:
    return ('"', Quote(words, bare=True), '"')
