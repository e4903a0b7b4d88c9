"""Gathers outputs for a request: those that the network writes, and known ones that it fills in."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from bash2com.errors import LimitError
from bash2com.neural.network import CancelCheck, Network
from bash2com.suggesting.clauses import gist
from bash2com.suggesting.examples import Examples, Vectors, outline, pattern
from bash2com.suggesting.mending import mended
from bash2com.suggesting.request import TOO_LONG, Request
from bash2com.suggesting.template import HOUSE, NOTHING, STYLES
from bash2com_model.runner import Candidate

# The log-probability of a command that a style's beam does not hold.
FLOOR = -10.0
_BEAM = 10
_RECALLED, _NEIGHBOURS = 6, 40
# In the order of vetting, a cosine of 1 counts as this log-probability, and 0.1 less as 2 less.
_NEAREST_SCORE, _SCORE_PER_COSINE = -1.0, 20.0


class Proposal(NamedTuple):
    output: str  # Mended.
    tokens: Sequence[str]  # As the network wrote it.
    house: float  # The network's log-probability under each style.
    corpus: float
    cosine: float  # With the requests for the same known command, or 0 if that is no neighbour.
    as_worded: float  # In the house style, for the whole request. `house` may be for its gist.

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
    bare = gist(request)
    if bare:
        renumbered, slots = _renumbered(bare)
        sources.append(f"{HOUSE} {renumbered.source(runner.knows)}")
    house, corpus, *more = map(_totals, network.generate(sources, _BEAM, cancelled))
    refusal = math.exp(house.get(NOTHING, -math.inf))
    vector, neighbours = None, {}
    if examples:
        (vector,) = examples.projected(runner.embed(sources[:1]))
        neighbours = examples.nearest(vector, _NEIGHBOURS)
        written = set(map(outline, house))
        patterns = [pattern(o, request) for o in list(neighbours)[:_RECALLED] if o not in written]
        house = _totals(runner.follow(sources[0], patterns, cancelled)) | house
    of_gist = {_with_slots(o, slots): score for each in more for o, score in each.items()}
    outputs = {o: mended(o, request) for o in house | of_gist | corpus if o != NOTHING}
    house, of_gist, corpus = (_pooled(each, outputs) for each in (house, of_gist, corpus))
    originals = {code: output for output, code in reversed(outputs.items())}
    found = [
        Proposal(
            code,
            output.split(),
            max(house.get(code, FLOOR), of_gist.get(code, FLOOR), FLOOR),
            max(corpus.get(code, FLOOR), FLOOR),
            neighbours.get(outline(output), 0),
            max(house.get(code, FLOOR), FLOOR),
        )
        for code, output in originals.items()
    ]
    found.sort(key=lambda proposal: -proposal.promise)
    return Proposals([p for p in found if p.promise > FLOOR], refusal, vector, neighbours)


def _pooled(scores: Mapping[str, float], mends: Mapping[str, str]) -> dict[str, float]:
    """Outputs that are the same once they are mended add their probabilities."""
    chances: dict[str, float] = defaultdict(float)
    for output in filter(mends.__contains__, scores):
        chances[mends[output]] += math.exp(max(scores[output], 2 * FLOOR))
    return {code: math.log(chance) for code, chance in chances.items()}


def _renumbered(request: Request) -> tuple[Request, dict[str, str]]:
    """With slots that count from 1, as the network knows them, and the old slot of each."""
    new = {slot: f"§{number}" for number, slot in enumerate(request.slots, 1)}
    pieces = tuple((word, new.get(slot or "")) for word, slot in request.pieces)
    slots = {new[slot]: literal for slot, literal in request.slots.items()}
    return replace(request, pieces=pieces, slots=slots), {ours: old for old, ours in new.items()}


def _with_slots(output: str, slots: Mapping[str, str]) -> str:
    """A slot that the network made up becomes one that no request has."""
    return re.sub(r"§\d+", lambda found: slots.get(found[0], "§0"), output)


def _totals(candidates: Sequence[Candidate]) -> dict[str, float]:
    return {output: score * (len(output.split()) + 1) for output, score in candidates}
