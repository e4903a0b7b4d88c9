"""Loops: whole when they are short, by their headers otherwise."""

import re
from dataclasses import replace

from bash2com.flow.surprises import Pitfall
from bash2com.phrasing import arithmetic, expansions, filters, lists, subjects
from bash2com.phrasing.clause import Clause, say
from bash2com.phrasing.context import Context, Input
from bash2com.semantics.shapes import Normaliser
from bash2com.semantics.values import Value, as_quoted, enumerated, shortened
from bash2com.shell import tree
from bash2com.text.features import Feature, marked
from bash2com.text.wording import Quote, Wording, listed

_KEYWORDS = {
    "while": "repeats the body for as long as the condition succeeds",
    "until": "repeats the body for as long as the condition fails",
    "for": "runs the body once for each word, with the variable set to it",
    "select": "shows a numbered menu and runs the body after each answer",
}
_ENDLESS = ("loop until something breaks out", "in an endless loop")


def _looped(
    context: Context, body: tree.Body, whole: bool, header: Clause, opening: Wording
) -> Clause:
    if not whole:
        return header
    done = lists.body(context, body, Input())
    return replace(
        lists.block(marked(Feature.LOOP, opening, ", ", done.nested()), [header, done]),
        reads_input=header.reads_input,
    )


def while_loop(context: Context, node: tree.While, whole: bool, stdin: Input) -> Clause:
    context.note(node.keyword, "keyword", _KEYWORDS[node.keyword.text])
    clause, lead, test, step = lists.condition(context, node.condition)
    while_ = node.keyword.text == "while"
    first = node.condition[0].pipelines[0] if len(node.condition) == 1 else None
    command = first.stages[0] if first and len(first.stages) == 1 and not first.prefixes else None
    if while_ and isinstance(command, tree.Simple) and command.words and not command.redirects:
        alone = len(node.condition[0].pipelines) == 1
        if idiom := _loop_idiom(context, command, node.condition[0], alone, stdin):
            return _looped(context, node.body, whole, Clause(idiom[0], reads_input=True), idiom[1])
    word = "while" if while_ else "until"
    if step is not None:
        header = lists.combined((step, f", and repeat the loop {word} ", test.holds), [clause])
        opening = ("repeatedly ", step, " and, each time ", test.holds if while_ else test.fails)
        return _looped(context, node.body, whole, header, opening)
    if lead:
        test = lists.succeeds(context, node.condition)
    header = replace(lists.combined((f"loop {word} ", test.holds), [clause]), reads_input=False)
    return _looped(context, node.body, whole, header, (f"repeatedly, {word} ", test.holds))


def _loop_idiom(
    context: Context, command: tree.Simple, condition: tree.AndOr, alone: bool, stdin: Input
) -> tuple[Wording, Wording] | None:
    """The header and the opening of `while true`, `while getopts` and `while read`."""
    name, *words = map(context.value, command.words)
    if context.is_function(name.text):
        return None
    if name.text in ("true", ":") and alone:
        return _ENDLESS
    if name.text == "getopts" and len(words) == 2 and alone:
        letters = re.findall(r"([^:])(:?)", words[0].text) if words[0].literal else []
        options = [
            (Quote("-" + letter), " (with a value)" if valued else "") for letter, valued in letters
        ]
        what = ("the options ", listed(options)) if 0 < len(options) < 7 else "the options"
        return say("parse {0}, one at a time into {1}", what, words[1]), say(
            "parse {0} into {1} and, for each", what, words[1]
        )
    texts = [word.text for word in words]
    if name.text != "read" or not (alone or _keeps_last_line(condition, [*texts, "REPLY"])):
        return None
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
    separator = [context.value(a.value) for a in command.assignments if a.name == "IFS"]
    if separator and not separator[0].text and len(names) > 1:
        return None
    stdin.named = True
    into = enumerated(names) if names else Quote("REPLY")
    at = say(" at {0}", _separators(separator[0])) if separator and len(names) > 1 else ""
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


def _separators(value: Value) -> Wording:
    return filters.separator(value) if value.text[1:] else value.quote


def _keeps_last_line(condition: tree.AndOr, names: list[str]) -> bool:
    """`read x || [ -n "$x" ]` only adds a last line that has no newline."""
    if [operator.text for operator in condition.operators] != ["||"]:
        return False
    normaliser = Normaliser(lambda _: False)
    guard = normaliser.pipeline(condition.pipelines[1])
    return any(guard == normaliser.primary([tree.Word(f"${name}", 0)], True) for name in names)


def for_loop(context: Context, node: tree.For, whole: bool) -> Clause:
    context.note(node.keyword, "keyword", _KEYWORDS[node.keyword.text])
    context.note(node.variable, "assignment", "the variable that takes each value in turn")
    values = [context.value(word) for word in node.items or ()]
    if context.view and Pitfall("noglob") in context.view.pitfalls(node):
        values = list(map(as_quoted, values))
    for value in values:
        context.note(value, "operand", "what to go through")
        expansions.note_shorthands(context, value)
    items = "all the arguments" if node.items is None else subjects.items(values)
    name = Quote(node.variable.text)
    if node.keyword.text == "select":
        menu = say("offer a menu of {0}, putting each choice in {1}", items, name)
        return _looped(context, node.body, whole, Clause(menu), (menu, ", and each time"))
    header = Clause(say("loop over {0}, with each in {1}", items, name))
    return _looped(context, node.body, whole, header, say("for each {1} in {0}", items, name))


def counting_loop(context: Context, node: tree.CountingFor, whole: bool) -> Clause:
    meaning = "runs the first expression once, then the body and the third while the second holds"
    context.note(tree.Word("for", node.start), "keyword", meaning)
    arithmetic.note_operators(context, node.expression)
    pieces = node.expression.text.split(";")
    if not "".join(pieces).strip():
        return _looped(context, node.body, whole, Clause(_ENDLESS[0]), _ENDLESS[1])
    start, step = (arithmetic.update(pieces[i]) if len(pieces) == 3 else None for i in (0, 2))
    if start is None or step is None or not pieces[1].strip():
        code = Quote(shortened(node.expression.text.strip()))
        header = Clause(say("loop as {0} directs", code), obvious=True)
        return _looped(context, node.body, whole, header, say("on each pass of {0}", code))
    holds = arithmetic.test(pieces[1]).holds
    if not whole:
        return Clause(say("{0}, then loop while {1}, and after each pass {2}", start, holds, step))
    done = lists.body(context, node.body, Input())
    worded = say(
        "{0}; then, while {1}, {2}, and {3}", start, holds, done.nested(followed=True), step
    )
    return replace(lists.block(marked(Feature.LOOP, worded), [done]), obvious=False)
