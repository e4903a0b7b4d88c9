"""Several statements in one headline: the main ones, and all that delete."""

from collections.abc import Sequence
from itertools import combinations

from bash2com.phrasing.headlines import assignments
from bash2com.phrasing.headlines.abridging import abridged
from bash2com.phrasing.headlines.gists import Gist
from bash2com.text.forks import Grammar, Way, fork, optional, paths
from bash2com.text.wording import Quote, listed

_MOST_TRIED = 3
_MOST_DELETIONS = 2
_PER_STEP_LEFT_OUT = 1.1
_MOST_FOR_STEPS_LEFT_OUT = 2.6
_PER_RANK = 0.35


def joined(parts: Sequence[Grammar], link: str = " and ") -> Grammar:
    *rest, last = parts
    return (tuple((part, ", ") for part in rest[:-1]), rest[-1], link, last) if rest else last


def distinct(gists: Sequence[Gist]) -> list[Gist]:
    return list({paths(gist.loose)[0].leaves: gist for gist in gists}.values())


def sequence(gists: Sequence[Gist]) -> Gist:
    if len(gists) == 1:
        return gists[0]
    end = next((i for i, gist in enumerate(gists) if gist.role == "leave"), len(gists))
    leave = gists[end] if end < len(gists) else None
    steps, may_be_passed = [], False
    for gist in gists[:end]:
        steps.append(gist._replace(core=gist.loose) if may_be_passed else gist)
        may_be_passed |= gist.role == "skip"
    work = [gist for gist in steps if gist.role == "work" or gist.deletes]
    if work:
        return _ended(_main(steps, work), leave, may_be_passed)
    if leave and not may_be_passed:
        notes = [gist for gist in steps if gist.role == "note" and gist.variable]
        return _ended(_notes(notes), leave, False) if notes and not leave.fails else leave
    for roles in (("check", "skip"), ("note",), ("move",), ("talk",)):
        if found := [gist for gist in steps if gist.role in roles]:
            return _notes(found) if roles == ("note",) else _minor(found, len(steps))
    return gists[0]


def _ended(gist: Gist, leave: Gist | None, may_be_passed: bool) -> Gist:
    if leave is None or may_be_passed:
        return gist._replace(deletes=gist.deletes or bool(leave and leave.deletes))
    ending: Grammar = (", then ", leave.words)
    ending = ending if leave.deletes else optional(ending, 2.0)
    core = None if gist.core is None else (gist.core, ending if leave.deletes else ())
    return gist._replace(words=(gist.words, ending), core=core, deletes=gist.deletes or leave.deletes)


def _minor(found: Sequence[Gist], among: int) -> Gist:
    first = found[0]
    if len(found) == 1:
        return first._replace(words=fork((first.words, 0.4 * (among > 1))))
    if first.role == "talk":
        is_sure = any(gist.core is None for gist in found)
        words = fork(("print messages", 2.2), (first.loose, 0.6))
        return Gist(words, "talk", 1) if is_sure else Gist(("may ", words), "talk", 1, core=words)
    if first.role == "move":
        return first
    role = "skip" if any(gist.role == "skip" for gist in found) else "check"
    words = fork((first.words, 1.5), (f"make {len(found)} checks", 3.2))
    return Gist(words, role, 2, core=first.loose)


def _notes(found: Sequence[Gist]) -> Gist:
    setting = [gist for gist in found if gist.variable] or found
    names = list(dict.fromkeys(gist.variable for gist in setting))
    if len(setting) == 1 or not names[0]:
        return setting[0]
    sure = list(dict.fromkeys(gist.variable for gist in setting if gist.core is None))
    shown = sure or names
    what = assignments.target(shown[0]) if len(shown) == 1 else abridged(listed(map(Quote, shown)))
    words = fork((("set ", what), 1.2))
    variable = names[0] if len(names) == 1 else ""
    return Gist(words if sure else ("may ", words), "note", 2, False, None if sure else words, variable)


def _main(steps: Sequence[Gist], work: Sequence[Gist]) -> Gist:
    work = distinct(work)
    deleting = [gist for gist in work if gist.deletes]
    # Where the later commands run is part of what they do.
    moves = [gist for gist in steps[: steps.index(work[-1])] if gist.role == "move"][-1:]
    is_placed = bool(deleting) or len(work) == 1
    kept = [*(moves if is_placed else ()), *deleting]
    if len(deleting) > _MOST_DELETIONS:
        is_sure = any(gist.core is None for gist in deleting)
        many = Gist("delete several things", deletes=True, core=None if is_sure else "delete things")
        kept, steps = [many], [*steps, many]
    others = sorted((gist for gist in work if not gist.deletes), key=lambda gist: -gist.rank)
    top = max(gist.rank for gist in work)
    sure: list[Way] = []
    loose: list[Way] = []
    for count in range(0 if deleting else 1, _MOST_TRIED + 1):
        for chosen in combinations(others[: _MOST_TRIED if count < 3 else 3], count):
            if count > 2 and len(others) > count:
                continue
            told = [gist for gist in steps if any(gist is each for each in (*kept, *chosen))]
            loss = min((len(others) - count) * _PER_STEP_LEFT_OUT, _MOST_FOR_STEPS_LEFT_OUT)
            loss += _PER_RANK * (top - max(gist.rank for gist in told))
            loose.append((joined([gist.loose for gist in told]), loss))
            if any(gist.core is None and gist.role != "move" for gist in told):
                sure.append((_with_doubts(told), loss))
            elif len(told) == 1:
                sure.append((fork((told[0].words, 0), (("may ", told[0].loose), 1.0)), loss))
    is_certain = any(gist.core is None for gist in work)
    if is_certain:
        certain = [way for way in sure if not _is_hedged(way[0])]
        return Gist(fork(*(certain or sure)), "work", top, bool(deleting))
    core = fork(*loose)
    return Gist(fork(*sure, (("may ", core), 1.0)), "work", top, bool(deleting), core)


def _is_hedged(grammar: Grammar) -> bool:
    return not isinstance(grammar, tuple)


def _with_doubts(told: Sequence[Gist]) -> Grammar:
    certain = [gist.words for gist in told if gist.core is None]
    possible = [gist.loose for gist in told if gist.core is not None]
    return (joined(certain), ("; may ", joined(possible)) if possible else ())
