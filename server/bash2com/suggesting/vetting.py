"""Decides whether a command may be offered for a request, and how well it answers it."""

from collections.abc import Sequence
from dataclasses import dataclass

from bash2com.glossary import entries
from bash2com.phrasing.clause import Reading
from bash2com.phrasing.reader import read_code
from bash2com.suggesting.aim import is_aimed_right, splits_names
from bash2com.suggesting.deeds import deed_of, is_inert_until_filled
from bash2com.suggesting.match import Match, compare
from bash2com.suggesting.operands import Filled
from bash2com.suggesting.orders import asks_for
from bash2com.suggesting.request import Literal, Request
from bash2com.suggesting.soundness import is_sound
from bash2com.suggesting.steps import Step, steps_of
from bash2com.suggesting.words import mentions

_ON_FILES = frozenset({"delete", "empty", "edit", "patch", "move", "permissions", "owner"})
_IRREVERSIBLE = _ON_FILES | {"stop"}
# Ways to ask that text or a permission be removed, without saying so.
_THINS = (
    "keep|only|squeez|dedup|collaps|cut|chop|tak|uncomment|unix|crlf"
    "|privat|protect|lock|stop|prevent|deny|revok|restrict|forbid|disabl|un(read|writ|exec)"
)


class Rejected(Exception):
    """The command must not be offered. The message says why."""


@dataclass(frozen=True)
class Vetted:
    code: str
    reading: Reading
    match: Match
    steps: Sequence[Step]
    unused_numbers: int


def vet(filled: Filled, request: Request) -> Vetted:
    code = filled.code
    steps = steps_of(code)
    if steps is None or not code.isprintable() or not is_sound(steps, request):
        raise Rejected("It is not valid, or it has an unknown option or a made-up operand.")
    unused = [literal for slot, literal in request.slots.items() if slot not in filled.used]
    left_out = [literal for literal in unused if literal.certain and not _is_implied(literal, code)]
    if any(literal.kind not in ("number", "symbol", "text") for literal in left_out):
        raise Rejected("It leaves out a name that the request gives.")
    asked = request.prose(filled.used)
    deeds = [deed_of(step) for step in steps]
    if not all(asks_for(effect, deed.step, asked) for deed in deeds for effect in deed.effects):
        raise Rejected("It makes a change that the request does not ask for.")
    if not is_aimed_right(deeds, request, asked):
        raise Rejected("It changes something other than what the request means.")
    if any(deed.effects & _ON_FILES and splits_names(deed.step, steps) for deed in deeds):
        raise Rejected("A name with a space in it would make it change other files.")
    if not is_inert_until_filled(deeds):
        raise Rejected("A part of it would run before its placeholders are filled in.")
    reading = read_code(code)
    assert reading is not None
    match = compare(asked, reading, steps)
    if match.contradicts:
        raise Rejected("Its reading contradicts the request.")
    effects = {effect for deed in deeds for effect in deed.effects}
    # A word that nothing accounts for may be the one that limits what is to be deleted.
    sweeps = "delete" in effects and ("*" in code or len(steps) > 1 or steps[0].name == "find")
    if (effects & _IRREVERSIBLE and left_out) or (
        sweeps and (match.uncovered or match.missed or not reading.known)
    ):
        raise Rejected("It cannot be undone, and does not account for all of the request.")
    if effects and "ask" in match.missed:
        raise Rejected("It does not ask first, as the request says.")
    takes_away = effects & {"edit", "permissions"} and "delete" in match.added
    if (takes_away and not mentions(_THINS, asked)) or (
        "delete" in effects and "parents" in match.added
    ):
        raise Rejected("It deletes more than the request asks.")
    return Vetted(code, reading, match, steps, len(left_out))


def _is_implied(literal: Literal, code: str) -> bool:
    """Whether it needs no slot, because it names a program or stands in the command anyway."""
    text = literal.text
    one_day = (text, literal.after) == ("24", "hours")
    return one_day or text.strip("*./") in code or entries.lookup(text) is not None
