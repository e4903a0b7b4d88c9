"""What a suggestion's confidence rests on: the network, known examples, and our own reading."""

import math
from collections.abc import Sequence
from typing import TypeAlias

from bash2com.glossary import entries
from bash2com.suggesting.associations import Associations, facts_of
from bash2com.suggesting.clauses import gist
from bash2com.suggesting.operands import PLACEHOLDER
from bash2com.suggesting.proposals import Proposal, Proposals
from bash2com.suggesting.request import Request
from bash2com.suggesting.vetting import Vetted
from bash2com.suggesting.words import word_list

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
    order = gist(request) or request
    for vetted, proposal in offers:
        evidence = _of_network(proposal, proposals, request) | _of_reading(vetted, request, order)
        rivals = [math.exp(other.house) for _, other in offers]
        evidence["share"] = math.exp(proposal.house) / sum(rivals)
        evidence |= _of_rivals(vetted, proposal, offers)
        if associations:
            fit = associations.fit(order, vetted.used, facts_of(vetted.steps, request))
            evidence |= fit._asdict()
        found.append(evidence)
    return found


def _of_network(proposal: Proposal, proposals: Proposals, request: Request) -> Evidence:
    tokens, length = proposal.tokens, math.log(len(request.pieces) / _USUAL_WORDS)
    likeness = [(p, _overlap(tokens, p.tokens)) for p in proposals.found]
    neighbours = proposals.neighbours
    nearest = max(neighbours.values(), default=0)
    kin = [cosine for known, cosine in neighbours.items() if known.split()[0] == tokens[0]]
    return {
        "constant": 1,
        "house": proposal.house,
        "as_worded": proposal.as_worded,
        "corpus": proposal.corpus,
        "corpus_chance": math.exp(proposal.corpus),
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


def _of_rivals(
    vetted: Vetted, proposal: Proposal, offers: Sequence[tuple[Vetted, Proposal]]
) -> Evidence:
    """Commands that read alike are one answer, among which the network divides its belief."""
    ours, senses = vetted.match.sense, (other.match.sense for other, _ in offers)
    likeness = [len(ours & theirs) / len(ours | theirs) for theirs in senses]
    evidence = {}
    for style in ("house", "corpus"):
        chances = [math.exp(getattr(other, style)) for _, other in offers]
        alike = sum(chance * like**4 for chance, like in zip(chances, likeness, strict=True))
        evidence[f"{style}_alike"] = math.log(alike)
        evidence[f"{style}_agreement"] = alike / sum(chances)
    return evidence | {
        "behind_in_coverage": max(o.match.coverage for o, _ in offers) - vetted.match.coverage,
        "behind_in_claims": len(vetted.match.missed) - min(len(o.match.missed) for o, _ in offers),
        "behind_in_house": max(other.house for _, other in offers) - proposal.house,
    }


def _overlap(ours: Sequence[str], theirs: Sequence[str]) -> float:
    return len({*ours} & {*theirs}) / len({*ours, *theirs}) if ours[:1] == theirs[:1] else 0


def _of_reading(vetted: Vetted, request: Request, order: Request) -> Evidence:
    match = vetted.match
    unused = (each for slot, each in request.slots.items() if slot not in vetted.used)
    ordered = order.prose().split()
    programs = {step.program for step in vetted.steps}
    named = ({word for word, _ in order.pieces} & entries.names()) - word_list("ordinary")
    unheeded = [each for each in unused if each.text.lower() in match.uncovered]
    blanks = len(set(PLACEHOLDER.findall(vetted.code)))
    return {
        "uncovered_in_order": min(sum(w in ordered for w in match.uncovered), _MOST_UNCOVERED),
        "all_covered": not match.uncovered and not match.missed,
        "named_program": not named.isdisjoint(programs),
        "unused_program": any(word not in vetted.code for word in named),
        "blank_for_a_word": bool(blanks and unheeded),
        "speaks_of_a_limit": match.speaks_of_a_limit,
        "ignores_a_limit": match.ignores_a_limit,
        "has_a_gist": order is not request,
        "searches": any(step.search for step in vetted.steps),
        "steps": math.log(len(vetted.steps) or 1),
        "coverage": match.coverage,
        "uncovered": min(len(match.uncovered), _MOST_UNCOVERED),
        "missed": len(match.missed),
        "added": len(match.added),
        "unused_words": len(unheeded),
        "unused_proper_noun": any(each.before and each.text.istitle() for each in unheeded),
        "words_as_operands": sum(request.slots[slot].kind == "word" for slot in vetted.used),
        "placeholders": blanks,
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
