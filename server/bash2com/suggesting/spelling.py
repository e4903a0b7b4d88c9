"""Mends slips of the keyboard in the words that the network reads. Operands stay as typed."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from string import ascii_lowercase

from bash2com.glossary import entries
from bash2com.suggesting.request import Request
from bash2com.suggesting.words import plain_words, word_list

_SHORTEST = 4
# With an `s`, these extensions are words or other extensions.
_ORDINARY = frozenset({"bin", "c", "class", "go", "h", "jar", "log", "o", "rs", "tar", "ts", "zip"})
_ENDINGS = ("", "s", "d", "es", "ed", "er", "ly", "ing")


def respelt(request: Request, is_word: Callable[[str], bool]) -> Request:
    def mended(word: str, slot: str | None) -> str:
        literal = request.slots.get(slot or "")
        if literal is None or literal.kind != "word" or literal.label or len(word) < _SHORTEST:
            return word
        stems = (word.removesuffix(ending) for ending in _ENDINGS if word.endswith(ending))
        if word in entries.names() or word in plain_words() or any(map(is_word, stems)):
            return word
        return next((near for near in _neighbours(word) if near in plain_words()), word)

    pieces: list[tuple[str, str | None]] = []
    for word, slot in request.pieces:
        # In pieces, "pngs" looks to the network like "ping".
        if slot and word.endswith("s") and word[:-1] in word_list("extensions") - _ORDINARY:
            pieces += [(word[:-1], slot), ("files", None)]
        else:
            pieces.append((mended(word, slot), slot))
    return replace(request, pieces=tuple(pieces))


def _neighbours(word: str) -> Iterator[str]:
    """With two letters swapped, one missing, one doubled, or in a long word one wrong."""
    places = range(1, len(word))
    yield from (word[: at - 1] + word[at] + word[at - 1] + word[at + 1 :] for at in places)
    yield from (word[:at] + letter + word[at:] for at in places for letter in ascii_lowercase)
    yield from (word[:at] + word[at + 1 :] for at in places if word[at] == word[at - 1])
    if len(word) > _SHORTEST + 2:
        yield from (word[:at] + new + word[at + 1 :] for at in places for new in ascii_lowercase)
