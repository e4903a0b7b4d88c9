"""Masks a corpus's own description of a command, and drops one that the reading contradicts."""

import re

from bash2com.neural.check import words
from bash2com.neural.masking import Masked
from bash2com.phrasing.clause import Reading
from bash2com.text.wording import prose

# A description that has one side, where the reading has only the other, contradicts it.
_OPPOSITES = (
    ("more than|larger|bigger|older", "less than|smaller|within the last|in the last"),
    (r"\bfirst\b", r"\blast\b"),
    (r"\bcop(y|ies)\b", r"\bmoves?\b"),
    (r"\bcompress", r"\b(decompress|uncompress|extract)"),
    (r"\bdays?\b", r"\bminutes?\b"),
    (r"\bmodified", r"\baccessed"),
    (r"\bappend", r"\b(overwrit|writ)"),
    (r"\bstart", r"\bstop"),
    (r"\bbytes?\b", r"\blines?\b"),
    (r"\bfiles\b", r"\bdirectories\b"),
)
# A description that has one of these needs the reading to have it too.
_CLAIMS = (r"\b(delet|remov|eras|drop)", r"\b(count|number of)", r"\bsort", r"\bempty")
_QUOTES = "[`'\"\u2018\u2019\u201c\u201d]+"
_PLAIN_WORD = re.compile(r"[A-Za-z][A-Za-z'-]*|[,;:()]|§\d+")


def contradicts(reading: Reading, description: str) -> bool:
    ours, theirs = prose(reading.wording).lower(), description.lower()

    def only(text: str, side: str, other: str) -> bool:
        return bool(re.search(side, text)) and not re.search(other, text)

    return any(re.search(claim, theirs) and not re.search(claim, ours) for claim in _CLAIMS) or any(
        only(theirs, a, b) and only(ours, b, a)
        for pair in _OPPOSITES
        for a, b in (pair, pair[::-1])
    )


def masked_description(masked: Masked, description: str) -> str | None:
    """The description with slots for operands. None if it spells something that has no slot."""
    text = description.strip().rstrip(".:")
    for name, quote in sorted(masked.slots.items(), key=lambda slot: -len(slot[1].text)):
        operand = re.escape(quote.text.strip("'\"") or quote.text)
        quoted = f"{_QUOTES}{operand}{_QUOTES}"
        unquoted = "" if quote.text.isalpha() else rf"|(?<![^\s(]){operand}(?![^\s,;)])"
        text = re.sub(quoted + unquoted, f" {name} ", text)
    tokens = words(text[:1].lower() + text[1:])
    kept = set(masked.source.split())
    plain = all(
        _PLAIN_WORD.fullmatch(token) or (token.isdigit() and token in kept) for token in tokens
    )
    return " ".join(tokens) if tokens and plain else None
