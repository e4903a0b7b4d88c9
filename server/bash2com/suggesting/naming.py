"""Gives an assignment the variable that the request names. The network has no slot for it."""

import re

from bash2com.suggesting.request import Request
from bash2com.suggesting.words import word_list

_NAME = r"""["'`$]*([A-Za-z_]\w*)["'`]?"""
_VARIABLE = r"(?:shell |bash )?(?:var(?:iable)?|array)"
_CALLED = rf"(?:the |an? )?(?:{_VARIABLE} (?:named |called )?{_NAME}|{_NAME} {_VARIABLE})"
# The first that matches counts.
_NAMINGS = (
    rf"^(?:sets?|let|make|create|define) {_CALLED}",
    rf"^(?:sets?|let) {_NAME} (?:to|be)\b",
    rf".*\b(?:in|into|to|as) {_CALLED}",
    rf"^(?:save|store|capture|assign|record|put|keep)s? .*\b(?:in|into|to|as) {_NAME}\.?$",
)
# Nothing but an assignment. In `TZ=UTC date` the name is the program's and must stay.
_ASSIGNMENT = re.compile(r"""(\w+)=(?:"?\$?\(.*\)"?|".*"|'.*'|\S*)""")


def with_named_variable(code: str, request: Request) -> tuple[str, str | None]:
    """The code, and the name if one was put in."""
    assignment = _ASSIGNMENT.fullmatch(code)
    namings = (re.match(naming, request.text, re.IGNORECASE | re.ASCII) for naming in _NAMINGS)
    names = (found[found.lastindex or 0] for found in namings if found)
    name = next((name for name in names if name not in word_list("function")), None)
    if assignment is None or name is None:
        return code, None
    return name + code[assignment.end(1) :], name
