"""Pipelines, and-or lists and sequences: joins the clauses of commands into one sentence."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from bash2com.flow.surprises import Pitfall
from bash2com.glossary import entries
from bash2com.phrasing import arithmetic, chains, idioms
from bash2com.phrasing.chains import MAX_STEPS, Purpose
from bash2com.phrasing.clause import (
    AFTER_THAT,
    Clause,
    Setting,
    Test,
    Tokens,
    concatenated,
    in_sequence,
    one_after_another,
    say,
)
from bash2com.phrasing.context import Context, Input, Span
from bash2com.phrasing.redirections import is_device
from bash2com.phrasing.stages import counted, in_company, supplied
from bash2com.semantics.commands import facts_of
from bash2com.semantics.values import shortened
from bash2com.shell import walk
from bash2com.shell.tree import AndOr, Arithmetic, Body, Command, Conditional, Pipeline, Simple
from bash2com.text.features import Feature, has, marked, opens_with
from bash2com.text.wording import Quote, Wording

_INVERTED = marked(Feature.INVERTS, "inverting its exit status")
WORK_AS_MEANT = {"joined", "separators", "no separators", "errexit"}
_OPERATORS = {
    "|": "sends the output of the command before it to the input of the next",
    "|&": "sends the output and errors of the command before it to the input of the next",
    "&&": "runs what follows only if what came before succeeded",
    "||": "runs what follows only if what came before failed",
    "&": "runs it in the background, without waiting for it",
    "!": "turns success into failure and failure into success",
    "time": "reports how long the pipeline takes",
    "-p": "reports the times in the POSIX format",
    "coproc": "runs the command in the background, with pipes to and from it",
}


def combined(wording: Wording, clauses: Sequence[Clause], tokens: Tokens = None) -> Clause:
    """A clause with the given words, and what its pieces have in common."""
    return Clause(
        wording,
        tokens=tokens,
        known=all(clause.known for clause in clauses),
        obvious=all(clause.obvious for clause in clauses),
        reads_input=any(clause.reads_input for clause in clauses),
    )


def block(wording: Wording, clauses: Sequence[Clause]) -> Clause:
    """Like `combined`, for words that tell of several commands or of when one runs."""
    return replace(combined(wording, clauses), compound=True)


def body(context: Context, statements: Body, stdin: Input, judged: bool = False) -> Clause:
    """A sequence of statements. One that is `judged` is run for the status of its last."""
    clauses = [
        and_or(context, statement, stdin, judged and statement is statements[-1])
        for statement in statements
    ]
    if len(clauses) > 1 and (idiom := _idiom(context, statements, combined("", clauses))):
        return idiom
    if judged and 1 < len(clauses) <= MAX_STEPS and (test := clauses[-1].condition()):
        *steps, last = clauses
        lead = (one_after_another(steps), AFTER_THAT, last.lead)
        return replace(combined("", clauses), say=None, test=test, lead=lead)
    return sequence(context, clauses, statements)


def _idiom(context: Context, statements: Body, literal: Clause) -> Clause | None:
    def read_again(node: Pipeline) -> Clause:
        outside, context.brief = context.brief, True
        clause = pipeline(context, node, Input())
        context.brief = outside
        return clause

    idiom = idioms.commands(context, statements, literal, read_again)
    # An idiom's name would hide that one of its commands does not work here.
    commands = (node for node in walk.stages(statements) if isinstance(node, Simple))
    if idiom is None or context.view is None:
        return idiom
    kinds = {each.kind for command in commands for each in context.view.pitfalls(command)}
    return idiom if kinds <= WORK_AS_MEANT else None


def _cut_short(context: Context, clause: Clause, rest: Sequence[Span]) -> Clause:
    unreached = Quote(shortened(context.source[rest[0].start : rest[-1].end]))
    worded = say("{0}, so that {1} never runs", clause.action(), unreached)
    return replace(block(worded, [clause]), obvious=False)


def sequence(context: Context, clauses: Sequence[Clause], nodes: Sequence[AndOr]) -> Clause:
    if len(clauses) == 1:
        return clauses[0]
    for index, node in enumerate(nodes[: min(len(nodes) - 1, MAX_STEPS)]):
        if not (node.background or node.operators) and chains.leaving(context, node.pipelines[0]):
            return _cut_short(
                context, sequence(context, clauses[: index + 1], ()), nodes[index + 1 :]
            )
    if not clauses or len(clauses) > MAX_STEPS:
        return combined(f"run {len(clauses)} commands" if clauses else "do nothing", clauses)
    return block(one_after_another(_located(context, clauses)), clauses)


def _located(context: Context, clauses: Sequence[Clause]) -> list[Clause]:
    """Keep the command after `ssh` from seeming to run on the other host too."""
    located = list(clauses[:1])
    for before, clause in pairwise(clauses):
        acts = not (clause.obvious and clause.known) and clause.test is None
        if before.elsewhere and acts and not (clause.elsewhere or context.embedded):
            clause = replace(clause, lead=("back on this machine, ", clause.lead))
        located.append(clause)
    return located


def pipeline(context: Context, node: Pipeline, stdin: Input) -> Clause:
    return context.remembered(node, _pipeline(context, node, stdin))


def _pipeline(context: Context, node: Pipeline, stdin: Input) -> Clause:
    for word in (*node.prefixes, *node.pipes):
        meaning = _OPERATORS.get(word.text, "the name of the coprocess")
        context.note(word, "operator" if word.text[:1] == "|" else "keyword", meaning)
    stages: list[Clause] = []
    pipes = [pipe.text for pipe in node.pipes]
    for index, command in enumerate(node.stages):
        source = supplied(stages[0]) if index == 1 and pipes[0] == "|" else None
        earlier = node.stages[max(index - 8, 0) : index]
        stdin = Input(True, source, earlier=earlier) if index else stdin
        stage = context.command(command, stdin)
        if (
            pipes
            and index < len(node.pipes)
            and node.pipes[index].text == "|"
            and _bypasses_pipe(command, stage)
        ):
            stage = replace(stage, asides=(*stage.asides, "so that nothing goes down the pipe"))
        if source and stdin.named:
            # `echo "$x" | cut` is `cut` working on `$x`.
            tokens = concatenated(stages.pop().tokens, [pipes.pop(0)], stage.tokens)
            stage = replace(stage, tokens=tokens, reads_input=False)
        stages.append(stage)
    clause = _piped(context, node, stages, pipes) if stages else Clause("do nothing")
    if stages and not _is_only_a_test(node):
        alone = AndOr(
            node.stages[0].start, node.stages[-1].end, (node._replace(prefixes=()),), (), None
        )
        clause = _idiom(context, (alone,), clause) or clause
    if stages[1:] and clause.test is not None and _fails_with_any_stage(context, node):
        holds, fails = clause.test
        test = Test((holds, " and no earlier stage fails"), (fails, " or an earlier stage fails"))
        clause = replace(clause, test=test, tokens=None)
    prefixes = [word.text for word in node.prefixes]
    if prefixes.count("!") % 2:
        if clause.test is not None:
            clause = replace(clause, say=None, gives=None, test=clause.test.negated())
        else:
            clause = replace(clause, asides=(*clause.asides, _INVERTED))
    for prefix, aside in (("time", "reporting how long it takes"), ("coproc", "as a coprocess")):
        if prefix in prefixes:
            clause = replace(clause, asides=(*clause.asides, aside))
    if not prefixes:
        return clause
    # `! true` is not `true`.
    program = "!" if clause.cannot_fail else clause.program
    return replace(clause, tokens=None, cannot_fail=False, program=program)


def _fails_with_any_stage(context: Context, node: Pipeline) -> bool:
    around = context.view.surroundings(node.stages[-1]) if context.view else None
    return around is not None and around.is_on("pipefail")


def _is_only_a_test(node: Pipeline) -> bool:
    """Its idioms are found as its expression is read."""
    first = node.stages[0]
    bracket = isinstance(first, Simple) and [word.text for word in first.words[:1]] in (
        ["["],
        ["test"],
    )
    return not node.pipes and (bracket or isinstance(first, Conditional))


def _bypasses_pipe(node: Command, stage: Clause) -> bool:
    """Whether a stage's output is diverted, and no other descriptor or process has the pipe."""
    is_silent = Setting.SILENT in stage.setting and not getattr(node, "redirects", ())
    is_silent |= stage.program in ("true", "colon")
    return is_silent or (
        Setting.DIVERTED in stage.setting
        and isinstance(node, Simple)
        and all(redirect.descriptor in ("", "1", "2") for redirect in node.redirects)
        and not any(
            word.text.startswith(">(")
            for word in (*node.words, *(r.target for r in node.redirects))
        )
    )


def _piped(context: Context, node: Pipeline, stages: list[Clause], pipes: list[str]) -> Clause:
    if len(stages) == 1:
        return stages[0]
    if count := counted(stages, pipes):
        return count
    # Where a mere filter runs makes no difference.
    stages = [
        stage if located is stage or _only_filters(context, command, stage) else located
        for command, stage, located in zip(
            node.stages[-len(stages) :], stages, _located(context, stages), strict=True
        )
    ]
    stages = in_company(stages)
    steps: list[Wording] = []
    tokens: Tokens = ()
    for index, stage in enumerate(stages):
        if index and not stage.reads_input:
            stage = replace(stage, modifiers=(*stage.modifiers, "with that as input"))
        if pipes[index : index + 1] == ["|&"]:
            stage = replace(stage, asides=(*stage.asides, "passing on errors too"))
        only_prints = stage.say is None or (index == 0 and opens_with(stage.say, Feature.PRINTS))
        printed = stage.gives if only_prints else None
        taken = printed is not None and index < len(pipes)
        steps.append(stage.modified(say("take {0}", printed or "")) if taken else stage.action())
        tokens = concatenated(tokens, stage.tokens, pipes[index : index + 1])
    if len(stages) > MAX_STEPS:
        return combined(f"run a pipeline of {len(stages)} commands", stages)
    *lead, _ = in_sequence(steps, apart=any(earlier.elsewhere for earlier in stages[:-1]))
    if any(earlier.compound for earlier in stages[:-1]):
        lead = [
            (step, "; with the output of all that, " if earlier.compound else ", then ")
            for step, earlier in zip(steps, stages[:-1], strict=False)
        ]
    return replace(
        stage,
        lead=(tuple(lead), stage.lead),
        tokens=tokens,
        program=stage.program or "|",
        known=all(stage.known for stage in stages),
        obvious=all(stage.obvious for stage in stages),
        reads_input=stages[0].reads_input,
        cannot_fail=False,
    )


def _only_filters(context: Context, node: Command, stage: Clause) -> bool:
    entry = entries.lookup(stage.program)
    filters = entry is not None and (entry.filter or "input" in entry.operands)
    if not filters or not isinstance(node, Simple) or not node.words:
        return False
    facts = facts_of([context.value(word) for word in node.words], piped=True)
    saves = any(
        ">" in each.operator and not each.duplicates and not is_device(context.value(each.target))
        for each in node.redirects
    )
    harmless = all(effect.kind in ("read", "decode", "unknown") for effect in facts.effects)
    return harmless and not facts.nested and not saves


def and_or(context: Context, node: AndOr, stdin: Input, judged: bool = False) -> Clause:
    clause = _and_or(context, node, stdin, judged)
    return clause if judged else context.remembered(node, clause)


def _and_or(context: Context, node: AndOr, stdin: Input, judged: bool) -> Clause:
    for word in (*node.operators, *filter(None, [node.background])):
        context.note(word, "operator", _OPERATORS[word.text])
    clauses = [pipeline(context, one, stdin) for one in node.pipelines]
    operators = [word.text for word in node.operators]
    if judged:
        clauses = _as_tests(context, node, clauses)
    clause = clauses[0]
    unreached = [stage for one in node.pipelines[1:] for stage in one.stages]
    if unreached and chains.leaving(context, node.pipelines[0]) in ("exit", "exec"):
        clause = _cut_short(context, clause, unreached)
    elif operators:
        tokens = clause.tokens
        for operator, following in zip(operators, clauses[1:], strict=True):
            tokens = concatenated(tokens, [operator], following.tokens)
        whole = combined("", clauses)
        purpose: Purpose = "status" if judged else "output" if context.capturing else "effect"
        clause = replace(
            chains.chained(_located(context, clauses), operators, purpose),
            tokens=tokens,
            known=whole.known,
            obvious=whole.obvious,
            reads_input=whole.reads_input,
        )
    if node.background is None:
        return (_idiom(context, (node,), clause) if operators else None) or clause
    tokens = concatenated(clause.tokens, ["&"])
    first = node.pipelines[0].stages[:1]
    is_lost = context.view and first and Pitfall("background") in context.view.pitfalls(first[0])
    if operators or clause.compound or is_lost:
        return replace(block(("in the background, ", clause.action()), [clause]), tokens=tokens)
    return combined((clause.action(), ", in the background"), [clause], tokens)


def _as_tests(context: Context, node: AndOr, clauses: list[Clause]) -> list[Clause]:
    """The commands of a condition as tests, unless they are better told as steps."""
    plain = all(
        c.program and c.known and c.test is None and not has(c.asides, Feature.INVERTS)
        for c in clauses
    )
    as_steps = plain and {word.text for word in node.operators} == {"&&"}
    tests = []
    for one, clause in zip(node.pipelines, clauses, strict=True):
        test = None
        if clause.test is None and len(one.stages) == 1 and isinstance(one.stages[0], Arithmetic):
            is_sound = not (context.view and context.view.pitfalls(one.stages[0]))
            test = arithmetic.nonzero(one.stages[0].expression.text) if is_sound else None
        elif node.operators and not as_steps and (clause.test is None or clause.lead):
            test = succeeds(context, one.stages)
        if test is not None:
            inverted = sum(word.text == "!" for word in one.prefixes) % 2
            test = test.negated() if inverted else test
            clause = replace(combined("", [clause]), say=None, test=test)
        tests.append(clause)
    return tests


class Condition(NamedTuple):
    """The condition of an `if` or a loop."""

    clause: Clause
    lead: Wording  # What is done before the test can be stated.
    test: Test
    step: Wording | None = None  # The command, when the test is only "that succeeds".


def condition(context: Context, statements: Body) -> Condition:
    clause = body(context, statements, Input(), judged=True)
    if test := clause.condition():
        return Condition(clause, clause.lead, test)
    if len(statements) != 1 or opens_with(clause.action(), Feature.CONDITION):
        return Condition(clause, (), succeeds(context, statements))
    test = chains.outcome(clause)
    if statements[0].operators and not statements[0].background:
        test = Test("all of that succeeds", "any of that fails")
    if has(clause.asides, Feature.INVERTS):
        kept = tuple(aside for aside in clause.asides if not has(aside, Feature.INVERTS))
        clause, test = replace(clause, asides=kept), test.negated()
    if clause.compound:
        return Condition(clause, (clause.action(), "; then "), test)
    return Condition(clause, (clause.action(), ", and "), test, clause.action())


def succeeds(context: Context, pieces: Sequence[Span]) -> Test:
    code = context.source[pieces[0].start : pieces[-1].end] if pieces else ""
    quoted = Quote(shortened(code))
    return Test(say("{0} succeeds", quoted), say("{0} fails", quoted))
