"""How likely each vetted command is to be the one that was meant, and which of them to show."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple, Self

from bash2com.suggesting.likeness import has_the_same_effect
from bash2com.suggesting.vetting import Vetted
from bash2com.text.wording import phrase

MOST = 5
# Of the best one's confidence, a command needs this much, and more if it could do harm.
_LEAST_SHARE, _RISKY_SHARE = 0.12, 0.7
# If a command answers to no word of the request, the network must be this sure of it.
_LEAST_SCORE, _MOST_REFUSAL = -2.0, 0.05
# What a command is still worth beside one with the same programs, or the same options too.
_SAME_PROGRAMS, _SAME_OPTIONS = 0.7, 0.3


class Candidate(NamedTuple):
    vetted: Vetted
    evidence: Mapping[str, float]


class Ranked(NamedTuple):
    vetted: Vetted
    confidence: float


@dataclass(frozen=True)
class Ranking:
    """A logistic regression on held-out requests."""

    weights: Mapping[str, float]
    threshold: float  # If the best command's confidence is lower, nothing is suggested.

    def confidence(self, evidence: Mapping[str, float]) -> float:
        odds = sum(self.weights.get(name, 0) * value for name, value in evidence.items())
        return (1 + math.tanh(odds / 2)) / 2

    def best_of(self, candidates: Sequence[Candidate]) -> list[Ranked]:
        """The likeliest command, and others that differ from it and from each other. Best first."""
        ranked = [
            Ranked(vetted, self.confidence(evidence))
            for vetted, evidence in candidates
            if evidence["coverage"]
            or (evidence["house"] > _LEAST_SCORE and evidence["refusal"] < _MOST_REFUSAL)
        ]
        ranked.sort(key=lambda each: -each.confidence)
        if not ranked or ranked[0].confidence < self.threshold:
            return []
        # Commands with the same reading are one suggestion.
        different: dict[str, Ranked] = {}
        for each in ranked:
            is_safe = each.vetted.reading.known and not each.vetted.changes
            is_no_worse = is_safe or has_the_same_effect(each.vetted, ranked[0].vetted)
            share = _LEAST_SHARE if is_no_worse else _RISKY_SHARE
            if each.confidence >= ranked[0].confidence * share:
                different.setdefault(phrase(each.vetted.reading.wording).plain(), each)
        return _varied(list(different.values()))

    def saved(self) -> bytes:
        return (json.dumps(asdict(self), indent=2) + "\n").encode()

    @classmethod
    def read(cls, contents: bytes) -> Self:
        return cls(**json.loads(contents))


# For a bundle that has no ranking of its own.
USUAL = Ranking(
    weights={
        "constant": 0.38,
        "house": 0.2,
        "corpus": 0.24,
        "length": -0.42,
        "corpus_by_length": 0.14,
        "refusal": -0.29,
        "coverage": 0.88,
        "uncovered": -0.19,
        "missed": -0.43,
        "added": -0.26,
        "unnamed": -0.68,
        "placeholders": 0.35,
        "unread": -0.55,
        "waits_for_input": -0.44,
    },
    threshold=0.01,
)


def _varied(rest: list[Ranked]) -> list[Ranked]:
    chosen: list[Ranked] = []
    while rest and len(chosen) < MOST:
        worth = [
            each.confidence * math.prod(_novelty(each.vetted, other.vetted) for other in chosen)
            for each in rest
        ]
        chosen.append(rest.pop(worth.index(max(worth))))
    return sorted(chosen, key=lambda each: -each.confidence)


def _novelty(one: Vetted, other: Vetted) -> float:
    if [step.name for step in one.steps] != [step.name for step in other.steps]:
        return 1
    ours, theirs = (
        [{given.spelling for given in step.call.given} for step in each.steps if step.call]
        for each in (one, other)
    )
    return _SAME_OPTIONS if ours == theirs else _SAME_PROGRAMS
