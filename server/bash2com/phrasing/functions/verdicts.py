"""A body that only chooses between success and failure, as the one test that it amounts to."""

from typing import TypeAlias

from bash2com.flow.functions.steps import command_of, fails, sole_command
from bash2com.phrasing import compounds, expansions, lists
from bash2com.phrasing.clause import Test
from bash2com.phrasing.conditions import either
from bash2com.phrasing.context import Context
from bash2com.shell import tree
from bash2com.shell.tree import AndOr, Body

# None if it does more than decide, or cannot be put as a test.
Verdict: TypeAlias = Test | bool | None


def verdict(context: Context, body: Body, after: Verdict = None, last: bool = True) -> Verdict:
    """When a body succeeds. Unless it is the `last`, `after` is that of what follows it."""
    if not body:
        return True if last else after
    first, rest = body[0], body[1:]
    ends = last and not rest
    only = sole_command((first,))
    name, given = command_of(only)
    if name == "return" and given and given[0].text.isdigit():
        return not fails(only)
    if ends and name in ("true", "false", ":"):
        return name != "false"
    if [word.text for word in _returned(rest)] in (["return"], ["return", "$?"]):
        return verdict(context, (first,))
    if not ends:
        after = verdict(context, rest, after, last)
    if isinstance(only, tree.Group) and not only.subshell:
        return verdict(context, only.body, after, ends)
    if isinstance(only, tree.If):
        found = True if ends else after
        for branch in reversed(only.branches):
            taken = verdict(context, branch.body, after, ends)
            test = _test(context, branch.condition) if branch.condition else True
            found = _chosen(test, taken, found)
        return found
    if isinstance(only, tree.Case):
        return _of_case(context, only, after, ends)
    return _of_list(context, first, after, ends)


def _returned(body: Body) -> tuple[tree.Word, ...]:
    only = sole_command(body)
    return only.words if isinstance(only, tree.Simple) else ()


def _of_case(context: Context, node: tree.Case, after: Verdict, ends: bool) -> Verdict:
    if any(arm.terminator and arm.terminator.text != ";;" for arm in node.arms):
        return None
    subject = expansions.subject(context.value(node.subject))
    found = True if ends else after
    for arm in reversed(node.arms):
        test = compounds.arm_test(context, arm, subject) or True
        found = _chosen(test, verdict(context, arm.body, after, ends), found)
    return found


def _of_list(context: Context, node: AndOr, after: Verdict, ends: bool) -> Verdict:
    """`c && return 0`, `c || return 1`, both together, or a plain test at the end."""
    if node.background:
        return None
    *earlier, final = node.pipelines
    tail = (AndOr(node.start, node.end, (final,), (), None),)
    if not earlier or command_of(sole_command(tail))[0] != "return":
        stop = sole_command(tail)
        if not earlier or not isinstance(stop, tree.Group):
            return _test(context, (node,)) if ends else None
    end = earlier[-1].stages[-1].end
    before = AndOr(node.start, end, tuple(earlier), node.operators[:-1], None)
    on_success = node.operators[-1].text == "&&"
    is_bare = [word.text for word in _returned(tail)] == ["return"]
    taken = on_success if is_bare else verdict(context, tail, None, last=False)
    if any(command_of(each.stages[0])[0] == "return" for each in earlier):
        return None if on_success else _of_list(context, before, taken, ends=False)
    passed = not on_success if ends else after
    test = _test(context, (before,))
    return _chosen(test, taken, passed) if on_success else _chosen(test, passed, taken)


def _test(context: Context, body: Body) -> Test | None:
    clause, lead, test, step = lists.condition(context, body)
    stages = [stage for each in body for one in each.pipelines for stage in one.stages]
    if any(command_of(stage)[0] in ("return", "exit") for stage in stages):
        return None
    if clause.test is None or step is not None or lead:
        return None
    return test


def _chosen(test: Verdict, then: Verdict, otherwise: Verdict) -> Verdict:
    if test is True:
        return then
    if not isinstance(test, Test) or then is None or otherwise is None:
        return None
    if isinstance(then, bool):
        if isinstance(otherwise, bool):
            return then if then == otherwise else test if then else test.negated()
        return (
            either([test, otherwise], "or") if then else either([test.negated(), otherwise], "and")
        )
    if isinstance(otherwise, bool):
        return _chosen(test.negated(), otherwise, then)
    return then if then == otherwise else None
