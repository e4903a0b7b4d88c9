"""Sums up a function that is too long to retell, by the facts about it that matter most."""

from collections.abc import Sequence
from typing import NamedTuple

from bash2com.flow.calls import Definition
from bash2com.flow.functions.steps import once
from bash2com.phrasing.functions import names
from bash2com.phrasing.functions.brevity import MOST_WORDS, length
from bash2com.phrasing.functions.effects import Point
from bash2com.phrasing.functions.traits import Traits
from bash2com.shell import tree
from bash2com.text.features import Feature, has
from bash2com.text.wording import Wording, listed, separated

_MOST_POINTS = 4


class Outline(NamedTuple):
    wording: Wording
    hedged: bool  # It starts with "may".


@once
def outline(definition: Definition, arm: tree.Arm | None, room: int = MOST_WORDS) -> Outline | None:
    """None if nothing is known that is worth saying."""
    facts = Traits(definition, arm)
    neighbours = definition.outer.module.script.function_names
    head = None if arm else names.lent(definition.name, facts.kinds(), neighbours)
    ending = facts.ending()
    last = ending.wording if ending and ending.sure else None
    offered = [*facts.points(), *([ending] if ending and not last else ())]
    kept = _chosen(offered, room - length((head or (), last or ())))
    if not kept and not last:
        return None
    kept.sort(key=lambda point: point.trails)
    sure = [point.wording for point in kept if point.sure]
    unsure = [point.wording for point in kept if not point.sure]
    told = [*([_joined(sure)] if sure else ()), *([("may ", _joined(unsure))] if unsure else ())]
    body = separated(told, "; ")
    if last:
        body = (body, "; then " if unsure else ", then ", last) if kept else last
    return Outline((head, ": ", body) if head else body, not head and bool(unsure) and not sure)


def _chosen(offered: Sequence[Point], room: int) -> list[Point]:
    kept: list[Point] = []
    for index, point in enumerate(offered):
        owed = 3 * any(each.brief for each in offered[index + 1 :])
        fits = length(point.wording) < room - owed and len(kept) < _MOST_POINTS
        if not fits and kept and point.brief:
            point = point._replace(wording=point.brief)
        if (fits or point.brief or not kept) and not _is_told(point, kept):
            kept.append(point)
            room -= length(point.wording) + 1
    return kept


def _is_told(point: Point, kept: Sequence[Point]) -> bool:
    vague = point.brief is not None and (point.deep or point.wording == point.brief)
    return any(
        each.wording == point.wording or (vague and each.wording == point.brief) for each in kept
    )


def _joined(items: Sequence[Wording]) -> Wording:
    if len(items) > 1 and any(has(item, Feature.AND, Feature.OR) for item in items):
        return (separated(items[:-1], ", "), ", and ", items[-1])
    return listed(items)
