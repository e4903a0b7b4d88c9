"""How likely each vetted command is to be the one that was meant, and which of them to show."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from bash2com.suggesting.operands import PLACEHOLDER
from bash2com.suggesting.request import Request
from bash2com.suggesting.vetting import Vetted
from bash2com.text.wording import phrase

MOST = 5
_LEAST_CONFIDENCE = 0.01
# Of the best one's confidence, a command needs this much, and more if we cannot say what it does.
_LEAST_SHARE, _UNREAD_SHARE = 0.15, 0.5
# If a command answers to no word of the request, the network must be this sure of it.
_LEAST_SCORE, _MOST_REFUSAL = -2.0, 0.05
_USUAL_WORDS = 10
# What a command is still worth beside one with the same programs, or the same options too.
_SAME_PROGRAMS, _SAME_OPTIONS = 0.7, 0.3


class Evidence(NamedTuple):
    """What a suggestion's confidence rests on."""

    constant: float
    house: float  # The network's log-probability under each style.
    corpus: float
    length: float  # Of the request: the logarithm of its ratio to the usual one.
    corpus_by_length: float  # The corpus has most of the long requests.
    refusal: float  # The network's probability that the text asks for no command.
    coverage: float
    uncovered: float
    missed: float
    added: float
    unused_numbers: float
    placeholders: float
    unread: float
    waits_for_input: float


# A logistic regression on validation requests: `python -m bash2com_training.requests calibrate`.
WEIGHTS = Evidence(
    0.38, 0.2, 0.24, -0.42, 0.14, -0.29, 0.88, -0.19, -0.43, -0.26, -0.68, 0.35, -0.55, -0.44
)


class Ranked(NamedTuple):
    vetted: Vetted
    confidence: float


def evidence_for(
    vetted: Vetted, request: Request, scores: Sequence[float], refusal: float
) -> Evidence:
    house, corpus = scores
    match, length = vetted.match, math.log(len(request.pieces) / _USUAL_WORDS)
    return Evidence(
        constant=1,
        house=house,
        corpus=corpus,
        length=length,
        corpus_by_length=length * (corpus - house),
        refusal=refusal,
        coverage=match.coverage,
        uncovered=min(len(match.uncovered), 4),
        missed=len(match.missed),
        added=len(match.added),
        unused_numbers=vetted.unused_numbers,
        placeholders=len(set(PLACEHOLDER.findall(vetted.code))),
        unread=not vetted.reading.known,
        waits_for_input=_waits_for_input(vetted),
    )


def _waits_for_input(vetted: Vetted) -> bool:
    first = next((step for step in vetted.steps if step.words), None)
    if first is None or first.call is None or first.piped:
        return False
    given = any(argument.name == "input" for argument in first.arguments)
    return "input" in first.call.entry.operands and not given


def best_of(candidates: Sequence[tuple[Vetted, Evidence]]) -> list[Ranked]:
    """The likeliest command, and others that differ from it and from each other. Best first."""
    ranked = [
        Ranked(vetted, _confidence(evidence))
        for vetted, evidence in candidates
        if evidence.coverage or (evidence.house > _LEAST_SCORE and evidence.refusal < _MOST_REFUSAL)
    ]
    # Commands with the same reading are one suggestion.
    different: dict[str, Ranked] = {}
    for each in sorted(ranked, key=lambda each: -each.confidence):
        if each.confidence >= _LEAST_CONFIDENCE:
            different.setdefault(phrase(each.vetted.reading.wording).plain(), each)
    best = max((each.confidence for each in different.values()), default=0)
    rest = [
        each
        for each in different.values()
        if each.confidence >= best * (_LEAST_SHARE if each.vetted.reading.known else _UNREAD_SHARE)
    ]
    chosen: list[Ranked] = []
    while rest and len(chosen) < MOST:
        worth = [
            each.confidence * math.prod(_novelty(each.vetted, other.vetted) for other in chosen)
            for each in rest
        ]
        chosen.append(rest.pop(worth.index(max(worth))))
    return sorted(chosen, key=lambda each: -each.confidence)


def _confidence(evidence: Evidence) -> float:
    odds = sum(weight * value for weight, value in zip(WEIGHTS, evidence, strict=True))
    return 1 / (1 + math.exp(-odds))


def _novelty(one: Vetted, other: Vetted) -> float:
    if [step.name for step in one.steps] != [step.name for step in other.steps]:
        return 1
    ours, theirs = (
        [{given.spelling for given in step.call.given} for step in each.steps if step.call]
        for each in (one, other)
    )
    return _SAME_OPTIONS if ours == theirs else _SAME_PROGRAMS
