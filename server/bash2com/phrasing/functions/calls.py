"""Calls of the script's own functions."""

import re
from collections.abc import Sequence

from bash2com.flow.calls import Definition
from bash2com.phrasing.clause import Clause
from bash2com.phrasing.context import Context
from bash2com.semantics.values import Value, joined, shortened
from bash2com.shell.trivia import prose
from bash2com.text.wording import Quote, Wording


def call(context: Context, definitions: Sequence[Definition], words: Sequence[Value]) -> Clause:
    name, *arguments = words
    # Which of several definitions a call reaches is not known, so their comments must agree.
    said = {prose(d.outer.module.script.comments_above(d.spot.offset)) for d in definitions} - {""}
    comment = said.pop() if len(said) == 1 else ""
    described = (": ", Quote(comment, bare=True)) if comment else ()
    context.note(name, "command", ("a function of this script", described))
    gist = shortened(re.split(r"\.(?:\s|$)", comment)[0])
    remark: Wording = (' ("', Quote(gist, bare=True), '")') if gist else ()
    for position, argument in enumerate(arguments, 1):
        context.note(argument, "operand", f"an argument for the function (number {position})")
    given = (" with ", joined(arguments, as_written=len(arguments) > 1)) if arguments else ()
    return Clause(("call the function ", name.quote, remark, given), obvious=not comment)
