"""The effects by which a function is known, and what it calls and reads to bring them about."""

from typing import Literal, NamedTuple

from bash2com.flow.calls import Definition
from bash2com.flow.functions import interface, printing
from bash2com.flow.functions.steps import called_by, once
from bash2com.flow.graph import Step
from bash2com.flow.outcome import PROGRAM
from bash2com.semantics import terms
from bash2com.semantics.facts import Effect, Spot
from bash2com.shell import tree

_FARTHEST = 3


class Deed(NamedTuple):
    effect: Effect
    # `own`: by a command of its own. `asked`: by a function, on a target that this one gives it.
    reach: Literal["own", "asked", "deep"]
    step: Step | None  # The command of its own that does it or asks for it.
    program: str
    as_root: bool


@once
def callees(definition: Definition, arm: tree.Arm | None = None) -> dict[str, list[Step]]:
    """The functions that it calls by name, with the calls. Those that only report are left out."""
    found: dict[str, list[Step]] = {}
    for step in definition.steps(arm):
        called = called_by(definition, step)
        if not all(printing.is_reporter(each) or printing.echoes(each) for each in called):
            found.setdefault(called[0].name, []).append(step)
    return found


@once
def effects(definition: Definition, arm: tree.Arm | None = None) -> list[Deed]:
    """All of them. Those of its own commands are certain if they are when that command runs."""
    frame = definition.frame
    flow = frame.module.flow
    calls = {step for steps in callees(definition, arm).values() for step in steps}
    steps = {frame.spot(step): step for step in definition.steps(arm)}
    found = []
    for step in definition.steps(arm):
        if step not in calls and (step.written or not called_by(definition, step)):
            found += flow.effects(frame, [step])
    found += flow.effects(frame, sorted(calls, key=lambda step: step.order))
    programs: dict[Spot | None, str] = {}
    for effect in found:
        if effect.rule is PROGRAM:
            programs[effect.spot] = terms.shown(effect.target or ())
    others = {e.spot for e in found if e.kind == "privilege" and e.target not in (None, ("root",))}
    deeds = []
    for effect in found:
        own = steps.get(effect.spot) if effect.spot else None
        asking = next((steps[spot] for spot in effect.through if spot in steps), None)
        reach: Literal["own", "asked", "deep"] = "own" if own else "asked" if asking else "deep"
        as_root = effect.elevated and effect.spot not in others
        if own and not effect.certain and _differs_only_in_values(definition, own, effect):
            effect = effect._replace(certain=True, target=(terms.Unknown(effect.written),))
        deeds.append(Deed(effect, reach, own or asking, programs.get(effect.spot, ""), as_root))
    return deeds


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
def _distances(definition: Definition, arm: tree.Arm | None) -> dict[str, int]:
    """How many calls away each function is. A far one with subcommands leads everywhere."""
    found, waiting = {definition.name: 0}, [definition]
    for caller in waiting:
        distance = found[caller.name] + 1
        for step in definition.steps(arm) if caller is definition else caller.frame.graph.steps:
            for callee in called_by(caller, step):
                if callee.name not in found and not (distance > 1 and _is_a_hub(callee)):
                    found[callee.name] = distance
                    waiting += [] if printing.is_reporter(callee) else [callee]
    return found


@once
def _is_a_hub(definition: Definition) -> bool:
    calls_back = definition.frame.module.flow.cycles.joins(definition.name, definition.name)
    return calls_back and len(interface.choices(definition)) > _FARTHEST


def _is_near(definition: Definition, arm: tree.Arm | None, deed: Deed) -> bool:
    doer = deed.effect.spot.function if deed.effect.spot else ""
    if deed.reach != "deep" or not doer:
        return True
    distance = _distances(definition, arm).get(doer)
    return distance is not None and (distance <= _FARTHEST or deed.effect.kind == "delete")


@once
def main_effects(definition: Definition, arm: tree.Arm | None = None) -> list[Deed]:
    """What it changes, sends, fetches and runs. Temporary files and logs are left out."""
    return [
        deed
        for deed in effects(definition, arm)
        if deed.effect.kind not in ("call", "read", "decode", "privilege")
        and deed.effect.rule.how not in ("option", "undeclared", "bound")
        and not (deed.effect.rule.on_path and _is_temporary(deed.effect))
        and deed.program != "mktemp"
        and not printing.is_log(deed.effect)
        and _is_near(definition, arm, deed)
    ]


def _is_temporary(effect: Effect) -> bool:
    first = effect.target[0] if effect.target else ""
    if isinstance(first, str):
        return first.startswith(("/dev/null", "/dev/std", "/dev/tty", "/dev/fd/"))
    return terms.TEMPORARY in first.marks


def programs(definition: Definition, arm: tree.Arm | None = None) -> dict[str, Step]:
    """Those that its own commands run, each with the first that does."""
    found: dict[str, Step] = {}
    for deed in effects(definition, arm):
        if deed.reach == "own" and deed.step and deed.effect.rule is PROGRAM:
            found.setdefault(terms.shown(deed.effect.target or ()), deed.step)
    return found


def files_read(definition: Definition, arm: tree.Arm | None = None) -> list[Deed]:
    return [
        deed
        for deed in effects(definition, arm)
        if deed.reach == "own" and deed.effect.kind == "read" and deed.effect.rule.on_path
        if deed.effect.target and not _is_temporary(deed.effect) and not deed.effect.place
    ]
