"""The headlines of `if` and `case`."""

from collections.abc import Sequence

from bash2com.phrasing import compounds, expansions, subjects
from bash2com.phrasing.context import Context
from bash2com.phrasing.headlines import (
    assignments,
    conditions,
    gists,
    guards,
    sequences,
)
from bash2com.phrasing.headlines.abridging import abridged
from bash2com.phrasing.headlines.conditions import Condition
from bash2com.phrasing.headlines.gists import Gist, Read, Role, alone
from bash2com.shell import tree, walk
from bash2com.text.forks import Grammar, Way, fork, optional


def of_if(context: Context, node: tree.If, read: Read) -> Gist | None:
    asked = node.branches[0].condition
    found = [read(branch.body) for branch in node.branches]
    if any(conditions.acts(context, branch.condition) for branch in node.branches[1:]):
        return None
    if conditions.acts(context, asked):
        first = asked[0].pipelines[0]
        if len(asked) > 1 or asked[0].operators or len(found) > 2:
            return None
        is_inverted = sum(word.text == "!" for word in first.prefixes) % 2
        outcomes = ("failure", "success") if is_inverted else ("success", "failure")
        done: Gist | None = read((alone(first._replace(prefixes=())),))
        told = sorted(zip(found, outcomes, strict=False), key=lambda pair: -_weight(pair[0]))
        if told[1:] and (told[1][0].deletes or told[1][0].role == "work"):
            return None
        return guards.on_outcome(done, *told[0])
    when = conditions.condition(context, asked)
    if len(found) == 1:
        return guards.guarded(found[0], when)
    is_total = not node.branches[-1].condition
    stages = [stage for branch in node.branches for stage in walk.stages(branch.condition)]
    either = _either(found, conditions.basis(context, stages), is_total)
    if len(found) > 2 or not is_total:
        return either
    ways: list[Way] = [(either.words, 0)]
    for own, other, test in ((found[0], found[1], when), (found[1], found[0], when.negated())):
        if not other.deletes and other.role not in ("work", "note", "move"):
            loss = 0.6 + 2.2 * (_weight(other) >= _weight(own))
            ways.append((guards.guarded(own, test).words, loss))
    if found[0].core is None and found[1].core is None:
        taken = (gists.unbroken(found[0].words), " if ", fork(*when.holds))
        ways.append(((taken, ", else ", found[1].words), 0))
    return either._replace(words=fork(*ways))


def _weight(gist: Gist) -> int:
    return 20 * bool(gist.deletes) + 10 * (gist.role == "work") + gist.rank


def _either(found: Sequence[Gist], basis: Grammar | None, is_total: bool) -> Gist:
    """Branches of which one is taken."""
    ranked = sorted(sequences.distinct(found), key=lambda gist: -_weight(gist))
    top = ranked[0]
    variables = {gist.variable for gist in found if gist.role not in ("leave", "talk")}
    deletions = tuple(effect for gist in found for effect in gist.deletes)
    role: Role = top.role if top.role != "leave" else "check"
    if role != "work" and any(
        g.role == "skip" or (g.role == "leave" and not g.fails) for g in found
    ):
        role = "skip"
    how = optional((", depending on ", basis), 1.4) if basis else ()
    if len(variables) == 1 and top.variable and top.role == "note" and not deletions:
        what = assignments.target(top.variable)
        ways: list[Way] = [(("set ", what, ", depending on ", basis), 0.3)] if basis else []
        always = is_total and all(gist.role != "talk" for gist in found)
        ways.append((("choose " if always else "may set ", what), 1.9))
        return Gist(fork(*ways), role, 2, (), ("set ", what), top.variable)
    told = [gist for gist in found if any(gist is each for each in ranked[:2])]
    both = sequences.joined([gist.loose for gist in told], "or")
    ways = (
        [(sequences.and_more(both) if ranked[2:] else both, 0.4 * len(ranked[2:]))]
        if not any(gist.deletes for gist in ranked[2:])
        else []
    )
    if not any(gist.deletes for gist in ranked[1:]):
        is_alone = all(gist.role in ("talk", "leave", "check") for gist in ranked[1:])
        ways.append(
            (
                top.loose if is_alone else sequences.and_more(top.loose),
                0.8 * min(len(ranked[1:]), 3),
            )
        )
    if deletions:
        ways.append(((gists.deleting(deletions), " and more"), 3 + 0.4 * min(len(ranked), 3)))
    core = fork(*ways)
    ways = [(("may ", core, how), 1.0)]
    if len(ranked) <= 2 and is_total and all(gist.core is None for gist in found):
        ways = [*ways, ((both, how), 0.8)] if ranked[1:] else [(both, 0.8)]
    return Gist(fork(*ways), role, top.rank, deletions, core)


def of_case(context: Context, node: tree.Case, read: Read) -> Gist | None:
    arms = [arm for arm in node.arms if arm.body]
    if not arms or any(arm.terminator and arm.terminator.text != ";;" for arm in node.arms):
        return None
    value = context.value(node.subject)
    found = [read(arm.body) for arm in arms]
    if gists.deeds_of(context, node.subject).deletions:
        return None
    subject = subjects.subject(context, value)
    is_total = len(arms) == len(node.arms) and "*" in [w.text for w in node.arms[-1].patterns]
    either = _either(found, abridged(subject), is_total)
    ways: list[Way] = [(either.words, 0)]
    if len(arms) == 1 and arms[0] is node.arms[0]:
        test = compounds.arm_test(context, arms[0], expansions.subject(value))
        if test:
            when = Condition([(abridged(test.holds), 0)], [], abridged(subject))
            return guards.guarded(found[0], when)
    if not either.deletes:
        ways.append((("choose what to do by ", abridged(subject)), 2.8))
        if are_options(node) and len(arms) > 2:
            ways.append((("handle the option in ", abridged(subject)), 1.2))
    return either._replace(words=fork(*ways))


def are_options(node: tree.Case) -> bool:
    dashed = [any(word.text.strip("\"'")[:1] == "-" for word in arm.patterns) for arm in node.arms]
    return sum(dashed) * 2 >= len(dashed) and any(dashed)
