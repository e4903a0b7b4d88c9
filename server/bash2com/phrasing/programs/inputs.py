"""What the readers of sed, awk and jq share: a program, then the files that it works on."""

import re
from collections.abc import Sequence

from bash2com.phrasing.breakdown import note_operand
from bash2com.phrasing.filling import Filling
from bash2com.semantics.values import Value

ACROSS_FILES = "counting lines across the files as one"


def files(filling: Filling, operands: list[Value], in_place: bool = False) -> list[Value]:
    """The files named, or else what is redirected into the command."""
    filling.roles = {"input": operands}
    for operand in operands:
        meaning = "file to edit" if in_place else "file to read"
        note_operand(filling.context, operand, "the input" if operand.text == "-" else meaning)
    if not operands and filling.stdin.source:
        filling.stdin.named = True
        return [filling.stdin.source]
    return [] if [operand.text for operand in operands] == ["-"] else operands


def wrapped_program(arguments: Sequence[Value]) -> int | None:
    """Where a call of sed, awk or jq starts among arguments. A list of names is no such call."""
    for index, word in enumerate(arguments):
        if word.written in ("sed", "awk", "jq"):
            rest = (each for each in arguments[index + 1 :] if not each.text.startswith("-"))
            code = next(rest, None)
            is_code = code and code.written[:1] in ("'", '"') and re.search(r"[/|{]|^\.", code.text)
            return index if is_code and code and not code.expansion else None
    return None
