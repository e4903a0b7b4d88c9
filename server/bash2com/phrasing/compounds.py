"""Compound commands and functions: whole when they are short, by their headers otherwise."""

import re
from dataclasses import replace

from bash2com.phrasing import (
    arithmetic,
    conditions,
    expansions,
    lists,
    loops,
    pitfalls,
    redirections,
)
from bash2com.phrasing.clause import OTHERWISE, Clause, Test, say
from bash2com.phrasing.context import Context, Input
from bash2com.semantics.values import enumerated
from bash2com.shell import tree
from bash2com.text.features import Feature, agreeing, marked, opens_with
from bash2com.text.wording import Quote, Wording, separated

_KEYWORDS = {
    "if": "runs the `then` branch if the condition succeeds",
    "elif": "tries another condition when the earlier ones have failed",
    "else": "runs when no condition has succeeded",
    "case": "runs the first branch with a pattern that matches the word",
    "((": "evaluates integer arithmetic; succeeds if the result is not zero",
    "(": "runs the commands in a subshell, whose variables and directory are its own",
    "{": "runs the commands as one group, in this shell",
    ";;": "ends the branch",
    ";&": "goes on into the next branch without testing it",
    ";;&": "goes on to test the later branches too",
}
_MAX_BRANCHES = 6
_PIPE_OR_BACKGROUND = re.compile(r"[ \t]*(\|(?!\|)|&(?!&))")


def statement(
    context: Context, node: tree.AndOr, header: tree.Command | tree.Branch | tree.Arm | None
) -> Clause:
    if isinstance(header, tree.Branch):
        _keyword(context, header.keyword)
        return replace(_checked(context, header.condition), lead="otherwise, ")
    if isinstance(header, tree.Arm):
        case = next(
            (c for c in _commands(node) if isinstance(c, tree.Case) and header in c.arms), None
        )
        subject = expansions.subject(context.value(case.subject)) if case else "the word"
        matched = _matches(context, header, subject)
        around = context.view.surroundings(case) if context.view and case else None
        if matched and around and around.is_on("nocasematch"):
            matched = (matched, " (ignoring case)")
        goes_on = case and any(arm.terminator and arm.terminator.text == ";;&" for arm in case.arms)
        rest = "any value that gets this far" if goes_on else "any other value"
        opening = say("handle the case where {0}", matched) if matched else f"handle {rest}"
        if header.body and _on_one_line(context, header.patterns[0].start, header.body[-1].end):
            done = lists.body(context, header.body, Input())
            worded = ("if ", matched, ", ") if matched else f"for {rest}, "
            return lists.block((worded, done.nested()), [done])
        return Clause(opening, obvious=True)
    if header is not None and not _on_one_line(context, header.start, header.end):
        # What follows the closing keyword depends on the body, which a header does not show.
        kept = [
            pipeline
            for pipeline in node.pipelines
            if not pipeline.stages or pipeline.stages[0].start <= header.start
        ]
        node = node._replace(pipelines=tuple(kept), operators=node.operators[: len(kept) - 1])
        context.headers_only = True
    return lists.and_or(context, node, Input())


def _commands(node: tree.AndOr) -> list[tree.Command]:
    stages = [stage for pipeline in node.pipelines for stage in pipeline.stages]
    return [stage.body if isinstance(stage, tree.Function) else stage for stage in stages]


def _on_one_line(context: Context, start: int, end: int) -> bool:
    return context.source.find("\n", start, end) < 0


def _keyword(context: Context, word: tree.Word) -> None:
    context.note(word, "keyword", _KEYWORDS[word.text])


def compound(context: Context, node: tree.Command, stdin: Input) -> Clause:
    assert not isinstance(node, tree.Simple)
    whole = not context.headers_only or _on_one_line(context, node.start, node.end)
    if isinstance(node, tree.Function):
        return _function(context, node, whole)
    stdin = redirections.input_of(context, node.redirects, stdin)
    match node:
        case tree.Conditional():
            clause = conditions.conditional(context, node)
        case tree.Arithmetic():
            _keyword(context, tree.Word("((", node.start))
            clause = arithmetic.command(context, node.expression)
        case tree.Group():
            clause = _group(context, node, whole, stdin)
        case tree.If():
            clause = _if(context, node, whole)
        case tree.While():
            clause = loops.while_loop(context, node, whole, stdin)
        case tree.For():
            clause = loops.for_loop(context, node, whole)
        case tree.CountingFor():
            clause = loops.counting_loop(context, node, whole)
        case tree.Case():
            clause = _case(context, node, whole)
    found = context.view.pitfalls(node) if context.view else []
    return pitfalls.told(redirections.applied(context, node.redirects, stdin, clause), found)


def _function(context: Context, node: tree.Function, whole: bool) -> Clause:
    context.note(node.name, "command", "defines a function; its body runs only when it is called")
    opening = say("define the function {0}", Quote(node.name.text))
    if whole and not isinstance(node.body, tree.Simple):
        done = compound(context, node.body, Input())  # It also notes the body's parts.
        told = ("do this (", done.action(), ")") if done.compound else done.action()
        opening = (opening, ", which will ", told)
    return context.definition(node) or Clause(opening, obvious=True, compound=whole)


def _group(context: Context, node: tree.Group, whole: bool, stdin: Input) -> Clause:
    _keyword(context, tree.Word("(" if node.subshell else "{", node.start))
    if not whole:
        return Clause(
            "run the block in a subshell" if node.subshell else "run the block", obvious=True
        )
    done = lists.body(context, node.body, Input(stdin.open))
    if done.test is not None and not done.compound:
        return replace(done, tokens=None)
    if node.subshell:
        return lists.block(("in a subshell, ", done.nested()), [done])
    return replace(lists.combined(done.action(), [done]), compound=done.compound or bool(done.lead))


def _checked(context: Context, condition: tree.Body) -> Clause:
    clause, lead, test, _ = lists.condition(context, condition)
    worded = (lead, say("check whether {0}", test.holds))
    return lists.combined(worded, [clause])


def _if(context: Context, node: tree.If, whole: bool) -> Clause:
    if not whole:
        _keyword(context, node.branches[0].keyword)
        checked = _checked(context, node.branches[0].condition)
        if not node.redirects and not _PIPE_OR_BACKGROUND.match(context.source, node.end):
            return checked
        # What follows `fi` belongs to the whole block, and not to its condition.
        return lists.block((checked.action(), ", then run the branch that applies"), [checked])
    steps: list[Wording] = []
    clauses = []
    for branch in node.branches:
        _keyword(context, branch.keyword)
        opening: Wording = OTHERWISE if steps else ""
        if branch.condition:
            clause, lead, test, _ = lists.condition(context, branch.condition)
            opening = (opening, lead, "if ", test.holds, ", ")
            clauses.append(clause)
        clauses.append(lists.body(context, branch.body, Input()))
        steps.append((opening, clauses[-1].nested(followed=branch is not node.branches[-1])))
    if len(steps) > _MAX_BRANCHES:
        return lists.combined(f"choose among {len(steps)} branches by their conditions", clauses)
    return lists.block(separated(steps, "; "), clauses)


def _matches(context: Context, arm: tree.Arm, subject: Wording) -> Wording | None:
    test = arm_test(context, arm, subject)
    return test and test.holds


def arm_test(context: Context, arm: tree.Arm, subject: Wording) -> Test | None:
    """When an arm is taken; None for the one that takes anything."""
    patterns = [context.value(word) for word in arm.patterns]
    for pattern in patterns:
        anything = pattern.written == "*"
        context.note(pattern, "operand", "matches anything" if anything else "a pattern to match")
    if arm.terminator:
        _keyword(context, arm.terminator)
    if any(pattern.written == "*" for pattern in patterns):
        return None
    from bash2com.phrasing.pieces import shell_patterns

    wild = any(map(expansions.is_pattern, patterns))
    if wild and (test := shell_patterns.glob_test(context, subject, patterns)):
        return test
    empty = [pattern.text for pattern in patterns] == [""]
    verbs = ("matches", "does not match") if wild else ("is", "is not")
    rest = "empty" if empty else enumerated(patterns, "or")
    return Test(*((subject, " ", agreeing(subject, verb), " ", rest) for verb in verbs))


def _case(context: Context, node: tree.Case, whole: bool) -> Clause:
    _keyword(context, tree.Word("case", node.start))
    word = context.value(node.subject)
    subject = expansions.subject(word)
    context.note(node.subject, "operand", "the word to match against the patterns")
    basis = "" if word.expansion and word.expansion.kind == "command" else "the value of "
    header = Clause((f"choose a branch by {basis}", subject), obvious=True)
    if not whole or not node.arms:
        return header
    steps: list[Wording] = []
    clauses = []
    pronoun = marked(Feature.SEVERAL, "they") if opens_with(subject, Feature.SEVERAL) else "it"
    texts = [context.value(word).text for arm in node.arms for word in arm.patterns]
    overlapping = len(set(texts)) < len(texts)
    for arm in node.arms:
        matched = _matches(context, arm, pronoun if steps else subject)
        clauses.append(lists.body(context, arm.body, Input()))
        # Only the first arm that matches is taken.
        overlapping |= any(expansions.is_pattern(context.value(word)) for word in arm.patterns)
        opening: Wording = (
            OTHERWISE if steps and overlapping else "",
            ("if ", matched, ", ") if matched else (),
        )
        steps.append((opening, clauses[-1].nested(followed=arm is not node.arms[-1])))
    falls_through = any(arm.terminator and arm.terminator.text != ";;" for arm in node.arms)
    shadowed = any(word.text == "*" for arm in node.arms[:-1] for word in arm.patterns)
    if falls_through or shadowed or len(steps) > _MAX_BRANCHES:
        return lists.combined(header.action(), clauses)
    return lists.block(separated(steps, "; "), clauses)
