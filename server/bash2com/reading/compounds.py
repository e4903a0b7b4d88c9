"""Compound commands and functions: whole when they are short, by their headers otherwise."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bash2com.reading import arithmetic, conditions, expansions, lists, redirections
from bash2com.reading.clause import Clause, Test, say
from bash2com.reading.context import Context, Input
from bash2com.reading.values import Value, enumerated, shortened
from bash2com.shell import tree
from bash2com.wording import Quote, Wording, listed, prose, separated

_KEYWORDS = {
    "if": "runs the `then` branch if the condition succeeds",
    "elif": "tries another condition when the earlier ones have failed",
    "else": "runs when no condition has succeeded",
    "while": "repeats the body for as long as the condition succeeds",
    "until": "repeats the body for as long as the condition fails",
    "for": "runs the body once for each word, with the variable set to it",
    "select": "shows a numbered menu and runs the body after each answer",
    "case": "runs the first branch with a pattern that matches the word",
    "((": "evaluates integer arithmetic; succeeds if the result is not zero",
    "(": "runs the commands in a subshell, whose variables and directory are its own",
    "{": "runs the commands as one group, in this shell",
    ";;": "ends the branch",
    ";&": "goes on into the next branch without testing it",
    ";;&": "goes on to test the later branches too",
}
_MAX_BRANCHES = 6


def statement(
    context: Context, node: tree.AndOr, header: tree.Command | tree.Branch | tree.Arm | None
) -> Clause:
    if isinstance(header, tree.Branch):
        _keyword(context, header.keyword)
        opening = _checked(context, header.condition)
        return replace(opening, lead=("otherwise, ", opening.lead))
    if isinstance(header, tree.Arm):
        case = next(
            (c for c in _commands(node) if isinstance(c, tree.Case) and header in c.arms), None
        )
        subject = expansions.subject(context.value(case.subject)) if case else "the word"
        matched = _matches(context, header, subject)
        opening = say("handle the case where {0}", matched) if matched else "handle any other value"
        if header.body and _on_one_line(context, header.patterns[0].start, header.body[-1].end):
            done = lists.body(context, header.body, Input())
            worded = ("if ", matched, ", ") if matched else "for any other value, "
            return replace(lists.combined((worded, done.action()), [done]), obvious=done.obvious)
        return Clause(opening, obvious=True)
    if header is not None and not _on_one_line(context, header.start, header.end):
        # What follows the closing keyword depends on the body, which a header does not show.
        kept = [
            pipeline
            for pipeline in node.pipelines
            if not pipeline.stages or pipeline.stages[0].start <= header.start
        ]
        node = replace(node, pipelines=tuple(kept), operators=node.operators[: len(kept) - 1])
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
            clause = _while(context, node, whole, stdin)
        case tree.For():
            clause = _for(context, node, whole)
        case tree.CountingFor():
            clause = _counting(context, node, whole)
        case tree.Case():
            clause = _case(context, node, whole)
    return redirections.applied(context, node.redirects, stdin, clause)


def _function(context: Context, node: tree.Function, whole: bool) -> Clause:
    context.note(node.name, "command", "defines a function; its body runs only when it is called")
    opening = say("define the function {0}", Quote(node.name.text))
    if not whole or isinstance(node.body, tree.Simple):
        return Clause(opening, obvious=True)
    done = compound(context, node.body, Input())
    risks = tuple((risk, ", when the function is called") for risk in done.risks)
    return Clause((opening, ", which will ", done.action()), risks=risks, obvious=done.obvious)


def _group(context: Context, node: tree.Group, whole: bool, stdin: Input) -> Clause:
    _keyword(context, tree.Word("(" if node.subshell else "{", node.start))
    if not whole:
        return Clause(
            "run the block in a subshell" if node.subshell else "run the block", obvious=True
        )
    done = lists.body(context, node.body, Input(stdin.open))
    if done.test is not None:
        return replace(done, tokens=None)
    grouped = lists.combined(("in a subshell, " if node.subshell else "", done.action()), [done])
    return replace(grouped, downloads=done.downloads)


def _checked(context: Context, condition: tree.Body) -> Clause:
    clause, test = lists.condition(context, condition)
    worded = (clause.lead, say("(check|test) whether {0}", test.holds))
    return lists.combined(worded, [clause])


def _if(context: Context, node: tree.If, whole: bool) -> Clause:
    if not whole or len(node.branches) > _MAX_BRANCHES:
        _keyword(context, node.branches[0].keyword)
        return _checked(context, node.branches[0].condition)
    steps: list[Wording] = []
    clauses = []
    for branch in node.branches:
        _keyword(context, branch.keyword)
        opening: Wording = "otherwise, " if steps else ""
        if branch.condition:
            clause, test = lists.condition(context, branch.condition)
            opening = (opening, clause.lead, "if ", test.holds, ", ")
            clauses.append(clause)
        clauses.append(lists.body(context, branch.body, Input()))
        steps.append((opening, clauses[-1].action()))
    return lists.combined(separated(steps, "; "), clauses)


def _looped(
    context: Context, body: tree.Body, whole: bool, header: Clause, opening: Wording
) -> Clause:
    if not whole:
        return header
    done = lists.body(context, body, Input())
    return replace(
        lists.combined((opening, ", ", done.action()), [header, done]),
        reads_input=header.reads_input,
    )


def _while(context: Context, node: tree.While, whole: bool, stdin: Input) -> Clause:
    _keyword(context, node.keyword)
    clause, test = lists.condition(context, node.condition)
    while_ = node.keyword.text == "while"
    first = node.condition[0].pipelines[0] if len(node.condition) == 1 else None
    command = first.stages[0] if first and len(first.stages) == 1 and not first.prefixes else None
    if while_ and isinstance(command, tree.Simple) and command.words and not command.redirects:
        alone = len(node.condition[0].pipelines) == 1
        if idiom := _loop_idiom(context, command, node.condition[0], alone, stdin):
            header, opening = idiom
            return _looped(context, node.body, whole, Clause(header, reads_input=True), opening)
    word = "while" if while_ else "until"
    if clause.lead:
        step = clause.lead[0] if prose(clause.lead).endswith(", and ") else None  # type: ignore[index]
        if step is None:
            code = Quote(
                shortened(context.source[node.condition[0].start : node.condition[-1].end])
            )
            test = Test(say("{0} succeeds", code), "")
        else:
            header = lists.combined((step, f", and repeat the loop {word} ", test.holds), [clause])
            opening = (
                "repeatedly ",
                step,
                " and, each time ",
                test.holds if while_ else test.fails,
            )
            return _looped(context, node.body, whole, header, opening)
    header = replace(lists.combined((f"loop {word} ", test.holds), [clause]), reads_input=False)
    return _looped(context, node.body, whole, header, (f"repeatedly, {word} ", test.holds))


def _loop_idiom(
    context: Context, command: tree.Simple, condition: tree.AndOr, alone: bool, stdin: Input
) -> tuple[Wording, Wording] | None:
    """The header and the opening of `while true`, `while getopts` and `while read`."""
    name, *words = map(context.value, command.words)
    if context.function_comment(name.text) is not None:
        return None
    if name.text in ("true", ":") and alone:
        return "loop until something breaks out", "in an endless loop"
    if name.text == "getopts" and len(words) == 2 and alone:
        letters = re.findall(r"(\w)(:?)", words[0].text) if words[0].literal else []
        options = [
            (Quote("-" + letter), " (with a value)" if valued else "") for letter, valued in letters
        ]
        what = ("the options ", listed(options)) if 0 < len(options) < 7 else "the options"
        return say("parse {0}, one at a time into {1}", what, words[1]), say(
            "parse {0} into {1} and, for each", what, words[1]
        )
    rest = context.source[command.end : condition.end]
    if name.text != "read" or not (alone or re.fullmatch(r"\s*\|\|\s*\[\[? (-n )?\S+ \]\]?", rest)):
        return None
    texts = [word.text for word in words]
    nul = next(
        (i for i in range(len(texts)) if texts[i : i + 2] in (["-d", ""], ["-rd", ""])), None
    )
    names = [
        w for i, w in enumerate(words) if w.text != "-r" and (nul is None or i - nul not in (0, 1))
    ]
    if any(not re.fullmatch(r"\w+", value.text) for value in names):
        return None
    unit = "line" if nul is None else "NUL-separated item"
    source = (
        say(" of {0}", stdin.source) if stdin.source else "" if stdin.open else " of standard input"
    )
    stdin.named = True
    into = enumerated(names) if names else Quote("REPLY")
    separator = [context.value(a.value) for a in command.assignments if a.name == "IFS"]
    at = say(" at {0}", separator[0]) if separator and separator[0].text and len(names) > 1 else ""
    gerund = "splitting" if len(names) > 1 else "reading"
    return (
        say(f"loop over the {unit}s{{0}}, {gerund} each{{1}} into {{2}}", source, at, into),
        say(
            f"for each {unit}{{0}}, split{{1}} into {{2}}"
            if len(names) > 1
            else f"for each {unit} {{2}}{{0}}",
            source,
            at,
            into,
        ),
    )


def _items(items: Sequence[Value]) -> Wording:
    if len(items) != 1:
        return enumerated(items) if items else "an empty list"
    (item,) = items
    open_text = "".join(s.inner for s in item.segments if s.kind == "literal" and not s.quoted)
    if item.splat and (item.text == "$@" or "[@]" in item.text):
        return expansions.described(item)
    if found := re.fullmatch(r"\{(\d+)\.\.(\d+)\}|\$\(seq (\d+) (\d+)\)", item.written):
        first, last = filter(None, found.groups())
        if found[1] or int(first) <= int(last):
            return f"the numbers {first} to {last}"
    if "*" in open_text or "?" in open_text:
        return say("the paths that match {0}", item)
    if len(item.segments) == 1 and not item.segments[0].quoted and not item.literal:
        segment = item.segments[0]
        if segment.kind == "command":
            return say("the words that {0} prints", Quote(shortened(segment.inner.strip())))
        return say("the words in {0}", item)
    return item.quote


def _for(context: Context, node: tree.For, whole: bool) -> Clause:
    _keyword(context, node.keyword)
    context.note(node.variable, "assignment", "the variable that takes each value in turn")
    values = [context.value(word) for word in node.items or ()]
    for value in values:
        context.note(value, "operand", "what to go through")
    items = "all the arguments" if node.items is None else _items(values)
    name = Quote(node.variable.text)
    if node.keyword.text == "select":
        menu = say("offer a menu of {0}, putting each choice in {1}", items, name)
        return _looped(context, node.body, whole, Clause(menu), (menu, ", and each time"))
    header = Clause(say("loop over {0}, with each in {1}", items, name))
    return _looped(context, node.body, whole, header, say("for each {1} in {0}", items, name))


def _counting(context: Context, node: tree.CountingFor, whole: bool) -> Clause:
    meaning = "runs the first expression once, then the body and the third while the second holds"
    context.note(tree.Word("for", node.start), "keyword", meaning)
    arithmetic.note_operators(context, node.expression)
    pieces = node.expression.text.split(";")
    start, step = (arithmetic.update(pieces[i]) if len(pieces) == 3 else None for i in (0, 2))
    if start is None or step is None or not pieces[1].strip():
        code = Quote(shortened(node.expression.text.strip()))
        header = Clause(say("loop as {0} directs", code), obvious=True)
        return _looped(context, node.body, whole, header, say("on each pass of {0}", code))
    holds = arithmetic.test(pieces[1]).holds
    if not whole:
        return Clause(say("{0}, then loop while {1}, and after each pass {2}", start, holds, step))
    done = lists.body(context, node.body, Input())
    worded = say("{0}; then, while {1}, {2}, and {3}", start, holds, done.action(), step)
    return replace(lists.combined(worded, [done]), obvious=False)


def _matches(context: Context, arm: tree.Arm, subject: Wording) -> Wording | None:
    """When an arm is taken; None for the one that takes anything."""
    patterns = [context.value(word) for word in arm.patterns]
    for pattern in patterns:
        anything = pattern.written == "*"
        context.note(pattern, "operand", "matches anything" if anything else "a pattern to match")
    if arm.terminator:
        _keyword(context, arm.terminator)
    if any(pattern.written == "*" for pattern in patterns):
        return None
    wild = any(re.search(r"[*?\[(]", p.written) or not p.literal for p in patterns)
    if [pattern.text for pattern in patterns] == [""]:
        return (subject, " is empty")
    return (subject, " matches " if wild else " is ", enumerated(patterns, "or"))


def _case(context: Context, node: tree.Case, whole: bool) -> Clause:
    _keyword(context, tree.Word("case", node.start))
    subject = expansions.subject(context.value(node.subject))
    context.note(node.subject, "operand", "the word to match against the patterns")
    header = Clause(say("choose a branch by the value of {0}", subject), obvious=True)
    if not whole or not node.arms:
        return header
    steps: list[Wording] = []
    clauses = []
    for arm in node.arms:
        matched = _matches(context, arm, "it" if steps else subject)
        clauses.append(lists.body(context, arm.body, Input()))
        opening = ("if ", matched, ", ") if matched else "otherwise, " if steps else ""
        steps.append((opening, clauses[-1].action()))
    falls_through = any(arm.terminator and arm.terminator.text != ";;" for arm in node.arms)
    if falls_through or len(steps) > _MAX_BRANCHES:
        return lists.combined(header.action(), clauses)
    return lists.combined(separated(steps, "; "), clauses)
