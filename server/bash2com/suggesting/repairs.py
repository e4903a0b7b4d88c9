"""Puts in what the network cannot: a variable's name, a number that is one higher, a namespace."""

import re

from bash2com.suggesting.request import Literal, Request
from bash2com.suggesting.steps import Step, steps_of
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
# BSD's `-i` always takes a suffix.
_SED_IN_PLACE = re.compile(r"\bsed( -[En])* -i (?!'')")
# Between quotes, a tilde stays as it is.
_TILDE_IN_A_PATH = re.compile(r'^(export (?:"PATH=|PATH=")(?:\$PATH:)?)~/')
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
    code = _TILDE_IN_A_PATH.sub(r"\1$HOME/", code)
    if request.system != "linux":
        code = _SED_IN_PLACE.sub(r"\g<0>'' ", code)
    for slot, each in request.slots.items():
        if each.label in word_list("scopes") and _takes_scope(code, each):
            code += f" --{each.label} {each.text}"
            used.add(slot)
    return code, used


def _takes_scope(code: str, name: Literal) -> bool:
    """Whether it is one command that has an option for such a name, and lacks it."""
    step, *others = steps_of(code) or [Step(())]
    option = f"--{name.label}"
    is_plain = re.fullmatch(r"\w[\w.-]*", name.text, re.ASCII)
    if others or step.call is None or name.text in code or not is_plain:
        return False
    ends_in_options = step.call.separator is None and code.endswith(step.words[-1].written)
    return ends_in_options and bool(step.call.entry.accepted(option)) and not step.call.has(option)


def _variable(request: Request) -> str | None:
    namings = (re.match(naming, request.text, re.IGNORECASE | re.ASCII) for naming in _NAMINGS)
    names = (found[found.lastindex or 0] for found in namings if found)
    return next((name for name in names if name not in word_list("function")), None)
