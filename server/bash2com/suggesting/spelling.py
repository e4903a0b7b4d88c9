"""Mends slips of the keyboard. A word that may be an operand keeps its spelling in the command."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from string import ascii_lowercase

from bash2com.glossary import entries
from bash2com.suggesting.request import Literal, Request, read_request
from bash2com.suggesting.words import mentions, plain_words, table, word_list

_SHORTEST, _LONG = 4, 6
# With an `s`, these extensions are words or other extensions.
_ORDINARY = frozenset({"bin", "c", "class", "go", "h", "jar", "log", "o", "rs", "tar", "ts", "zip"})
_ENDINGS = ("", "s", "d", "es", "ed", "er", "ly", "ing")
_BEFORE_A_NAME = (
    r"(named?|called|word|string|text|contain\w*|mention\w*|match\w*|for|to|into|as|of|with|by|on"
    r"|in|from|and|or|grep|find|replace|kill|stop|(re)?start|(un)?install|remove|delete|rename"
    r"|copy|move|file|folder|directory|account)$"
)


def respelt(request: Request, is_word: Callable[[str], bool]) -> Request:
    slips = {
        literal.text: near
        for literal in request.slots.values()
        if literal.kind == "word" and (near := _meant(literal, is_word))
    }
    text = request.text
    for literal in request.slots.values():
        if literal.text in slips and _is_prose(literal, slips[literal.text]):
            alone = rf"(?<!\S){re.escape(literal.text)}(?=[,.?!]?(?!\S))"
            text = re.sub(alone, slips[literal.text], text, count=1)
    if text != request.text:
        request = replace(read_request(text), system=request.system)
    pieces: list[tuple[str, str | None]] = []
    for word, slot in request.pieces:
        # In pieces, "pngs" looks to the network like "ping".
        if slot and word.endswith("s") and word[:-1] in word_list("extensions") - _ORDINARY:
            pieces += [(word[:-1], slot), ("files", None)]
        else:
            is_bare = slot and request.slots[slot].kind == "word"
            pieces.append(
                (slips.get(request.slots[slot or ""].text, word) if is_bare else word, slot)
            )
    return replace(request, pieces=tuple(pieces))


def _meant(literal: Literal, is_word: Callable[[str], bool]) -> str | None:
    word = literal.text.lower()
    stems = (word.removesuffix(ending) for ending in _ENDINGS if word.endswith(ending))
    if len(word) < _SHORTEST - (not literal.before) or not word.isalpha():
        return None
    if word in entries.names() or word in plain_words() or any(map(is_word, stems)):
        return None
    neighbours = list(_neighbours(word))
    if literal.label:
        # In "remote brach old-ui", the name is still to come.
        return next((n for n in neighbours if n in word_list("labels") and literal.after), None)
    common = (near for near in neighbours if near in plain_words() or _is_structural(near))
    return next(common, None) or next((n for n in neighbours if n in word_list("technical")), None)


def _is_structural(word: str) -> bool:
    return word in table("numbers") or word in word_list("labels") or word in table("seconds")


def _is_prose(literal: Literal, meant: str) -> bool:
    """Whether it stands where no name would, so that no command should take it for one."""
    if _is_structural(meant) and literal.after not in word_list("function") | {"", ","}:
        return not mentions("(named|called|word|for)$", literal.before)
    describes = mentions(r"(folder|dir\w*|file|service|process)$", literal.after)
    return not describes and not mentions(_BEFORE_A_NAME, literal.before)


def _neighbours(word: str) -> Iterator[str]:
    """With two letters swapped, one missing, one doubled, or in a long word one wrong or extra."""
    places = range(1, len(word))
    yield from (word[: at - 1] + word[at] + word[at - 1] + word[at + 1 :] for at in places)
    yield from (word[:at] + letter + word[at:] for at in places for letter in ascii_lowercase)
    yield from (word[:at] + word[at + 1 :] for at in places if word[at] == word[at - 1])
    if len(word) > _LONG:
        yield from (word[:at] + new + word[at + 1 :] for at in places for new in ascii_lowercase)
    if len(word) >= _LONG:
        yield from (word[:at] + word[at + 1 :] for at in places[:-1])
