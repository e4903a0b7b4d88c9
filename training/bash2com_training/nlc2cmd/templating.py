"""Replaces a command's operands by their types, as in `find Path -name Regex`."""

import re

from bash2com.suggesting.steps import Argument, Step, steps_of

_BY_NAME = {
    "Timespan": r"days|minutes|seconds|duration|interval",
    "Size": r"size",
    "Permission": r"mode|mask",
    "DateTime": r"time|date",
    "Quantity": r"count|levels|depth|width",
}


def templated(command: str) -> str:
    """The command itself if it cannot be parsed. Its utilities and flags never change."""
    edits: dict[tuple[int, int], str] = {}
    for step in steps_of(command) or ():
        for argument in () if step.embedded else step.arguments:
            word = step.word_of(argument)
            runs = any(s.kind.startswith(("command", "process")) for s in word.segments)
            telling = (
                argument.option == "-type"
                or word.text == "{}"
                or (argument.name == "program" and not step.call)
            )
            if not runs and not telling and word.start < word.end:
                edits[word.start, word.end] = _option_of(step, argument) + _type(step, argument)
    for (start, end), text in sorted(edits.items(), reverse=True):
        command = command[:start] + text + command[end:]
    return " ".join(command.split())


def _option_of(step: Step, argument: Argument) -> str:
    """The part of an argument's word that is an option."""
    word = step.word_of(argument)
    if word is argument.value or step.call is None:
        return ""
    option = word.text.removesuffix(argument.value.text)
    given = next(given for given in step.call.given if argument.value in given.values)
    assert given.option is not None
    if option == "-":
        return given.option.spellings[0] + " "
    return option if option.endswith("=") or given.option.optional else option + " "


def _type(step: Step, argument: Argument) -> str:
    if argument.kind == "path":
        return "Path" if step.name == "find" and not argument.option else "File"
    if argument.kind in ("code", "script"):
        return "Program"
    named = (kind for kind, names in _BY_NAME.items() if re.fullmatch(names, argument.name))
    return next(named, "Number" if argument.value.text.isdigit() else "Regex")
