"""The condition of a block or of a guard, in few words."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from bash2com.flow.functions.steps import command_of
from bash2com.phrasing import lists
from bash2com.phrasing.context import Context, Input
from bash2com.phrasing.headlines import commands, gists, pipelines
from bash2com.phrasing.headlines.abridging import abridged
from bash2com.shell import tree, walk
from bash2com.text.features import Feature, has
from bash2com.text.forks import Grammar, Way, fork
from bash2com.text.identifiers import asks_a_question
from bash2com.text.wording import Quote, Wording, listed

_MOST_NAMED = 2
_LONGEST_CODE = 40


class Condition(NamedTuple):
    holds: Sequence[Way]
    fails: Sequence[Way]
    basis: Grammar | None  # What it looks at.
    negations: tuple[bool, bool] = (False, False)  # Whether each side's words have one.

    @property
    def is_negative(self) -> bool:
        return self.negations == (True, False)

    def negated(self) -> "Condition":
        return Condition(self.fails, self.holds, self.basis, self.negations[::-1])

    @property
    def after(self) -> Grammar:
        """What follows an action that is done if it holds."""
        ways: list[Way] = [((" if ", way), loss) for way, loss in self.holds]
        ways += [((" unless ", way), loss) for way, loss in self.fails[: self.is_negative]]
        return fork(*ways, *([(self.vaguely, 2.3)] if self.basis else ()))

    @property
    def before(self) -> Grammar:
        return ("if ", fork(*self.holds), ", ")

    @property
    def vaguely(self) -> Grammar:
        return (", depending on ", self.basis) if self.basis else ()


def condition(context: Context, body: tree.Body) -> Condition:
    clause = lists.body(context, body, Input(), judged=True)
    test = clause.condition() if not clause.lead else None
    holds, fails = ([(abridged(side), 0.0)] for side in test) if test else ([], [])
    stages = list(walk.stages(body))
    if len(body) == 1 and len(body[0].pipelines) == 1 and stages:
        (only,) = body[0].pipelines
        more = _by_program(context, only, clause.known and test is not None)
        is_inverted = sum(word.text == "!" for word in only.prefixes) % 2
        holds += more[is_inverted]
        fails += more[not is_inverted]
    holds_not, fails_not = map(_is_negative, test or ((), ()))
    return Condition(holds, fails, basis(context, stages), (holds_not, fails_not))


def _is_negative(side: Wording) -> bool:
    """ "Is not empty" becomes "is set"."""
    return has(side, Feature.NEGATES) and not has(side, Feature.EMPTY, Feature.AND)


def _by_program(
    context: Context, node: tree.Pipeline, is_told: bool
) -> tuple[list[Way], list[Way]]:
    first, last = node.stages[0], node.stages[-1]
    short = commands.program(first)
    if short is None or not all(commands.is_as_it_seems(context, s) for s in node.stages):
        return [], []
    if len(node.stages) == 1:
        loss = 2.0 if is_told else 0.2
        code = " ".join(word.text for word in walk.words(first))
        is_short = len(code) <= _LONGEST_CODE and "\n" not in code
        run = fork((short, 0.9), (Quote(code), 0)) if is_short else fork((short, 0.6))
        return [((run, " succeeds"), loss)], [((run, " fails"), loss)]
    name, given = command_of(last)
    patterns = [word for word in given if not re.fullmatch(r"-[qEFwxies]+", word.text)]
    if name != "grep" or len(node.stages) != 2 or len(patterns) != 1:
        return [], []
    if pipelines.source(context, [first]) is None or context.is_function(name):
        return [], []
    value = context.value(patterns[0])
    pattern = value.quote
    holds, fails = (abridged((f" shows {amount} match of ", pattern)) for amount in ("a", "no"))
    if re.fullmatch(r"\w[\w .:=-]*", value.text):
        holds, fails = (" shows ", Quote(value.text)), (" does not show ", Quote(value.text))
    return [((short, holds), 0.4)], [((short, fails), 0.4)]


def basis(context: Context, stages: Sequence[tree.Command]) -> Grammar | None:
    """The few variables that some tests look at, or the one program that they run."""
    code = " ".join(word.text for stage in stages for word in walk.words(stage))
    programs = [short for stage in stages if (short := commands.program(stage))]
    if len(programs) == 1 and len(stages) == 1 and command_of(stages[0])[0] != "grep":
        return None if programs[0].text[0] == "$" else programs[0]
    links = {context.source[a.end : b.start].strip(" \t\n\\") for a, b in pairwise(stages)}
    if links == {"|"} and all(pipelines.is_a_filter(command_of(each)[0]) for each in stages[1:]):
        first = commands.program(stages[0])
        return (
            ("what ", first, " shows") if first and not pipelines.is_a_filter(first.text) else None
        )
    is_test = not programs and not re.search(
        r"\$\(|`|/| -(?:[defrswxLh]|nt|ot) |\$\{?[#?@*!]", f" {code}"
    )
    names = list(dict.fromkeys(re.findall(r"\$\{?(\w+)", code)))
    if not is_test or not 0 < len(names) <= _MOST_NAMED:
        return None
    return abridged(listed(Quote("$" + name) for name in names))


def acts(context: Context, body: tree.Body) -> bool:
    """Whether it changes something, and so is more than a question."""
    found = [gists.deeds_of(context, each) for each in body]
    unseen = (commands.may_delete_unseen(context, each) for each in walk.stages(body))
    return any(each.changes or each.deletions for each in found) or any(unseen)


def is_a_test(context: Context, node: tree.Pipeline) -> bool:
    clause = pipelines.clause_of(context, node)
    asks = len(node.stages) == 1 and asks_a_question(command_of(node.stages[0])[0])
    return (clause.test is not None or asks) and not acts(context, (gists.alone(node),))
