"""The surveys of all the shell code in one file, merged, with the file's own lines and spelling."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from bash2com.flow.calls import Definition
from bash2com.flow.risks import HARMS, Risk
from bash2com.flow.survey import character
from bash2com.flow.survey.arguments import Input
from bash2com.flow.survey.whole import Sighting, Survey
from bash2com.phrasing.overview.claims import Lines
from bash2com.semantics import terms


@dataclass(frozen=True)
class Surveyed:
    """The code that one shell runs."""

    survey: Survey
    line_of: Callable[[int], int]  # From an offset in the script to a line of the file.
    restored: Callable[[Any], Any]  # Gives text the spelling that it has in the file.
    risks: Sequence[tuple[str, int]] = ()  # Those of the syntax around it, each with its line.


class Found(NamedTuple):
    sighting: Sighting
    lines: Lines
    calls: Lines
    part: Surveyed

    @property
    def name(self) -> str:
        return terms.shown(self.sighting.effect.target or ())


class Findings:
    def __init__(self, parts: Sequence[Surveyed], is_script: bool) -> None:
        self.parts = parts
        self.script = parts[0].survey if is_script else None  # If that is all of the file.
        self.is_library = self.script is not None and character.is_library(self.script)
        self._found = {
            id(sighting): _located(part, sighting)
            for part in parts
            for sighting in part.survey.sightings
        }
        self.effects = list(self._found.values())

    @cached_property
    def risks(self) -> list[tuple[Risk, Found]]:
        """Worst first."""
        found = [
            (risk._replace(subject=part.restored(risk.subject)), self._found[id(sighting)])
            for part in self.parts
            for risk, sighting in part.survey.risks
        ]
        return sorted(found, key=lambda pair: HARMS.index(pair[0].harm))

    @cached_property
    def programs(self) -> dict[str, list[Found]]:
        found: dict[str, list[Found]] = {}
        for part in self.parts:
            for sighting in part.survey.programs:
                each = self._found[id(sighting)]
                found.setdefault(each.name, []).append(each)
        return found

    @cached_property
    def inputs(self) -> list[tuple[Input, int]]:
        """Each with its line. The variables that stand for a host's expressions are none."""
        return [
            (part.restored(each), part.line_of(each.offset))
            for part in self.parts
            for each in part.survey.inputs()
            if part.restored(each.name) == each.name
        ]

    @cached_property
    def functions(self) -> list[tuple[Definition, Surveyed]]:
        """The main ones first."""
        return [
            (each, part)
            for part in self.parts
            for each in character.main_functions(part.survey)
            if part.restored(each.name) == each.name
        ]


def _located(part: Surveyed, sighting: Sighting) -> Found:
    effect = sighting.effect
    target, place, spellings = part.restored((effect.target, effect.place, sighting.spellings))
    if (target, place, spellings) != (effect.target, effect.place, sighting.spellings):
        effect = effect._replace(target=target, place=place)
        sighting = replace(sighting, effect=effect, spellings=spellings)
    lines, calls = (tuple(map(part.line_of, each)) for each in (sighting.offsets, sighting.calls))
    return Found(sighting, lines, calls, part)
