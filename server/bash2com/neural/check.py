"""The check: a candidate passes only if the reading backs all of it and misses none of it.

A candidate must be a path through the reading's wording. That settles direction, negation, units
and operand order at once, and rejects whatever it cannot verify. It forgives only what cannot
change the meaning: the order of modifiers, a dropped "the" and a few synonyms.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeAlias

from bash2com.text.prose import Code, Text
from bash2com.text.wording import Choice, Details, Quote, Wording

Token: TypeAlias = str | Code

# A mark inside a word, as in HH:MM, belongs to it: `Masked.restore` would put a space after it.
_WORD = re.compile(r"[,;:()%]|(?:[^\s,;:()%]|(?<=\w)[,:](?=\w))+")
_SYNONYMS = {
    "show": "print",
    "display": "print",
    "remove": "delete",
    "removing": "deleting",
    "folder": "directory",
    "folders": "directories",
}


def words(prose: str) -> list[str]:
    """Split prose as the check and the network do."""
    return _WORD.findall(prose)


def accepts(wording: Wording, candidate: Text) -> bool:
    tokens: list[Token] = []
    for piece in candidate.pieces:
        tokens.extend(_normal(piece) if isinstance(piece, str) else [piece])
    return len(tokens) in _ends(wording, tokens, {0})


@lru_cache(maxsize=4096)
def _normal(prose: str) -> tuple[str, ...]:
    return tuple(_SYNONYMS.get(word, word) for word in words(prose.lower()))


def _ends(wording: Wording, tokens: Sequence[Token], starts: set[int]) -> set[int]:
    """Where a path through the wording can end, having begun at one of the starts."""
    if not starts:
        return starts
    match wording:
        case str():
            for word in _normal(wording):
                starts = _step(word, tokens, starts) | (starts if word == "the" else set())
            return starts
        case Quote():
            return _ends(wording.text if wording.bare else Code(wording.text), tokens, starts)
        case Code():
            return _step(wording, tokens, starts)
        case Choice(options):
            return set().union(*(_ends(option, tokens, starts) for option in options))
        case Details(items):
            return _ends_in_any_order(items, tokens, starts)
        case _:
            for item in wording:
                starts = _ends(item, tokens, starts)
            return starts


def _ends_in_any_order(
    items: tuple[Wording, ...], tokens: Sequence[Token], starts: set[int]
) -> set[int]:
    reached: dict[frozenset[int], set[int]] = {frozenset(): starts}
    for _ in items:
        further: dict[frozenset[int], set[int]] = {}
        for done, positions in reached.items():
            for index in set(range(len(items))) - done:
                if ends := _ends(items[index], tokens, positions):
                    further.setdefault(done | {index}, set()).update(ends)
        reached = further
    return set().union(*reached.values())


def _step(token: Token, tokens: Sequence[Token], starts: set[int]) -> set[int]:
    return {start + 1 for start in starts if start < len(tokens) and tokens[start] == token}
