"""Tells the order in a request from what it rules out, and from the story around it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple

from bash2com.suggesting.request import Request
from bash2com.suggesting.words import content_stems, mentions

_END = r"(?= ,| (?:but|just|and then|then|so|because)\b|$)"
_JOINT = r"(?:^|, (?:but |and )?|\b(?:but|and) )(?:please |i )?"
_DO_NOT = r"(?:don't|dont|do not|never)(?: want(?: to)?| need to)?(?: actually| really)?"
_LIMIT = re.compile(
    rf"(?:(?:{_JOINT}{_DO_NOT}|(?:{_JOINT})?\bwithout(?: actually| really)?(?= \w+ing\b)"
    # A full stop leaves no trace, but "files that don't match it" is no order.
    rf"|(?<!that )(?<!which )\b{_DO_NOT}(?= \w+ (?:it|them|anything)$))(?P<deed>)"
    rf"|(?:{_JOINT})(?<!^)(?:keep|leave(?! out))(?:ing)?(?P<kept>)"
    rf"|(?:{_JOINT})(?<!^)(?:not|no)|(?:{_JOINT})?\b(?P<lacking>without|with no))"
    rf" (?P<words>[^,]+?){_END}"
)
# After these verbs, an object picks among the things that the order is about.
_SELECTS = re.compile(
    r"(touch|delet|remov|includ|cop|mov|chang|modif|match|count|show|list|print|search|look|go"
    r"|descend|recurs|follow|contain|hav|us|enter|cross|be)\w* "
    r"(?!(it|them|anything|either|the (original|file|account|container)s?)\b)"
)
_COMPLAINS = re.compile(r"(know|remember|care|understand|have|see|think|like)\b")
_STORY = re.compile(
    r"(?:^|, )(?:(?:i|we)(?:'m|'ve|'re)?|im|it'?s?|my|our|someone|somebody|there'?s)"
    r" (?!(?:just |only |really )?(?:want|need|would|wanna|like|trying|wonder|have to))"
    r"[^,§]+(?= ,|$)"
    r"| (?:, )?(?:so(?: that)?|because|since|cause) (?:i|we|it|my|our|they|the|people)\b[^,§]+$"
)
_POINTS_BACK = r"(it|them|that|those|one)\b"


class Limit(NamedTuple):
    """A `deed` is not to be done, what is `kept` is to stay, and a `thing` is to be left out."""

    kind: Literal["deed", "kept", "thing"]
    stems: frozenset[str]  # Those that the order does not have as well.
    start: int
    end: int
    subtracts: bool  # To remove the thing is to honour it, as for "without blank lines".


@lru_cache(maxsize=32)
def limits_in(prose: str) -> tuple[Limit, ...]:
    return tuple(_limits(prose))


def _limits(prose: str) -> Iterator[Limit]:
    ordered = set(content_stems(_LIMIT.sub("", prose)))
    for found in _LIMIT.finditer(prose):
        words = found["words"]
        is_a_deed = found["deed"] is not None
        if is_a_deed and _COMPLAINS.match(words):
            continue
        stems = content_stems(words)
        if is_a_deed and not _SELECTS.match(words):
            yield Limit("deed", frozenset(stems[:1]) - ordered, *found.span(), subtracts=False)
        else:
            yield Limit(
                "thing" if found["kept"] is None else "kept",
                frozenset(stems[is_a_deed:]) - ordered,
                *found.span(),
                subtracts=found["lacking"] is not None,
            )


def without(prose: str, spans: list[tuple[int, int]]) -> str:
    for start, end in spans:
        prose = prose[:start] + " " * (end - start) + prose[end:]
    return " ".join(prose.split()).strip(", ")


def stories_in(prose: str) -> list[tuple[int, int]]:
    """Where it tells why it is asked. A story that the order points back to is part of that."""
    limited = [range(limit.start, limit.end) for limit in limits_in(prose)]
    spans = [
        found.span()
        for found in _STORY.finditer(prose)
        if not any(found.end() - 1 in each for each in limited)
    ]
    rest = without(prose, spans + [(each.start, each.stop) for each in limited])
    stands_alone = content_stems(rest) and ("§" in rest or not mentions(_POINTS_BACK, rest))
    return spans if stands_alone else []


def gist(request: Request) -> Request | None:
    """The bare order, if there is more to the request.

    The network heeds words more than the "not" before them, and writes `-delete` for "without
    deleting". What it writes for the gist is still vetted against the whole.
    """
    words = ["§" if word.startswith("<") else word for word, _ in request.pieces]
    prose = " ".join(words)
    spans = [(limit.start, limit.end) for limit in limits_in(prose)] + stories_in(prose)
    pieces, offset = [], 0
    for word, piece in zip(words, request.pieces, strict=True):
        if not any(start <= offset < end for start, end in spans):
            pieces.append(piece)
        offset += len(word) + 1
    while pieces and pieces[0][0] in (",", "just"):
        del pieces[0]
    if not spans or len(pieces) < 2:
        return None
    slots = {slot: request.slots[slot] for _, slot in pieces if slot}
    return replace(request, pieces=tuple(pieces), slots=slots)
