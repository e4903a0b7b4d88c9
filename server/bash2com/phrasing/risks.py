"""Puts risks into words. Those that differ only in their targets share a sentence."""

from collections.abc import Sequence
from typing import NamedTuple

from bash2com.flow.risks import Risk
from bash2com.phrasing import targets
from bash2com.semantics import terms
from bash2com.semantics.facts import Effect, Place, Spot
from bash2com.text.wording import Quote, Wording, phrase

_MOST_RISKS = 6
DOUBTS = {
    "option": ", unless an unknown option changes that",
    "wrapper": ", if the unknown program runs its arguments",
    "value": ", depending on what a variable holds",
    "dry run": ", as a dry run",
}
TIMES = {
    "trap": ", when the trap fires",
    "job": ", when the job runs",
    "call": ", when the function is called",
}


class _Kind(NamedTuple):
    words: str
    place: Place | None
    doubt: str
    later: str
    inside: str  # The function or file that does it, if the statement does not do so itself.
    certain: bool


def worded(risks: Sequence[Risk], here: Sequence[Spot]) -> tuple[Wording, ...]:
    """The risks of a statement, whose own commands stand at some spots."""
    groups: dict[_Kind, list[Risk]] = {}
    own = set(here)
    for risk in risks:
        effect = risk.effect
        inside = "" if effect.spot in own else _doer(effect)
        certain = effect.certain or not inside or bool(effect.later or effect.doubt)
        kind = _Kind(risk.words, effect.place, effect.doubt, effect.later, inside, certain)
        groups.setdefault(kind, []).append(risk)
    sentences = {phrase(each): each for each in map(_sentence, groups, groups.values())}
    found = list(sentences.values())
    if len(found) > _MOST_RISKS:
        found[_MOST_RISKS - 1 :] = [f"has {len(found) - _MOST_RISKS + 1} lesser risks too"]
    return tuple(found)


def _doer(effect: Effect) -> str:
    spot = effect.spot
    return spot.function or spot.path.rpartition("/")[2] if spot else ""


def _sentence(kind: _Kind, risks: list[Risk]) -> Wording:
    subjects = [risk for risk in risks if risk.subject is not None]
    named = [_subject(risk, subjects, bool(kind.inside)) for risk in subjects]
    path = "through" if kind.certain else "on some paths through"
    return (
        targets.filled(kind.words, named),
        targets.where(kind.place),
        (f", {path} ", Quote(kind.inside)) if kind.inside else (),
        TIMES.get(kind.later, ""),
        DOUBTS.get(kind.doubt, ""),
    )


def _subject(risk: Risk, group: list[Risk], in_callee: bool) -> Wording:
    """A target as the statement writes it, with its value where that is known."""
    effect, subject = risk.effect, risk.subject
    assert subject is not None
    value = targets.named(subject)
    if in_callee or not effect.written or subject != effect.target:
        return value
    written = targets.as_written(effect.written)
    values = {r.subject for r in group[:20] if r.effect.written == effect.written}
    tells = "$" in effect.written and terms.literal(subject) is not None and len(values) == 1
    if not tells or phrase(written) == phrase(value):
        return written
    return (written, " (" if effect.certain else " (possibly ", value, ")")
