"""The NLC2CMD competition's metric, on the project's own parser."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from statistics import fmean
from typing import NamedTuple

from bash2com.suggesting.steps import Step, steps_of


class Utility(NamedTuple):
    name: str
    flags: frozenset[str]


class Prediction(NamedTuple):
    command: str
    confidence: float


def utilities(command: str) -> list[Utility]:
    """In order, nested ones included. As in the competition, `sudo` and quoted scripts are not."""
    return [
        Utility(
            step.program,
            frozenset(f for inner in step.family() if _counts(inner) for f in _flags(inner)),
        )
        for step in steps_of(command) or ()
        if _counts(step)
    ]


def _counts(step: Step) -> bool:
    return bool(step.words) and not step.embedded and step.program != "sudo"


def _flags(step: Step) -> Iterator[str]:
    if step.call is None:
        for word in step.words[1:]:
            yield from _unbundled(word.text) if re.match("--?[A-Za-z]", word.text) else ()
        return
    for given in step.call.given:
        if given.at.start == given.at.end:
            continue
        if given.option is None and step.name != "find":
            yield from _unbundled(given.spelling)
        elif given.spelling == "-" and given.option:  # `head -5` is `head -n 5`.
            yield given.option.spellings[0]
        else:
            yield "-" * given.spelling.isalpha() + given.spelling


def _unbundled(word: str) -> list[str]:
    if word.startswith("--"):
        return [word.partition("=")[0]]
    return [f"-{letter}" for letter in re.split("[^A-Za-z]", word.lstrip("-"))[0]]


def similarity(predicted: str, reference: str) -> float:
    """From -1 to 1. Operands do not count."""
    return agreement(utilities(predicted), utilities(reference))


def agreement(predicted: Sequence[Utility], reference: Sequence[Utility]) -> float:
    scores = [
        (1 + _flag_score(ours.flags, theirs.flags)) / 2
        if ours and theirs and ours.name == theirs.name
        else -1
        for ours, theirs in zip_longest(predicted, reference)
    ]
    return fmean(scores) if scores else -1


def _flag_score(ours: frozenset[str], theirs: frozenset[str]) -> float:
    if not ours and not theirs:
        return 1
    return (2 * len(ours & theirs) - len(ours | theirs)) / max(len(ours), len(theirs))


def combined(scores: Sequence[float]) -> float:
    """Of scores that are already times their confidence: the best if positive, or the mean."""
    if not scores:
        return -1
    return max(scores) if max(scores) > 0 else fmean(scores)


def score(predictions: Sequence[Prediction], reference: str) -> float:
    return combined(
        [each.confidence * similarity(each.command, reference) for each in predictions[:5]]
    )
