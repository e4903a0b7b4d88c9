"""Decides whether a command may be offered for a request, and how well it answers it.

Word lists miss unusual wordings. So where no harm can come of it, a fault is only a doubt, which
the network's certainty may outweigh.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from bash2com.flow.project import Flow
from bash2com.flow.redirecting import TRUNCATE
from bash2com.phrasing.clause import Reading
from bash2com.phrasing.reader import read_code
from bash2com.shell.script import Script
from bash2com.suggesting import accounts, limits
from bash2com.suggesting.aim import is_aimed_right, splits_names
from bash2com.suggesting.changes import Change, changes_of, may_hide_a_change
from bash2com.suggesting.match import Match, compare, prose_of
from bash2com.suggesting.operands import PLACEHOLDER, Filled
from bash2com.suggesting.orders import is_idle, is_ruled_out, may_be_implied, unasked
from bash2com.suggesting.request import Request
from bash2com.suggesting.soundness import invented, is_sound, may_be_known
from bash2com.suggesting.steps import Step, steps_of
from bash2com.suggesting.words import mentions

# Ways to ask that text or a permission be removed, without saying so.
_THINS = (
    "keep|only|squeez|dedup|collaps|cut|chop|tak|uncomment|unix|crlf"
    "|read.?only|privat|protect|lock|stop|prevent|deny|revok|restrict|forbid|disabl|un(read|writ|exec)"
    "|nobody|no.?one|should(n'?t| not)|block|owner|forget|apply|undo|can'?t|patch|diff|trailing"
)
_EXCEPTION = r"except|exclud|other than|apart from|(not|no|\w+n't|without)( \w+){0,3} (§|\d)"

Doubt: TypeAlias = Literal["unasked", "unnamed", "negation", "invented"]


class Rejected(Exception):
    """The command must not be offered. The message says why."""


class Lacks(Rejected):
    """It needs an option, to leave out what the request rules out."""

    def __init__(self, option: str) -> None:
        super().__init__(f"It lacks {option}.")
        self.option = option


@dataclass(frozen=True)
class Vetted:
    code: str
    reading: Reading
    match: Match
    steps: Sequence[Step]
    doubts: frozenset[Doubt]
    changes: Sequence[Change]
    used: frozenset[str]  # Slots.


def vet(filled: Filled, request: Request) -> Vetted:
    code = filled.code
    steps = steps_of(code)
    if steps is None or not code.isprintable() or not is_sound(steps, request):
        raise Rejected("It is not valid, or it has an unknown option.")
    if accounts.misplaces(steps, request) or accounts.doubles(steps, request):
        raise Rejected("It puts a name or a number of the request in the wrong place.")
    if not accounts.has_the_programs(steps, request):
        raise Rejected("It does not use the program that the request names.")
    # In "drain the node", the word is an order even if it also gives the subcommand.
    names = {word for step in steps for word in step.name.split()}
    asked = request.prose({slot for slot in filled.used if request.slots[slot].text not in names})
    flow = Flow(Script(code))
    changes = list(changes_of(flow, steps))
    doubts: set[Doubt] = set()
    if made_up := invented(steps, request):
        if changes or not all(may_be_known(*each) for each in made_up):
            raise Rejected("It has a made-up operand.")
        doubts.add("invented")
    if unwanted := unasked(changes, asked):
        if not all(may_be_implied(change, asked) for change in unwanted):
            raise Rejected("It makes a change that the request does not ask for.")
        doubts.add("unasked")
    if PLACEHOLDER.search(code) and not all(each.waits_for_placeholder for each in changes):
        raise Rejected("A part of it would run before its placeholders are filled in.")
    reading = read_code(code, flow)
    assert reading is not None
    if not reading.known and any(may_hide_a_change(step, changes) for step in steps):
        raise Rejected("What it changes is not known.")
    said = prose_of(reading)
    if len(steps) == 1 and (option := limits.lacking_option(asked, said, steps[0], bool(changes))):
        raise Lacks(option.spellings[0])
    if limits.is_broken(asked, said, changes, steps) or limits.takes_what_is_spared(
        request, changes
    ):
        raise Rejected("It does what the request rules out.")
    _vet_changes(changes, steps, request, asked, said)
    match = compare(asked, reading, steps)
    is_grave = not all(change.is_mild for change in changes)
    selects = any(step.search or step.name.endswith("grep") for step in steps[:1])
    is_exception = is_grave or mentions(_EXCEPTION, asked) or (selects and "files" in asked)
    if match.contradicts or (match.drops_a_negation and is_exception):
        raise Rejected("Its reading contradicts the request.")
    if match.drops_a_negation:
        doubts.add("negation")
    left_out = accounts.left_out(filled, request, match)
    targets = [literal for literal in left_out if literal.kind != "symbol" or changes]
    drops = accounts.lacks_a_scope(code, request) or accounts.breaks_a_list(filled, request)
    drops |= is_grave and accounts.lacks_an_age(filled, request, match)
    if drops or any(
        is_grave or (changes and name.label) or accounts.is_surely_a_target(name)
        for name in targets
    ):
        raise Rejected("It leaves out a name or a number that the request gives.")
    if left_out:
        doubts.add("unnamed")
    if changes:
        sweeps = "*" in code or len(steps) > 1 or steps[0].search is not None
        _vet_reading_of_changes(changes, sweeps, reading, match, asked)
    return Vetted(code, reading, match, steps, frozenset(doubts), changes, filled.used)


def vet_or_complete(filled: Filled, request: Request) -> Vetted:
    try:
        return vet(filled, request)
    except Lacks as lack:
        (step,) = steps_of(filled.code) or [Step(())]
        assert step.call
        at = step.call.names[-1][0].end
        # `tar xzf` must keep its first word.
        at = len(filled.code) if step.call.entry.dashless else at
        code = f"{filled.code[:at]} {lack.option}{filled.code[at:]}"
        return vet(filled._replace(code=code), request)


def _vet_changes(
    changes: Sequence[Change], steps: Sequence[Step], request: Request, asked: str, said: str
) -> None:
    if is_ruled_out(changes, asked, said):
        raise Rejected("It makes a change that the request rules out.")
    if is_idle(changes, steps, asked):
        raise Rejected("It does not make the change that the request asks for.")
    if not is_aimed_right(changes, steps, request, asked):
        raise Rejected("It changes something other than what the request means.")
    on_files = (each for each in changes if each.rule.on_path and each.step.words)
    if any(splits_names(each.step, steps) for each in on_files if each.rule is not TRUNCATE):
        raise Rejected("A name with a space in it would make it change other files.")


def _vet_reading_of_changes(
    changes: Sequence[Change], sweeps: bool, reading: Reading, match: Match, asked: str
) -> None:
    if match.does_another_thing:
        raise Rejected("It makes another change than the request asks for.")
    deletes = any(each.rule.does == "delete" and each.rule.how != "moved" for each in changes)
    # A word that nothing accounts for may be the one that limits what is to be deleted.
    if deletes and sweeps and (match.uncovered or match.missed or not reading.known):
        raise Rejected("It cannot be undone, and does not account for all of the request.")
    runs_theirs = all(each.rule.does == "run" for each in changes)
    if not reading.known and not runs_theirs and (match.uncovered or match.missed):
        raise Rejected("It changes something, and nothing shows that it is what was asked.")
    if "ask" in match.missed and any(each.rule.on_path or not each.is_mild for each in changes):
        raise Rejected("It does not ask first, as the request says.")
    alters = any(
        each.rule.on_path and (each.rule.how == "edit" or each.rule.does == "permissions")
        for each in changes
    )
    thins = "delete" in match.added and not mentions(_THINS, asked)
    if (alters and thins) or (deletes and "parents" in match.added):
        raise Rejected("It deletes more than the request asks.")
