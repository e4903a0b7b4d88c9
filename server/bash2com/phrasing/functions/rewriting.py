"""Turns two habits of short functions into code that reads better in words."""

import re

from bash2com.flow.calls import Definition
from bash2com.flow.functions.steps import alone, command_of, sole_command
from bash2com.phrasing.functions.pruning import Pruner, assigns
from bash2com.shell import tree
from bash2com.shell.tree import Body, Simple, Word


def as_a_condition(pruner: Pruner, body: Body) -> Body:
    """`test || return; rest` as `if test; then rest; fi`."""
    if len(body) < 2 or len(body[0].operators) != 1 or body[0].background:
        return body
    first, (test, stop) = body[0], body[0].pipelines
    name, given = command_of(stop.stages[0] if len(stop.stages) == 1 else None)
    if name != "return" or [word.text for word in given] not in ([], ["0"]) or test.prefixes:
        return body
    if first.operators[0].text == "&&":
        test = test._replace(prefixes=(Word("!", first.start),))
    condition = (first._replace(pipelines=(test,), operators=()),)
    if not pruner.only_tests(condition):
        return body
    return alone(
        tree.If(
            start=first.start,
            end=body[-1].end,
            branches=(
                tree.Branch(keyword=Word("if", first.start), condition=condition, body=body[1:]),
            ),
            redirects=(),
        )
    )


def printed_at_once(body: Body, owner: Definition) -> Body:
    """`local x=text; echo "$x"` as `echo text`, as often as that applies."""
    while len(body) > 1 and assigns(body[-2]):
        setter, printer = sole_command(body[-2:-1]), sole_command(body[-1:])
        name, given = command_of(printer)
        assert isinstance(setter, Simple)
        if not isinstance(printer, Simple) or name != "echo" or len(given) != 1:
            break
        (last, *others) = reversed(setter.assignments)
        is_plain = last.elements is None and not last.appends and not others
        is_local = last.name in owner.frame.graph.locals
        is_printed = re.fullmatch(rf'"\$\{{?{re.escape(last.name)}\}}?"', given[0].text)
        if not (is_plain and is_local and is_printed and re.match(r'"[^-]', last.value.text)):
            break
        body = (*body[:-2], *alone(printer._replace(words=(printer.words[0], last.value))))
    return body
