"""The survey of one script: every fact that an overview is made from."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from bash2com.flow import risks
from bash2com.flow.origins import path_of
from bash2com.flow.outcome import COMPUTED, PROGRAM, UNSEEN_FILE
from bash2com.flow.project import Flow
from bash2com.flow.risks import Risk
from bash2com.flow.running import BY_PATH
from bash2com.flow.survey.arguments import Input, command_line, standard_input
from bash2com.flow.survey.census import Census
from bash2com.flow.survey.environment import environment
from bash2com.flow.survey.reach import Reach
from bash2com.flow.survey.spellings import Spellings
from bash2com.glossary import entries, hazards
from bash2com.records import record
from bash2com.semantics import terms
from bash2com.semantics.facts import Effect, Spot
from bash2com.semantics.terms import Term
from bash2com.shell import walk

_CODE_LINE = re.compile(r"^[ \t]*[^\s#]", re.MULTILINE)


@record
class Sighting:
    """An effect, as it stands in the whole script."""

    effect: Effect
    offsets: Sequence[int]  # In the script's own file: where it is written, or what brings it in.
    calls: Sequence[int]  # The calls that lead there.
    file: str  # The sourced file that it stands in, if it does.
    uncalled: str  # The function that it waits for, if nothing is seen to call that.
    user: str  # `root` or `other`, if it acts as another user.
    spellings: Sequence[Term]  # What the unknown start of its target may come from.
    constant: bool  # That start is a variable which the script always sets, to its one spelling.


class Unread(NamedTuple):
    kind: str  # `statement`, `substitution` or `tail`.
    offset: int


class Survey:
    def __init__(self, flow: Flow, pause: Callable[[], None] = lambda: None) -> None:
        """`pause` is called often, and may raise to stop the work."""
        self.flow, self.script = flow, flow.root.script
        self.census = Census(flow, pause)
        self._spellings = Spellings(self.census)
        self._reach = Reach(self.census, self._spellings)
        self.called = self._reach.called  # The functions that the top level leads to.
        self.unread = list(dict.fromkeys(self._unread()))
        self.sightings = list(self._sightings())

    def _unread(self) -> Iterator[Unread]:
        script = self.script
        position = 0
        while position < script.run_end:
            self.census.pause()
            end = script.block_end(position)
            if script.is_broken(position) or script.dialect != "bash":
                damaged = (
                    each for each in script.statements_between(position, end) if each.problem
                )
                yield from (Unread("statement", each.start) for each in damaged)
            position = end
        for frame, step in self.census.commands:
            for segment in step.expansions:
                if (
                    segment.kind in walk.SUBSTITUTIONS
                    and frame.graph.source.inside(segment) is None
                ):
                    yield Unread("substitution", frame.origin.offset + segment.source.start)
        if rest := _CODE_LINE.search(script.text, script.run_end):
            yield Unread("tail", rest.end() - 1)

    def _sightings(self) -> Iterator[Sighting]:
        effects, root = self._reach.effects, self.flow.root.path
        damaged = {each.offset for each in self.unread if each.kind == "statement"}
        as_root = {
            (effect.spot, effect.through)
            for effect in effects
            if effect.kind == "privilege" and terms.shown(effect.target or ("0",)) in ("root", "0")
        }
        for effect, reached in effects.items():
            self.census.pause()
            spot = effect.spot
            assert spot
            # A statement that cannot be read stands in the tree as a program of its own.
            if spot.path == root and spot.offset in damaged and effect.kind in ("call", "unknown"):
                continue
            if _is_no_news(effect) or (effect.rule is COMPUTED and self._is_flag(effect)):
                continue
            user = "root" if {(spot, effect.through), (spot, ())} & as_root else "other"
            spellings = self._spelled(effect)
            yield Sighting(
                effect,
                *self._reach.offsets(effect),
                file="" if spot.path == root else spot.path,
                uncalled="" if reached.called else reached.entry.function,
                user=user if effect.elevated or effect.kind == "privilege" else "",
                spellings=spellings,
                constant=bool(spellings) and self._spellings.is_constant(effect.target or ()),
            )

    def _spelled(self, effect: Effect) -> list[Term]:
        assert effect.spot
        if not effect.target or effect.kind in ("call", "read"):
            return []
        return self._spellings.of(effect.target, (effect.spot, *effect.through)[-1].function)

    def _is_flag(self, effect: Effect) -> bool:
        """Whether a computed command is a variable that is only ever `true` or `false`."""
        assert effect.spot
        name = re.fullmatch(r"\$\{?(\w+)\}?", terms.shown(effect.target or ()))
        values = self._spellings.of_variable(name[1], effect.spot.function) if name else []
        return bool(values) and all(value in (("true",), ("false",), (":",)) for value in values)

    @cached_property
    def risks(self) -> list[tuple[Risk, Sighting]]:
        found: list[tuple[Risk, Sighting]] = []
        for sighting in self.sightings:
            self.census.pause()
            effect = sighting.effect
            if not risks.may_be_a_risk(effect):
                continue
            effect = effect._replace(doubt="") if effect.doubt == "value" else effect
            own = risks.risks_of(self.flow, [effect])
            if sighting.constant:
                own = [risk for risk in own if risk.words != hazards.risk("empty")[1]]
            found += ((risk, sighting) for risk in own)
            if effect.rule.on_path and effect.target:
                paths = [terms.joined((*s, *effect.target[1:])) for s in sighting.spellings]
                possible = [effect._replace(target=path, doubt="value") for path in paths]
                said = {risk.words for risk in own}
                more = risks.risks_of(self.flow, possible)
                found += ((risk, sighting) for risk in more if risk.words not in said)
        return found

    @cached_property
    def programs(self) -> list[Sighting]:
        return [
            each
            for each in self.sightings
            if each.effect.rule is PROGRAM
            or (each.effect.rule is BY_PATH and terms.literal(each.effect.target or ()))
        ]

    @cached_property
    def sources_unseen(self) -> bool:
        """Whether it sources a file that is not seen, and that may hold any code."""
        unseen = (each.effect for each in self.sightings if each.effect.rule is UNSEEN_FILE)
        return any(not terms.shown(each.target or ()).endswith("-release") for each in unseen)

    def inputs(self) -> list[Input]:
        evaluates = any(each.step.name == "eval" for each in self.census.commands)
        variables = environment(self.census, not (self.sources_unseen or evaluates))
        return [*command_line(self.census), *variables, *standard_input(self.census)]

    def is_sourced(self, effect: Effect) -> bool:
        """Whether a file that is run has been read, as a part of the script's own project."""
        module = self.flow.included(effect.spot) if effect.spot else None
        return module is not None and self.flow.is_beside(module.path)

    def evaluates(self, effect: Effect) -> bool:
        assert effect.spot
        step = self.flow.modules[effect.spot.path].step_at(effect.spot.offset)[1]
        return step is not None and step.name == "eval"

    def declarer(self, effect: Effect) -> str:
        """The program whose entry gave rise to an effect."""
        for name in self._programs_at.get(effect.spot, ()):
            entry = entries.lookup(name)
            if entry and any(effect.rule in (each.effects or ()) for each in entry.family()):
                return name
        return ""

    @cached_property
    def _programs_at(self) -> dict[Spot | None, list[str]]:
        found: dict[Spot | None, list[str]] = {}
        for each in self.programs:
            found.setdefault(each.effect.spot, []).append(terms.shown(each.effect.target or ()))
        return found


def _is_no_news(effect: Effect) -> bool:
    """A program that is no word, or a script that starts itself again."""
    name, only = terms.shown(effect.target or ()), terms.lone(effect.target)
    if effect.kind in ("call", "unknown") and effect.rule.how == "program":
        return name[:1] in ("", "-")
    is_itself = bool(only and only.known and only.known[0] == "script")
    return _is_stream(effect) or (is_itself and effect.kind in ("run", "unknown"))


def _is_stream(effect: Effect) -> bool:
    """`/dev/null` and its like. What is written to `/proc` and `/sys` has an effect."""
    if not effect.rule.on_path or not effect.target:
        return False
    path = path_of(effect.target)
    return effect.kind != "delete" and (
        terms.STREAM in terms.marks(effect.target)
        or (path.startswith("/dev/") and hazards.among("streams", path))
    )
