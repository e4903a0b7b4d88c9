"""Words a list such as `a && b || c`: which command runs on which outcome."""

import re
from dataclasses import replace
from typing import Literal, TypeAlias

from bash2com.phrasing.clause import OTHERWISE, Clause, Test, one_after_another, say
from bash2com.phrasing.conditions import either
from bash2com.phrasing.context import Context
from bash2com.shell.tree import Pipeline, Simple
from bash2com.text.features import Feature, has, is_the, opens_with, word_count
from bash2com.text.wording import Wording

# What commands are run for: `if` wants their status, and `$(...)` their output.
Purpose: TypeAlias = Literal["effect", "status", "output"]

# Past this many, steps are counted and not told.
MAX_STEPS = 8
# With no word after it, `exec` returns.
_MAY_VANISH = re.compile(r"[$`][^/]*|\$[({].*[)}]|.*@.*", re.DOTALL)


def outcome(clause: Clause) -> Test:
    """That the command which was just told of succeeds."""
    subject = "that as a whole" if clause.compound else "that"
    if clause.program == "declaration":
        subject = "the declaration itself (not the command in it)"
    return Test(f"{subject} succeeds", f"{subject} fails")


def leaving(context: Context, node: Pipeline) -> str:
    """The name of its command, if no command can run after that."""
    command = node.stages[0] if len(node.stages) == 1 else None
    if not isinstance(command, Simple) or not command.words:
        return ""
    name, *rest = (word.text for word in command.words)
    if name == "exec":
        may_return = context.view is not None and context.view.flow.mentions("execfail")
        leaves = bool(rest) and not _MAY_VANISH.fullmatch(rest[0]) and not may_return
    else:
        # Outside a function or a loop, the others fail; a redirection hides that on purpose.
        jumps = name in ("return", "break", "continue") and not command.redirects
        leaves = name == "exit" or jumps
    return name if leaves and not context.is_function(name) else ""


def chained(clauses: list[Clause], operators: list[str], purpose: Purpose) -> Clause:
    """Tests at the start of the list become one condition."""
    if len(operators) >= 2 * MAX_STEPS:
        return _counted(operators)
    first, test = clauses[0], _condition(clauses[0], purpose)
    while test and operators and (following := _condition(clauses[1], purpose)):
        if clauses[1].lead or (_acts(clauses[1]) and len(operators) == 1 and purpose != "status"):
            break
        test = either([test, following], "and" if operators[0] == "&&" else "or")
        clauses, operators = clauses[1:], operators[1:]
    if not operators:
        return Clause(test=test, lead=first.lead)
    if len(operators) >= MAX_STEPS:
        return _counted(operators)
    rest = clauses[1:]
    if operators[-1] == "||" and rest[-1].program in ("true", "colon"):
        if len(operators) == 1 and test is None:
            ignored = (*first.asides, "ignoring any failure")
            return replace(first, asides=ignored, cannot_fail=True)
        whole = first if clauses[0] is first else Clause(test=test, lead=first.lead)
        kept = _then(first, test, rest[:-1], operators[:-1]) if rest[:-1] else whole.action()
        return Clause((kept, ", ignoring any failure"), cannot_fail=True, compound=True)
    gives = _output(first, test, rest, operators) if purpose == "output" else None
    return Clause(_then(first, test, rest, operators), gives, compound=True)


def _acts(clause: Clause) -> bool:
    return clause.say is not None or clause.gives is not None


def _condition(clause: Clause, purpose: Purpose) -> Test | None:
    """A command whose output is wanted is more than a test."""
    return None if purpose == "output" and _acts(clause) else clause.condition()


def _counted(operators: list[str]) -> Clause:
    how = "by their outcomes" if "||" in operators else "each only if the one before succeeds"
    return Clause(f"run up to {len(operators) + 1} commands, {how}")


def _output(
    first: Clause, test: Test | None, rest: list[Clause], operators: list[str]
) -> Wording | None:
    """What the list prints, where it only chooses between values."""
    choices = rest if test else [first, *rest]
    values = list(filter(None, map(_plain_output, choices)))
    if first.lead or len(values) < len(choices):
        return None
    if test and operators == ["&&"]:
        return say("{0} if {1}, and otherwise to nothing", values[0], test.holds)
    if test and operators == ["&&", "||"] and rest[0].cannot_fail:
        return say("{0} if {1}, and otherwise to {2}", values[0], test.holds, values[1])
    # `grep -c` prints its count and fails too.
    if not test and operators == ["||"] and not is_the(values[0], Feature.AMOUNT):
        return say("{0} or, if that fails, to {1}", *values)
    return None


def _plain_output(clause: Clause) -> Wording | None:
    quiet = all(opens_with(aside, Feature.HIDES_ERRORS) for aside in clause.asides)
    alone = not (clause.compound or word_count((clause.lead, clause.modifiers)))
    return clause.output() if quiet and alone else None


def _then(first: Clause, test: Test | None, rest: list[Clause], operators: list[str]) -> Wording:
    if test is None and set(operators) == {"&&"} and len(rest) > 1:
        return (one_after_another([first, *rest]), ", stopping at the first failure")
    state = test or outcome(first)
    taken = state.holds if operators[0] == "&&" else state.fails
    if test is None:
        pause = "; " if has(first.action(), Feature.COMMA) else " and, "
        steps: list[Wording] = [(first.action(), pause)]
    else:
        steps = [first.lead]
    for index, clause in enumerate(rest):
        link: Wording = (
            _link(operators[: index + 1], rest[index - 1], test) if index else ("if ", taken, ", ")
        )
        steps += [link, clause.nested(followed=index + 1 < len(rest))]
    return tuple(steps)


def _link(operators: list[str], previous: Clause, test: Test | None) -> Wording:
    """The words before the command that follows the last of the operators."""
    *earlier, last = operators
    if set(earlier) == {last}:
        if last == "||":
            return "; if that fails too, "
        return ", then " if previous.cannot_fail else "; if that succeeds, "
    if set(earlier) == {"&&"}:
        if test is None:
            return "; if any of that fails, "
        if len(earlier) > 1:
            return "; if that condition is not met or a step fails, "
        return ("; ", OTHERWISE, "" if previous.cannot_fail else "or if that fails, ")
    if set(earlier) == {"||"}:
        if test is None:
            return "; if any of those succeeded, "
        return "; in either case, unless that ran and failed, "
    return f"; if the last step that ran {'succeeded' if last == '&&' else 'failed'}, "
