"""Whether an argument looks like what its program takes there: a port, a user, a file."""

import re

from bash2com.suggesting.request import Request
from bash2com.suggesting.steps import Argument, Step
from bash2com.suggesting.words import extension, mentions, table

_BEFORE_AN_ENDING = r"(extensions?|suffix|end\w*( with| in)?|type|format|to|as|and|or|,)$"
_AFTER_AN_ENDING = r"files?|extensions?|format|ones|and|or|,|to|images?|documents?"


def is_fit(step: Step, argument: Argument, request: Request) -> bool:
    text = argument.value.text
    if not argument.value.literal:
        return True
    # The tables go by the glossary's name for the argument, alone or after its program.
    keys = (f"{step.name} {argument.option}", f"{step.name} {argument.name}", argument.name)
    shape = next((table("shapes")[key] for key in keys if key in table("shapes")), ".*")
    misfit = next((table("misfits")[key] for key in keys if key in table("misfits")), "$^.")
    if not re.fullmatch(shape, text, re.DOTALL) or re.fullmatch(misfit, text, re.DOTALL):
        return False
    return not (
        _swallows_an_option(argument, request)
        or _reads_a_folder(step, argument, request)
        or _is_another_kind_of_file(step, argument)
        or _takes_prose_for_an_ending(argument, request)
    )


def _is_another_kind_of_file(step: Step, argument: Argument) -> bool:
    ending = re.search(r"\w\.([a-z]\w{0,3})$", argument.value.text.lower())
    kinds = table("reads").get(step.name)
    is_read = argument.kind == "path" and argument.option in ("", "<")
    return bool(ending and kinds and is_read and ending[1] not in kinds.split())


def _swallows_an_option(argument: Argument, request: Request) -> bool:
    """As `-n` does in `renice -n -p 1`."""
    text = argument.value.text
    is_an_option = re.fullmatch("-[a-zA-Z]{1,2}", text) and text not in request.text.split()
    return bool(is_an_option) and argument.name in ("value", "name", "user", "host", "port", "text")


def _reads_a_folder(step: Step, argument: Argument, request: Request) -> bool:
    text = argument.value.text
    folders = {".", "..", "~"} | {each.text for each in request.slots.values() if each.is_folder}
    takes_a_file = argument.name == "input" or step.name in ("truncate", "shred")
    if not takes_a_file or not (text in folders or text.endswith("/")):
        return False
    assert step.call
    return step.name not in ("rg", "ag", "ack", "diff") and not step.call.has("-r", "-R")


def _takes_prose_for_an_ending(argument: Argument, request: Request) -> bool:
    """As `*.cart` does for "the file cart"."""
    ending = re.search(r"\*\.(\w{4,})$", argument.value.text)
    return ending is not None and any(
        literal.kind == "word"
        and literal.text == ending[1]
        and not extension(literal.text)
        and not mentions(_BEFORE_AN_ENDING, literal.before)
        and not re.fullmatch(_AFTER_AN_ENDING, literal.after)
        for literal in request.slots.values()
    )
