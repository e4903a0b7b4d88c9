"""The grammatical features of a wording, by which it is joined to others.

Code that makes words gives them their features with `marked`. The words of a template take theirs
from the lexicon, once for each piece of the template. A script's own text has none but `CODE`.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from itertools import islice, pairwise
from typing import TypeAlias

from bash2com.text.wording import Details, Wording


class Feature(Enum):
    # Of words and marks of punctuation.
    CODE = auto()
    NUMERAL = auto()
    COMMA = auto()
    SEMICOLON = auto()
    COLON = auto()
    SYMBOL = auto()
    AND = auto()
    OR = auto()
    THEN = auto()
    CONDITION = auto()
    ADVERB = auto()
    GERUND = auto()
    PLURAL = auto()
    DEFINITE = auto()
    TAKES_OBJECT = auto()  # A pronoun may follow it.
    PRINTS = auto()  # A verb whose object is the output.
    SHOWS = auto()  # A verb that does nothing but produce output.
    HANDS_ON = auto()  # A verb whose object is text that goes elsewhere.
    COUNTS = auto()
    AMOUNT = auto()
    ITEMS = auto()  # What is printed one to a line.
    INPUT = auto()
    NUL = auto()
    NEGATES = auto()
    EMPTY = auto()
    OPENS = auto()  # A verb for the first line of a block.
    MORE = auto()  # Something is left out.
    DESTROYS = auto()
    LIMITS = auto()  # What it starts narrows the sentence, which is false without it.
    DOUBTS = auto()  # What it starts says that the command is not what it seems.
    # Of whole phrases.
    SEVERAL = auto()  # A subject whose verb is plural.
    LOOP = auto()
    RESUMES = auto()  # It ends the reach of what came before: "; after that".
    INVERTS = auto()
    HIDES_ERRORS = auto()
    OF_AN_OPTION = auto()  # An afterthought that the glossary has for an option.
    TEXT = auto()  # Text that `echo` or `<<<` supplies, with a newline after it.

    __hash__ = object.__hash__  # That of `Enum` is slow, and each word is a set of these.


Features: TypeAlias = frozenset[Feature]

_LEXICON = {
    Feature.COMMA: ",",
    Feature.SEMICOLON: ";",
    Feature.COLON: ":",
    Feature.AND: "and",
    Feature.OR: "or",
    Feature.THEN: "then",
    Feature.CONDITION: "if",
    Feature.DEFINITE: "the standard",
    Feature.TAKES_OBJECT: ", of in to from into on for with at under over and or as by up out "
    "about whether then against inside among between",
    Feature.PRINTS: "print",
    Feature.SHOWS: "print show list display",
    Feature.HANDS_ON: "write append take",
    Feature.COUNTS: "count",
    Feature.AMOUNT: "number count",
    Feature.ITEMS: "lines files directories",
    Feature.INPUT: "input lines",
    Feature.NUL: "NUL NULs",
    Feature.OPENS: "check loop choose",
    Feature.MORE: "more certain among",
    Feature.EMPTY: "empty",
    Feature.NEGATES: "not no cannot missing lacks",
    Feature.DESTROYS: "delete deleting deletes remove removing uninstall uninstalling purge "
    "purging erase erasing wipe wiping destroy destroying prune pruning shred amend",
    Feature.LIMITS: "except only unless not though but instead excluding skipping leaving so "
    "never where which nothing until filtered limited matching ignoring keeping failing taking "
    "itself themselves most least including",
    Feature.DOUBTS: "though but where which so",
}
_PLURAL_VERBS = {"is": "are", "does": "do", "matches": "match", "has": "have"}
_WORD = re.compile(r"[\w']+|\S")
_NONE: Features = frozenset()
_CODE = frozenset([Feature.CODE])


class Marked(tuple[Wording, ...]):
    """A sequence whose first word carries one more feature."""

    feature: Feature


def marked(feature: Feature, *pieces: Wording) -> Wording:
    sequence = Marked(pieces)
    sequence.feature = feature
    return sequence


@lru_cache(maxsize=4096)
def _of_word(word: str) -> Features:
    found = {feature for feature, members in _LEXICON.items() if word in members.split()}
    by_form = {
        Feature.NUMERAL: word[0].isdigit(),
        Feature.SYMBOL: not (word[0].isalnum() or word[0] in "_'"),
        Feature.ADVERB: word.endswith("ly"),
        Feature.GERUND: word.endswith("ing"),
        Feature.PLURAL: word.endswith("s") and not word.endswith(("ss", "us", "'s")),
    }
    return frozenset(found | {feature for feature, holds in by_form.items() if holds})


@lru_cache(maxsize=8192)
def _of_piece(piece: str) -> tuple[Features, ...]:
    return tuple(map(_of_word, _WORD.findall(piece)))


def features(wording: Wording) -> Iterator[Features]:
    """Yield the features of each word."""
    pending, stack = _NONE, [wording]
    while stack:
        node = stack.pop()
        if isinstance(node, tuple):
            if isinstance(node, Marked):
                pending |= {node.feature}
            stack += node[::-1]
        elif isinstance(node, Details):
            stack += node.items[::-1]
        else:
            for word in _of_piece(node) if isinstance(node, str) else (_CODE,):
                yield word | pending if pending else word
                pending = _NONE


def has(wording: Wording, *wanted: Feature) -> bool:
    return not all(map(frozenset(wanted).isdisjoint, features(wording)))


def opens_with(wording: Wording | None, *wanted: Feature) -> bool:
    return not next(features(wording or ()), _NONE).isdisjoint(wanted)


def word_count(wording: Wording) -> int:
    return len(list(features(wording)))


def is_the(wording: Wording, noun: Feature) -> bool:
    """Whether it is a definite noun phrase with such a noun."""
    return mentions_the(wording, noun, within=2)


def mentions_the(wording: Wording, noun: Feature, within: int | None = None) -> bool:
    pairs = pairwise(islice(features(wording), within))
    return any(Feature.DEFINITE in first and noun in second for first, second in pairs)


def is_singular(noun_phrase: Wording) -> bool:
    """Whether "is" may follow it, soon enough to be read as its verb."""
    if is_the(noun_phrase, Feature.AMOUNT):
        return not has(noun_phrase, Feature.COMMA)
    return (
        opens_with(noun_phrase, Feature.DEFINITE)
        and word_count(noun_phrase) <= 7
        and not has(noun_phrase, Feature.PLURAL, Feature.SYMBOL)
    )


def agreeing(subject: Wording, predicate: Wording) -> Wording:
    """A predicate such as "is empty", in the number of its subject."""
    if not isinstance(predicate, str) or not opens_with(subject, Feature.SEVERAL):
        return predicate
    verb, space, rest = predicate.partition(" ")
    return _PLURAL_VERBS.get(verb, verb.removesuffix("s")) + space + rest


def has_afterthought(wording: Wording) -> bool:
    """Whether a comma in it starts a phrase, and not just the next item of a list."""
    return any(
        Feature.COMMA in first and second.isdisjoint((Feature.CODE, Feature.NUMERAL))
        for first, second in pairwise(features(wording))
    )


def takes_pronoun(opening: Wording) -> bool:
    """Whether "them" may come next. After a noun, only a name may: "branch `x`"."""
    words = list(features(opening))
    if sum(word.isdisjoint((Feature.SYMBOL, Feature.CODE)) for word in words[:-1]) == 0:
        return True
    verbs = [word for word in words if Feature.THEN not in word]
    second_verb = len(verbs) == 3 and Feature.AND in verbs[1]
    return second_verb or not words[-1].isdisjoint((Feature.TAKES_OBJECT, Feature.GERUND))
