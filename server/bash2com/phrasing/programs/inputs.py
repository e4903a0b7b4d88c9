"""What the readers of sed, awk and jq share: a program, then the files that it works on."""

from bash2com.phrasing.breakdown import note_operand
from bash2com.phrasing.filling import Filling
from bash2com.semantics.values import Value

ACROSS_FILES = "counting lines across the files as one"


def files(filling: Filling, operands: list[Value]) -> list[Value]:
    """The files named, or else what is redirected into the command."""
    filling.roles = {"input": operands}
    for operand in operands:
        note_operand(filling.context, operand, "file to read")
    if not operands and filling.stdin.source:
        filling.stdin.named = True
        return [filling.stdin.source]
    return [] if [operand.text for operand in operands] == ["-"] else operands
