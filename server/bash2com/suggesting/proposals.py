"""Gathers outputs for a request: those that the network writes, and known ones that it fills in."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bash2com.errors import LimitError
from bash2com.neural.network import CancelCheck, Network
from bash2com.suggesting.examples import Examples, Vectors, outline, pattern
from bash2com.suggesting.request import TOO_LONG, Request
from bash2com.suggesting.template import NOTHING, STYLES
from bash2com_model.runner import Candidate

# The log-probability of a command that a style's beam does not hold.
FLOOR = -10.0
_BEAM = 10
_RECALLED, _NEIGHBOURS = 6, 40
# In the order of vetting, a cosine of 1 counts as this log-probability, and 0.1 less as 2 less.
_NEAREST_SCORE, _SCORE_PER_COSINE = -1.0, 20.0


class Proposal(NamedTuple):
    output: str
    house: float  # The network's log-probability under each style.
    corpus: float
    cosine: float  # With the requests for the same known command, or 0 if that is no neighbour.

    @property
    def promise(self) -> float:
        recalled = _NEAREST_SCORE - _SCORE_PER_COSINE * (1 - self.cosine)
        return max(self.house, self.corpus - 1, min(recalled, self.house + 4))


@dataclass(frozen=True)
class Proposals:
    found: list[Proposal]  # The most promising first.
    refusal: float  # The network's probability that the text asks for no command.
    vector: Vectors | None
    neighbours: Mapping[str, float]


def propose(
    request: Request, network: Network, examples: Examples | None, cancelled: CancelCheck
) -> Proposals:
    runner = network.load()
    sources = [f"{style} {request.source(runner.knows)}" for style in STYLES]
    if not runner.fits(sources[0]):
        raise LimitError(TOO_LONG)
    house, corpus = map(_totals, network.generate(sources, _BEAM, cancelled))
    refusal = math.exp(house.get(NOTHING, -math.inf))
    vector, neighbours = None, {}
    if examples:
        (vector,) = examples.projected(runner.embed(sources[:1]))
        neighbours = examples.nearest(vector, _NEIGHBOURS)
        written = set(map(outline, house))
        patterns = [pattern(o, request) for o in list(neighbours)[:_RECALLED] if o not in written]
        house = _totals(runner.follow(sources[0], patterns, cancelled)) | house
    found = [
        Proposal(
            output,
            max(house.get(output, FLOOR), FLOOR),
            max(corpus.get(output, FLOOR), FLOOR),
            neighbours.get(outline(output), 0),
        )
        for output in house | corpus
        if output != NOTHING
    ]
    found.sort(key=lambda proposal: -proposal.promise)
    return Proposals([p for p in found if p.promise > FLOOR], refusal, vector, neighbours)


def _totals(candidates: Sequence[Candidate]) -> dict[str, float]:
    return {output: score * (len(output.split()) + 1) for output, score in candidates}
