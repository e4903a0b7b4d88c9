"""Pipelines, and-or lists and sequences: joins the clauses of commands into one sentence."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from bash2com.reading import commands, compounds, idioms
from bash2com.reading.clause import Clause, Test, Tokens, concatenated, in_sequence, say
from bash2com.reading.conditions import either
from bash2com.reading.context import Context, Input
from bash2com.reading.values import shortened
from bash2com.shell.tree import AndOr, Body, Command, Pipeline, Simple
from bash2com.wording import Quote, Wording, prose, separated

# Past this many, steps are counted and not told.
_MAX_STEPS = 8
_INVERTED = "inverting its exit status"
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
        risks=tuple(risk for clause in clauses for risk in clause.risks),
        tokens=tokens,
        known=all(clause.known for clause in clauses),
        obvious=all(clause.obvious for clause in clauses),
        runs_input=any(clause.runs_input for clause in clauses),
        reads_input=any(clause.reads_input for clause in clauses),
    )


def body(context: Context, statements: Body, stdin: Input, judged: bool = False) -> Clause:
    """A sequence of statements. One that is `judged` is run for its exit status."""
    clauses = [and_or(context, statement, stdin, judged) for statement in statements]
    if len(clauses) == 1:
        return clauses[0]
    if not clauses or len(clauses) > _MAX_STEPS:
        return combined(f"run {len(clauses)} commands" if clauses else "do nothing", clauses)
    return combined(in_sequence([clause.action() for clause in clauses]), clauses)


def _command(context: Context, node: Command, stdin: Input) -> Clause:
    if isinstance(node, Simple):
        return commands.simple(context, node, stdin)
    return compounds.compound(context, node, stdin)


def pipeline(context: Context, node: Pipeline, stdin: Input) -> Clause:
    for word in (*node.prefixes, *node.pipes):
        meaning = _OPERATORS.get(word.text, "the name of the coprocess")
        context.note(word, "operator" if word in node.pipes else "keyword", meaning)
    stages: list[Clause] = []
    pipes = [pipe.text for pipe in node.pipes]
    for index, command in enumerate(node.stages):
        source = idioms.supplied(stages[0]) if index == 1 and pipes[0] == "|" else None
        stdin = Input(True, source) if index else stdin
        stage = _command(context, command, stdin)
        if source and stdin.named:
            # `echo "$x" | cut` is `cut` working on `$x`.
            tokens = concatenated(stages.pop().tokens, [pipes.pop(0)], stage.tokens)
            stage = replace(stage, tokens=tokens, reads_input=False)
        stages.append(stage)
    clause = _piped(stages, pipes) if stages else Clause("do nothing")
    prefixes = [word.text for word in node.prefixes]
    if prefixes.count("!") % 2:
        if clause.test is not None:
            clause = replace(clause, say=None, gives=None, test=clause.test.negated())
        else:
            clause = replace(clause, asides=(*clause.asides, _INVERTED))
    for prefix, aside in (("time", "reporting how long it takes"), ("coproc", "as a coprocess")):
        if prefix in prefixes:
            clause = replace(clause, asides=(*clause.asides, aside))
    return replace(clause, tokens=None, cannot_fail=False) if prefixes else clause


def _piped(stages: list[Clause], pipes: list[str]) -> Clause:
    if len(stages) == 1:
        return stages[0]
    if counted := idioms.counted(stages, pipes):
        return counted
    stages = idioms.in_company(stages)
    steps: list[Wording] = []
    tokens: Tokens = ()
    risks = [risk for stage in stages for risk in stage.risks]
    for index, stage in enumerate(stages):
        if index and stage.runs_input and any(earlier.downloads for earlier in stages[:index]):
            risks.append(commands.RUNS_DOWNLOAD)
        if index and not stage.reads_input:
            stage = replace(stage, modifiers=(*stage.modifiers, "with that as input"))
        if pipes[index : index + 1] == ["|&"]:
            stage = replace(stage, asides=(*stage.asides, "passing on errors too"))
        only_prints = stage.say is None or (index == 0 and prose(stage.say).startswith("print"))
        printed = stage.gives if only_prints else None
        taken = printed is not None and index < len(pipes)
        steps.append(stage.modified(say("take {0}", printed or "")) if taken else stage.action())
        tokens = concatenated(tokens, stage.tokens, pipes[index : index + 1])
    if len(stages) > _MAX_STEPS:
        return replace(
            combined(f"run a pipeline of {len(stages)} commands", stages), risks=tuple(risks)
        )
    *lead, _ = in_sequence(steps)
    return replace(
        stage,
        lead=(tuple(lead), stage.lead),
        risks=tuple(risks),
        tokens=tokens,
        program=stage.program or "|",
        known=all(stage.known for stage in stages),
        obvious=all(stage.obvious for stage in stages),
        reads_input=stages[0].reads_input,
        runs_input=stages[0].runs_input,
        downloads=any(stage.downloads for stage in stages),
        cannot_fail=False,
    )


def and_or(context: Context, node: AndOr, stdin: Input, judged: bool = False) -> Clause:
    for word in (*node.operators, *filter(None, [node.background])):
        context.note(word, "operator", _OPERATORS[word.text])
    clauses = [pipeline(context, one, stdin) for one in node.pipelines]
    operators = [word.text for word in node.operators]
    clause = clauses[0]
    if operators:
        tokens = clause.tokens
        for operator, following in zip(operators, clauses[1:], strict=True):
            tokens = concatenated(tokens, [operator], following.tokens)
        whole = combined("", clauses, tokens)
        clause = replace(_chained(clauses, operators, judged), risks=whole.risks, tokens=tokens)
        clause = replace(clause, known=whole.known, obvious=whole.obvious)
    if node.background is None:
        return clause
    worded = (
        ("in the background, ", clause.action())
        if operators
        else (clause.action(), ", in the background")
    )
    return combined(worded, [clause], concatenated(clause.tokens, ["&"]))


def _chained(clauses: list[Clause], operators: list[str], judged: bool) -> Clause:
    """Word `a && b || c`. Tests at the start of the list become one condition."""
    if len(operators) >= 2 * _MAX_STEPS:
        return _counted(operators)
    first, test = clauses[0], clauses[0].condition()
    while test and operators and (following := clauses[1].condition()) and not clauses[1].lead:
        acts = clauses[1].say is not None or clauses[1].gives is not None
        if acts and len(operators) == 1 and not judged:
            break
        test = either([test, following], "and" if operators[0] == "&&" else "or")
        clauses, operators = clauses[1:], operators[1:]
    if not operators:
        return Clause(test=test, lead=first.lead)
    if len(operators) >= _MAX_STEPS:
        return _counted(operators)
    if operators[-1] == "||" and clauses[-1].program in ("true", "colon"):
        if len(operators) == 1 and test is None:
            ignored = (*first.asides, "ignoring any failure")
            return replace(first, asides=ignored, cannot_fail=True)
        kept = (
            _then(first, test, clauses[1:-1], operators[:-1]) if operators[:-1] else first.action()
        )
        return Clause((kept, ", ignoring any failure"), cannot_fail=True)
    return Clause(_then(first, test, clauses[1:], operators))


def _counted(operators: list[str]) -> Clause:
    how = "by their outcomes" if "||" in operators else "each only if the one before succeeds"
    return Clause(f"run up to {len(operators) + 1} commands, {how}")


def _then(first: Clause, test: Test | None, rest: list[Clause], operators: list[str]) -> Wording:
    actions = [clause.action() for clause in rest]
    if test is None:
        if set(operators) == {"&&"} and len(rest) > 1:
            return (in_sequence([first.action(), *actions]), ", stopping at the first failure")
        outcome = "succeeds" if operators[0] == "&&" else "fails"
        pause = ";" if "," in prose(first.action()) else " and,"
        opening: Wording = (first.action(), f"{pause} if that {outcome}, ", actions[0])
    else:
        state = test.holds if operators[0] == "&&" else test.fails
        opening = (first.lead, "if ", state, ", ", actions[0])
    steps = [opening]
    for index in range(1, len(rest)):
        same = len(set(operators[: index + 1])) == 1
        if same:
            outcome = "succeeds" if operators[index] == "&&" else "fails too"
            link = (
                "then "
                if operators[index] == "&&" and rest[index - 1].cannot_fail
                else f"if that {outcome}, "
            )
        elif operators[:index] == ["&&"] and test is not None:
            link = "otherwise, " if rest[0].cannot_fail else "otherwise, or if that fails, "
        elif set(operators[:index]) == {"&&"}:
            link = "if any of that fails, "
        elif set(operators[:index]) == {"||"}:
            link = (
                "if any of those succeeded, "
                if test is None
                else "unless that fails, in either case "
            )
        else:
            outcome = "succeeded" if operators[index] == "&&" else "failed"
            link = f"if the last step that ran {outcome}, "
        steps.append((link, actions[index]))
    return separated(steps, "; ")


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
    if len(statements) != 1 or statements[0].operators:
        return Condition(clause, (), succeeds(context, statements))
    test = Test("that succeeds", "that fails")
    if _INVERTED in clause.asides:
        kept = tuple(aside for aside in clause.asides if aside != _INVERTED)
        clause, test = replace(clause, asides=kept), test.negated()
    return Condition(clause, (clause.action(), ", and "), test, clause.action())


def succeeds(context: Context, statements: Body) -> Test:
    code = context.source[statements[0].start : statements[-1].end] if statements else ""
    quoted = Quote(shortened(code))
    return Test(say("{0} succeeds", quoted), say("{0} fails", quoted))
