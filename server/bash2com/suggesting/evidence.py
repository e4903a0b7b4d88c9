"""What a suggestion's confidence rests on: the network, known examples, and our own reading."""

import math
from collections.abc import Sequence
from typing import TypeAlias

from bash2com.suggesting.associations import Associations, facts_of
from bash2com.suggesting.operands import PLACEHOLDER
from bash2com.suggesting.proposals import Proposal, Proposals
from bash2com.suggesting.request import Request
from bash2com.suggesting.vetting import Vetted

# By name, so that a bundle's weights outlive a change to the set.
Evidence: TypeAlias = dict[str, float]

_USUAL_WORDS = 10
_MOST_UNCOVERED = 4


def evidence_for(
    offers: Sequence[tuple[Vetted, Proposal]],
    proposals: Proposals,
    request: Request,
    associations: Associations | None,
) -> list[Evidence]:
    found = []
    for vetted, proposal in offers:
        evidence = _of_network(proposal, proposals, request) | _of_reading(vetted, request)
        rivals = [math.exp(other.house) for _, other in offers]
        evidence["share"] = math.exp(proposal.house) / sum(rivals)
        if associations:
            fit = associations.fit(request, vetted.used, facts_of(vetted.steps, request))
            evidence |= fit._asdict()
        found.append(evidence)
    return found


def _of_network(proposal: Proposal, proposals: Proposals, request: Request) -> Evidence:
    tokens, length = proposal.output.split(), math.log(len(request.pieces) / _USUAL_WORDS)
    likeness = [(p, _overlap(tokens, p.output.split())) for p in proposals.found]
    neighbours = proposals.neighbours
    nearest = max(neighbours.values(), default=0)
    kin = [cosine for known, cosine in neighbours.items() if known.split()[0] == tokens[0]]
    return {
        "constant": 1,
        "house": proposal.house,
        "corpus": proposal.corpus,
        "chance": math.exp(proposal.house),
        "length": length,
        # The corpus has most of the long requests.
        "corpus_by_length": length * (proposal.corpus - proposal.house),
        "tokens": math.log(len(tokens)),
        "refusal": proposals.refusal,
        "house_support": sum(math.exp(other.house) * overlap for other, overlap in likeness),
        "corpus_support": sum(math.exp(other.corpus) * overlap for other, overlap in likeness),
        "cosine": proposal.cosine,
        "nearest": nearest,
        "behind_nearest": nearest - (proposal.cosine or min(neighbours.values(), default=0)),
        "program_cosine": max(kin, default=min(neighbours.values(), default=0)),
    }


def _overlap(ours: Sequence[str], theirs: Sequence[str]) -> float:
    return len({*ours} & {*theirs}) / len({*ours, *theirs}) if ours[:1] == theirs[:1] else 0


def _of_reading(vetted: Vetted, request: Request) -> Evidence:
    match = vetted.match
    unused = (each for slot, each in request.slots.items() if slot not in vetted.used)
    return {
        "coverage": match.coverage,
        "uncovered": min(len(match.uncovered), _MOST_UNCOVERED),
        "missed": len(match.missed),
        "added": len(match.added),
        "unused_words": sum(each.text.lower() in match.uncovered for each in unused),
        "words_as_operands": sum(request.slots[slot].kind == "word" for slot in vetted.used),
        "placeholders": len(set(PLACEHOLDER.findall(vetted.code))),
        "unread": not vetted.reading.known,
        "waits_for_input": _waits_for_input(vetted),
        "changes": bool(vetted.changes),
    } | dict.fromkeys(vetted.doubts, 1)


def _waits_for_input(vetted: Vetted) -> bool:
    first = next((step for step in vetted.steps if step.words), None)
    if first is None or first.call is None or first.piped:
        return False
    given = any(each.name == "input" or each.option[:1] == "<" for each in first.arguments)
    return "input" in first.call.entry.operands and not given
