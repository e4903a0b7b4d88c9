"""The effects by which a function is known, and what it calls and reads to bring them about."""

import re
from collections import Counter
from typing import NamedTuple

from bash2com.flow.calls import Definition
from bash2com.flow.functions import naming, printing
from bash2com.flow.functions.main_path import ANY, Given, given_by, gives_up, main_path, texts_at
from bash2com.flow.functions.steps import called_by, command_of, once
from bash2com.flow.graph import Step
from bash2com.flow.outcome import PROGRAM
from bash2com.semantics import terms
from bash2com.semantics.facts import Effect, Spot

_FARTHEST = 2
_SCRATCH = re.compile(
    r"(?i)(?<![a-z])(?:te?mp(?:file|dir)?|lock(?:file)?|part_(?:path|file))(?![a-z])|\$\$|\$RANDOM"
)


class Deed(NamedTuple):
    effect: Effect
    step: Step  # The function's own command that does it, or that calls for it.
    doer: Definition  # The function in which the command that does it stands.
    is_own: bool
    program: str
    as_root: bool
    varies: bool  # Its command may have other targets in its place.


@once
def callees(definition: Definition) -> dict[str, list[Step]]:
    """The functions that it calls by name, with the calls. Those that only report are left out."""
    found: dict[str, list[Step]] = {}
    for step in definition.frame.graph.steps:
        called = called_by(definition, step)
        if not all(printing.is_reporter(each) or printing.echoes(each) for each in called):
            found.setdefault(called[0].name, []).append(step)
    return found


def is_talk(definition: Definition, step: Step) -> bool:
    """Whether a step calls something that only shows or logs a message."""
    if called := called_by(definition, step):
        return all(printing.is_reporter(each) or printing.echoes(each) for each in called)
    name, given = command_of(step.node)
    return naming.suggests_logging(step.name or "") or (
        len(given) == 1
        and naming.suggests_showing(name)
        and printing.kind_of(printing.text_of("", given)) == "message"
    )


def _reached(
    definition: Definition, step: Step, given: Given, depth: int = 1
) -> dict[Spot, Definition]:
    """The commands on the main paths of a call and of the calls in it, with their functions."""
    called = called_by(definition, step)
    if len(called) != 1 or step.scope.subshell == "substitution" or is_talk(definition, step):
        return {}
    if gives_up(called[0]) and (step.scope.depth or naming.suggests_giving_up(called[0].name)):
        return {}
    passed = given_by(command_of(step.node)[1], texts_at(definition, step, given))
    return _reached_in(called[0], passed, depth)


@once
def _reached_in(definition: Definition, given: Given, depth: int) -> dict[Spot, Definition]:
    path = main_path(definition, given)
    found = {}
    for step in path.steps:
        if step not in path.undecided:
            found[definition.frame.spot(step)] = definition
            found.update(_reached(definition, step, given, depth + 1) if depth < _FARTHEST else {})
    return found


@once
def _of_step(definition: Definition, step: Step) -> list[Effect]:
    return definition.frame.module.flow.effects(definition.frame, [step])


@once
def effects(definition: Definition, given: Given = ANY) -> list[Deed]:
    """Those of its main path and of its near callees', and every deletion of its own."""
    path = main_path(definition, given)
    deeds = []
    for step in sorted({*path.steps, *path.failing}, key=lambda step: step.order):
        spot, fails = definition.frame.spot(step), step in path.failing
        doers = {**({} if fails else _reached(definition, step, given)), spot: definition}
        if (
            len(doers) == 1
            and not step.written
            and (called_by(definition, step) or is_talk(definition, step))
        ):
            continue
        found = [each for each in _of_step(definition, step) if each.spot in doers]
        programs = {e.spot: terms.shown(e.target or ()) for e in found if e.rule is PROGRAM}
        users = {
            e.spot for e in found if e.kind == "privilege" and e.target not in (None, ("root",))
        }
        variants = Counter((e.spot, e.rule, e.written) for e in found)
        for effect in found:
            assert effect.spot is not None
            doer = doers[effect.spot]
            if fails and not deletes(effect):
                continue
            is_own = effect.spot == spot
            varies = variants[effect.spot, effect.rule, effect.written] > 1
            if is_own and not effect.certain and _differs_only_in_values(definition, step, effect):
                effect, varies = effect._replace(certain=True), True
            as_root = effect.elevated and effect.spot not in users
            program = programs.get(effect.spot, "")
            deeds.append(Deed(effect, step, doer, is_own, program, as_root, varies))
    return deeds


def deletes(effect: Effect) -> bool:
    return effect.kind == "delete" and not effect.rule.how


def _differs_only_in_values(definition: Definition, step: Step, effect: Effect) -> bool:
    """Whether an effect is uncertain only as to what the word for its target holds."""
    if effect.rule.possible or effect.doubt or effect.later or not effect.written:
        return False
    ways = definition.frame.outcome(step).ways
    shapes = {
        (*(v.text for v in way[:1]), *(v.text for v in way if v.text[:1] == "-")) for way in ways
    }
    return len(shapes) <= 1 and len(set(map(len, ways))) <= 1 and "$" in effect.written


@once
def changes(definition: Definition, given: Given = ANY, with_logs: bool = False) -> list[Deed]:
    """What it changes, sends, fetches and runs."""
    return [
        deed
        for deed in effects(definition, given)
        if deed.effect.kind not in ("call", "read", "decode", "privilege")
        and deed.effect.rule.how not in ("option", "undeclared", "bound")
        and deed.program != "mktemp"
        and (with_logs or not printing.is_log(deed.effect))
        and not is_on_a_device(deed.effect)
    ]


def is_on_a_device(effect: Effect) -> bool:
    shown = terms.shown(effect.target or ())
    return shown.startswith(("/dev/null", "/dev/std", "/dev/tty", "/dev/fd/"))


def is_temporary(effect: Effect) -> bool:
    """Whether `mktemp` made its target."""
    first = effect.target[0] if effect.target else ""
    return effect.rule.on_path and not isinstance(first, str) and terms.TEMPORARY in first.marks


def is_scratch(effect: Effect) -> bool:
    """Whether its target is temporary, or is named as if it were."""
    spelled = f"{effect.written} {terms.shown(effect.target or ())}"
    adds = effect.kind == "write" and effect.rule.how != "edit"
    logs = adds and re.search(r"(?i)[_.]log\W*$", spelled) is not None
    return (
        logs
        or is_temporary(effect)
        or (effect.rule.on_path and _SCRATCH.search(spelled) is not None)
    )


def files_read(definition: Definition, given: Given = ANY) -> list[Deed]:
    return [
        deed
        for deed in effects(definition, given)
        if deed.is_own and deed.effect.target and not deed.effect.place
        if (deed.effect.kind == "read" and deed.effect.rule.on_path)
        or (deed.effect.kind in ("run", "unknown") and deed.step.name in (".", "source"))
        if not is_scratch(deed.effect) and not is_on_a_device(deed.effect)
    ]
