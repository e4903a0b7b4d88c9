"""Turns a request into vetted commands, each with the evidence for it."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from bash2com.neural.network import CancelCheck, Network
from bash2com.suggesting.associations import Associations
from bash2com.suggesting.evidence import evidence_for
from bash2com.suggesting.examples import Examples
from bash2com.suggesting.operands import fill
from bash2com.suggesting.proposals import Proposal, Proposals, propose
from bash2com.suggesting.ranking import USUAL, Candidate, Ranking
from bash2com.suggesting.request import Request
from bash2com.suggesting.spelling import respelt
from bash2com.suggesting.vetting import Rejected, Vetted, vet_or_complete
from bash2com_model.bundle import EXAMPLES, RANKING, WORDS

# Vetting takes most of the time. It ends at this many commands, or this far behind the first.
_MOST_VETTED, _FARTHEST = 9, 6.0
_MOST_REFUSAL = 0.5
# The network's log-probability that outweighs one of vetting's doubts.
_SURE = math.log(0.15)


class Finder:
    """A loaded bundle. What it lacks of examples, associations and a ranking is done without."""

    def __init__(self, network: Network) -> None:
        self._network = network
        examples, words, ranking = map(network.load().bundle.extra, (EXAMPLES, WORDS, RANKING))
        self.examples = Examples.read(examples) if examples else None
        self.associations = Associations.read(words) if words else None
        self.ranking = Ranking.read(ranking) if ranking else USUAL

    def candidates(self, request: Request, cancelled: CancelCheck) -> list[Candidate]:
        request = respelt(request, self._network.load().knows)
        proposals = propose(request, self._network, self.examples, cancelled)
        if proposals.refusal > _MOST_REFUSAL:
            return []
        offers = list(islice(_vetted(proposals, request), _MOST_VETTED))
        evidence = evidence_for(offers, proposals, request, self.associations)
        return [Candidate(vetted, each) for (vetted, _), each in zip(offers, evidence, strict=True)]


def _vetted(proposals: Proposals, request: Request) -> Iterator[tuple[Vetted, Proposal]]:
    seen: set[str] = set()
    least = -math.inf
    for proposal in proposals.found:
        if proposal.promise < least:
            return
        filled = fill(proposal.output, request)
        if filled and filled.code not in seen:
            seen.add(filled.code)
            with suppress(Rejected):
                vetted = vet_or_complete(filled, request)
                is_new = vetted.code == filled.code or vetted.code not in seen
                seen.add(vetted.code)
                # The gist lacks the negation, so the network's certainty says nothing about it.
                is_sure = proposal.as_worded > _SURE
                if is_new and (is_sure or not vetted.doubts):
                    least = max(least, proposal.promise - _FARTHEST)
                    yield vetted, proposal
