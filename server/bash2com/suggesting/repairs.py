"""Puts in what no slot can carry: an assignment's variable, and a number that is one higher."""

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
# To skip 4 lines is to start at line 5.
_SKIPPED = re.compile(
    r"\b(skip|except|but|without|drop|remov|ignor|omit|strip|after)\w*( the)?( first| top| line)?$"
)
_TAIL_START = re.compile(r"(?<=\btail -[nc] \+)\d+")


def repaired(code: str, request: Request) -> tuple[str, set[str]]:
    """The code, and the slots that it now uses."""
    used: set[str] = set()
    if (assignment := _ASSIGNMENT.fullmatch(code)) and (name := _variable(request)):
        code = name + code[assignment.end(1) :]
        used.update(slot for slot, each in request.slots.items() if each.text.lstrip("$") == name)
    skipped = [
        (slot, int(each.text))
        for slot, each in request.slots.items()
        if each.certain and each.text.isdecimal() and _SKIPPED.search(each.before)
    ]
    if len(skipped) == 1 and _TAIL_START.search(code):
        ((slot, count),) = skipped
        code = _TAIL_START.sub(str(count + 1), code, count=1)
        used.add(slot)
    return code, used


def _variable(request: Request) -> str | None:
    namings = (re.match(naming, request.text, re.IGNORECASE | re.ASCII) for naming in _NAMINGS)
    names = (found[found.lastindex or 0] for found in namings if found)
    return next((name for name in names if name not in word_list("function")), None)
