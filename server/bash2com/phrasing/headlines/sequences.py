"""Several statements in one headline: the main ones, and all that delete."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

from bash2com.phrasing.headlines import assignments
from bash2com.phrasing.headlines.abridging import abridged
from bash2com.phrasing.headlines.gists import Gist, Role, broken, deleting, unbroken
from bash2com.text.features import Feature, has
from bash2com.text.forks import Grammar, Way, fork, optional, paths
from bash2com.text.wording import Leaf, Quote, listed

_MOST_TRIED = 3
_MOST_DELETIONS = 2
_MINOR = 2  # A step of this rank, such as `mkdir`, is left out without a word.
_MOST_FOR_STEPS_LEFT_OUT = 2.6
_PER_RANK = 0.22


def joined(parts: Sequence[Grammar], link: str = "and") -> Grammar:
    *rest, last = parts
    if not rest:
        return last
    listing = (tuple((unbroken(part), ", ") for part in rest[:-1]), unbroken(rest[-1]))
    apart: Grammar = (broken(rest[0]), *((f"; {link} ", part) for part in parts[1:]))
    ways: list[Way] = [((listing, f" {link} ", unbroken(last)), 0), (apart, 0.6)]
    ways.append(((listing, f" {link} ", broken(last)), 0.6))
    return fork(*ways, *(_with_one_verb(rest[0], last, link) if len(rest) == 1 else ()))


def _with_one_verb(first: Grammar, second: Grammar, link: str) -> Iterator[Way]:
    """ "Delete `a` and `b`"."""
    for one, other in product(unbroken(first).paths[:3], unbroken(second).paths[:3]):
        verbs = one.leaves[:1]
        if verbs == other.leaves[:1] and len(one.leaves) == len(other.leaves) == 2:
            yield (one.leaves, f" {link} ", other.leaves[1]), one.loss + other.loss


def and_more(grammar: Grammar) -> Grammar:
    """Its paths, each ending with a word that something is left out."""

    def ending(leaves: tuple[Leaf, ...]) -> str:
        if has(leaves[-2:], Feature.MORE):
            return ""
        return ", among other things" if has(leaves, Feature.COMMA, Feature.AND) else " and more"

    return fork(*(((path.leaves, ending(path.leaves)), path.loss) for path in paths(grammar)))


def distinct(gists: Sequence[Gist]) -> list[Gist]:
    found: dict[object, Gist] = {}
    for gist in gists:
        key = tuple(path.leaves for path in paths(gist.loose)[:1])
        earlier = found.get(key, gist)
        found[key] = gist if gist.core is None else earlier
    return list(found.values())


def sequence(gists: Sequence[Gist]) -> Gist:
    if len(gists) == 1:
        return gists[0]
    end = next((i for i, gist in enumerate(gists) if gist.role == "leave"), len(gists))
    leave = gists[end] if end < len(gists) else None
    steps, may_be_passed = [], False
    for gist in gists[:end]:
        is_unsure = may_be_passed and gist.core is None and gist.role != "talk"
        words = ("may ", gist.words) if is_unsure else gist.words
        steps.append(gist._replace(words=words, core=gist.loose) if may_be_passed else gist)
        may_be_passed |= gist.role == "skip"
    work = [gist for gist in steps if gist.role == "work" or gist.deletes]
    if work:
        return _ended(_main(steps, work), leave, may_be_passed)
    if leave and not may_be_passed:
        notes = [gist for gist in steps if gist.role == "note" and gist.variable]
        return _ended(_notes(notes), leave, False) if notes and not leave.fails else leave
    notes = [gist for gist in steps if gist.role == "note" and gist.variable]
    talk = [gist for gist in steps if gist.role == "talk"]
    checks = [gist for gist in steps if gist.role in ("check", "skip")]
    if notes:
        found = _notes(notes)
        return (
            found._replace(words=and_more(found.words)) if checks and not may_be_passed else found
        )
    if talk and may_be_passed:
        return _minor(talk, len(steps))
    for roles in (("check", "skip"), ("move",), ("note",), ("talk",)):
        if same := [gist for gist in steps if gist.role in roles]:
            return _notes(same) if roles == ("note",) else _minor(same, len(steps))
    return gists[0]


def _ended(gist: Gist, leave: Gist | None, may_be_passed: bool) -> Gist:
    if leave is None or (may_be_passed and not leave.deletes):
        return gist
    ending: Grammar = ("; may " if may_be_passed else ", then ", leave.words)
    core = gist.core and (gist.core, ending if leave.deletes else ())
    words = (gist.words, ending if leave.deletes or leave.fails else optional(ending, 1.8))
    return gist._replace(words=words, core=core, deletes=gist.deletes + leave.deletes)


def _minor(found: Sequence[Gist], among: int) -> Gist:
    first = found[0]
    if len(found) == 1:
        return first._replace(words=fork((first.words, 0.4 * (among > 1))))
    if first.role == "talk":
        is_sure = any(gist.core is None for gist in found)
        told = [gist for gist in found if gist.rank] or found
        shown = [gist for gist in told if gist.core is None or not is_sure][:_MOST_TRIED]
        ways = [
            (gist.loose, 0.6 + 0.3 * index - 0.5 * gist.rank) for index, gist in enumerate(shown)
        ]
        is_guess = all(gist.guessed for gist in found)
        words = fork(*ways, *([] if is_guess else [("print messages", 2.2)]))
        said = Gist(words, "talk", 1, guessed=is_guess)
        return said if is_sure else said._replace(words=("may ", words), core=words)
    if first.role == "move":
        return first
    role: Role = "skip" if any(gist.role == "skip" for gist in found) else "check"
    words = fork(((first.words, ", among other checks"), 0.8), (f"make {len(found)} checks", 3.2))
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
    return Gist(
        words if sure else ("may ", words), "note", 2, (), None if sure else words, variable
    )


def _main(steps: Sequence[Gist], work: Sequence[Gist]) -> Gist:
    """One step would pass for the whole, so a headline says when it leaves others out."""
    deletions = tuple(effect for gist in work for effect in gist.deletes)
    order = {id(gist): index for index, gist in enumerate(steps)}
    last, work = order[id(work[-1])], distinct(work)
    destructive = [gist for gist in work if gist.deletes]
    others = sorted((gist for gist in work if not gist.deletes), key=lambda gist: -gist.rank)
    # Where the later commands run is part of what they do.
    moves = [gist for gist in steps[:last] if gist.role == "move"]
    keeps: list[tuple[list[Gist], Grammar, float]] = []
    if len(destructive) <= _MOST_DELETIONS:
        keeps.append(([*(moves if destructive or len(work) == 1 else ()), *destructive], (), 0))
    if destructive and others:
        keeps.append(([], ("; may ", deleting(deletions)), 0.9 * min(len(destructive), 2)))
    elif destructive[1:]:
        many = Gist(deleting(deletions), deletes=deletions)
        is_sure = any(gist.core is None and gist.deletes[0].certain for gist in destructive)
        keeps.append(([many if is_sure else many._replace(core=many.words)], (), 2.2))
    top = max(gist.rank for gist in work)
    sure: list[Way] = []
    doubtful: list[Way] = []
    loose: list[Way] = []
    for (kept, ending, loss), chosen in product(keeps, _selections(others)):
        told = sorted((*kept, *chosen), key=lambda gist: order.get(id(gist), len(steps)))
        left = [gist for gist in others if all(gist is not each for each in chosen)]
        loss += min(sum(_PER_RANK * gist.rank for gist in left), _MOST_FOR_STEPS_LEFT_OUT)
        is_partial = any(gist.rank > _MINOR or gist.rank >= top for gist in left)
        ended = and_more if is_partial else lambda grammar: grammar
        loose.append(((ended(joined([gist.loose for gist in told])), ending), loss))
        certain = [gist.words for gist in told if gist.core is None]
        possible = [gist.loose for gist in told if gist.core is not None]
        if any(gist.core is None and gist.role != "move" for gist in told):
            whole = (joined(certain), ("; may ", joined(possible)) if possible else ())
            sure.append(((ended(whole), ending), loss))
        elif len(told) == 1 and not is_partial and not ending:
            doubtful.append((told[0].words, loss))
    if sure:
        return Gist(fork(*sure), "work", top, deletions)
    core = fork(*loose)
    return Gist(fork(*doubtful, (("may ", core), 1.0)), "work", top, deletions, core)


def _selections(ranked: Sequence[Gist]) -> Iterator[Sequence[Gist]]:
    """Each has a step of about the highest rank."""
    yield from [] if ranked else [()]
    tried = ranked[:_MOST_TRIED]
    for count in range(1, len(tried) + (len(tried) == len(ranked))):
        yield from (
            some for some in combinations(tried, count) if some[0].rank >= ranked[0].rank - 1
        )
