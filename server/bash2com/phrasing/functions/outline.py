"""Sums up a function that is too long to retell, by the main things on its main path.

It leaves out branches that end in a failure, and loggers, locks and temporary files unless there is
nothing else. A deletion by one of its own commands stays, unless the target is temporary.
"""

from collections.abc import Sequence
from typing import NamedTuple

from bash2com.flow.calls import Definition
from bash2com.flow.functions import deeds, interface, printing
from bash2com.flow.functions.main_path import Given, always_exits
from bash2com.flow.functions.steps import once
from bash2com.phrasing.functions import effects, names, results, traits
from bash2com.phrasing.functions.body import Body, Point
from bash2com.phrasing.functions.brevity import length
from bash2com.text.features import Feature, has
from bash2com.text.identifiers import words_of
from bash2com.text.wording import Wording, listed, quotes, separated, shorter

_MOST_POINTS = 3
_LEAST_RANK_OF_AN_EXTRA = 5


class Outline(NamedTuple):
    wording: Wording
    hedged: bool  # It starts with "may".


@once
def outline(definition: Definition, given: Given, room: int) -> Outline | None:
    """None if nothing is known that is worth saying."""
    body = Body(definition, given)
    lent = names.lent(definition.name, definition.outer.module.script.function_names)
    offered = [
        *traits.usage(body),
        *traits.arguments(body),
        *traits.wrapping(body),
        *results.printed(body, lent),
        *effects.points(body),
        *traits.questions(body),
        *traits.calls(body),
        *traits.programs(body),
        *results.globals_set(body, lent),
        *traits.checks(body),
        *traits.in_the_shell(body),
        *traits.messages(body),
    ]
    is_busy = any("program" in point.kinds or point.rank > 9 for point in offered)
    is_a_deed = lent is not None and lent.needs.isdisjoint(("value", "prints", "sets", "status"))
    if is_busy and (is_a_deed or not printing.is_captured(definition)):
        # What it prints is no result.
        offered = [p for p in offered if p.whole or "value" not in p.kinds]
    facts = {kind for point in offered for kind in point.kinds}
    facts |= {deed.effect.kind for deed in deeds.changes(definition, given)}
    lent = lent if lent and not lent.needs.isdisjoint(facts) else None
    offered = [point._replace(rank=_rank(point, definition, lent)) for point in offered]
    offered.sort(key=lambda point: -point.rank)
    head = lent.wording if lent and offered and _adds(lent, definition.name, offered[0]) else None
    kept = sorted(_chosen(offered, room - length(head or ())), key=lambda point: point.order)
    last = _ending(definition)
    if not kept:
        return Outline(last, False) if last else None
    sure = [point.wording for point in kept if point.sure]
    unsure = [point.wording for point in kept if not point.sure]
    parts = [*([_joined(sure)] if sure else ()), *([("may ", _joined(unsure))] if unsure else ())]
    # One step would pass for the purpose, where the others cannot be seen.
    is_idle = all(not p.kinds.isdisjoint(("tests", "message")) for p in kept)
    hides = any(p not in kept and (is_idle or "program" in p.kinds) for p in offered)
    if all("delete" in point.kinds for point in kept):  # It may only make room.
        hides |= any(p not in kept and p.kinds & {"write", "configure", "install"} for p in offered)
    hides &= not has(parts[-1], Feature.MORE) and not any(p.whole and p.rank > 8 for p in kept)
    parts[-1] = (parts[-1], ", and more" * (hides and not head))
    told = (separated(parts, "; "), ("; then " if unsure else ", then ", last) if last else ())
    whole = (head, ": ", told) if head else told
    is_hedged = not head and not sure
    # The words of its name are never all that is said: a reader sees that name.
    main = max(kept, key=lambda point: (not point.stays, point.rank))
    ways = [_briefly(main, kept, is_hedged, hides)] if main.sure or is_hedged else []
    return Outline(shorter(whole, *ways), is_hedged)


def _briefly(
    first: Point, kept: Sequence[Point], is_hedged: bool, hides: bool
) -> tuple[Wording, float]:
    """A way to say less, which starts as the whole does and keeps every deletion."""
    staying = [point for point in kept if point.stays and point is not first]
    told = [point.wording for point in kept if point is first or (point.stays and point.sure)]
    unsure = [("; may ", point.wording) for point in staying if not point.sure]
    is_partial = hides or len(kept) > len(staying) + 1
    more = ["more"] if is_partial and not has(told[-1], Feature.MORE) else []
    loss = max(0.7 * (len(kept) - 1), 0.6)
    return ("may " * is_hedged, listed([*told, *more]), *unsure), loss


def _adds(lent: names.Lent, name: str, main: Point) -> bool:
    """A verb and one word, as in `restore_selinux`, add nothing to a point with that verb."""
    return not main.whole and not (lent.verb in main.kinds and len(words_of(name)) == 2)


def _rank(point: Point, definition: Definition, lent: names.Lent | None) -> int:
    """What the name speaks of comes first."""
    own = {word for word in words_of(definition.name) if len(word) > 2}
    shares = any(own.intersection(words_of(quote.text)) for quote in quotes(point.wording))
    bears_out = lent is not None and not lent.needs.isdisjoint(point.kinds - {"program"})
    return point.rank + (point.rank > 1) * (shares + 2 * bears_out)


def _chosen(offered: Sequence[Point], room: int) -> list[Point]:
    # Where all else is minor, a deletion is the point, though its target sounds temporary.
    is_minor = bool(offered) and offered[0].rank < _LEAST_RANK_OF_AN_EXTRA
    offered = [p._replace(stays=True) if is_minor and "delete" in p.kinds else p for p in offered]
    kept = [point for point in offered if point is offered[0] or point.stays]
    room -= sum(length(point.wording) + 1 for point in kept)
    for point in offered[1:]:
        least = _LEAST_RANK_OF_AN_EXTRA - (offered[0].rank <= _LEAST_RANK_OF_AN_EXTRA)
        matters = point.rank >= max(offered[0].rank - 2, least)
        fits = length(point.wording) < room and len(kept) < _MOST_POINTS
        if matters and fits and not _repeats(point, kept):
            kept.append(point)
            room -= length(point.wording) + 1
    return kept


def _repeats(point: Point, kept: Sequence[Point]) -> bool:
    """Whether it is only about things that have been named."""
    named = {quote.text for each in kept for quote in quotes(each.wording)}
    own = {quote.text for quote in quotes(point.wording)}
    return own <= named if own else any(point.wording == each.wording for each in kept)


def _ending(definition: Definition) -> str:
    if not always_exits(definition):
        return ""
    status = " ".join(interface.statuses(definition).exited)
    return "exit" + f" with status {status}" * status.isdigit()


def _joined(items: Sequence[Wording]) -> Wording:
    if len(items) > 1 and any(has(item, Feature.AND, Feature.OR, Feature.COMMA) for item in items):
        return (separated(items[:-1], ", "), ", and ", items[-1])
    return listed(items)
