"""What kind of script it is, how it stands to root, and which of its functions matter most."""

import re
from typing import NamedTuple

from bash2com.flow.calls import Definition
from bash2com.flow.graph import Step
from bash2com.flow.outcome import PROGRAM
from bash2com.flow.survey.whole import Sighting, Survey
from bash2com.glossary import entries
from bash2com.semantics import terms
from bash2com.semantics.terms import Term
from bash2com.shell import tree
from bash2com.shell.words import segments

_WHO_AM_I = re.compile(r"\$\{?E?UID\b|\(\(\s*E?UID\b|\bid -ur?\b|\bwhoami\b")
_IS_ROOT = re.compile(r"""(?:=|-eq|-ne|-gt)\s*["']?(?:0|root)\b""")
_INSTALLS = re.compile(r"(?<!un)install|setup|bootstrap", re.IGNORECASE)
_NO_DEEDS = ("call", "read", "unknown")
# In a function's weight, a command with an effect counts as this many.
_DEED = 10


class Handover(NamedTuple):
    program: Term
    passes_arguments: bool


def is_library(survey: Survey) -> bool:
    """Whether its top level does nothing but define functions and set itself up."""
    census = survey.census
    if not census.definitions or survey.called & census.bodies.keys():
        return False
    for _, step in census.bodies[""]:
        if step.name in (None, "eval") or (step.name in ("echo", "printf") and _always(step)):
            return False
    return not any(_acts(survey, each) for each in survey.sightings)


def _always(step: Step | None) -> bool:
    return step is not None and not step.scope.subshell and not step.scope.depth


def _acts(survey: Survey, sighting: Sighting) -> bool:
    if sighting.uncalled or sighting.file:
        return False
    if sighting.effect.rule is PROGRAM:
        return _always(survey.flow.root.step_at(sighting.offsets[0])[1])
    return sighting.effect.kind not in (*_NO_DEEDS, "run")


def is_installer(survey: Survey) -> bool:
    """A name is no evidence alone, but it tells an installer from a build that installs."""
    census = survey.census
    started = [step.name or "" for _, step in census.bodies[""] if step.name in census.calls]
    kinds = {s.effect.kind for s in survey.sightings if not s.uncalled and not s.effect.place}
    acts = "install" in kinds or {"download", "write"} <= kinds
    return acts and any(map(_INSTALLS.search, (survey.script.name, *started)))


def handover(survey: Survey) -> Handover | None:
    """The `exec` with which the script ends, if it does."""
    last = next((each for each in reversed(survey.census.bodies[""]) if each.step.node), None)
    if last is None or last.step.name != "exec" or not _always(last.step):
        return None
    if not last.words[1:] or last.words[1].text.startswith("-"):
        return None
    word = last.words[1]
    texts = last.frame.texts(last.step, segments(word))
    is_known = len(texts) == 1 and terms.literal(texts[0])
    return Handover(texts[0] if is_known else (word.text.strip('"'),), last.passes_arguments)


def checks_for_root(survey: Survey) -> bool:
    for frame, step in survey.census.commands:
        node = step.node
        is_test = isinstance(node, tree.Conditional | tree.Arithmetic) or step.name in ("[", "test")
        if node and is_test:
            code = frame.graph.source.text[node.start : node.end]
            if _WHO_AM_I.search(code) and _IS_ROOT.search(code):
                return True
    return False


def elevators(survey: Survey) -> list[str]:
    """The programs by which it takes root on this machine."""
    spots = {
        each.effect.spot
        for each in survey.sightings
        if each.effect.kind == "privilege" and each.user == "root" and not each.effect.place
    }
    names = {terms.shown(s.effect.target or ()) for s in survey.programs if s.effect.spot in spots}
    return sorted(filter(_elevates, names), reverse=True)


def _elevates(program: str) -> bool:
    entry = entries.lookup(program)
    return entry is not None and any(rule.does == "privilege" for rule in entry.effects or ())


def main_functions(survey: Survey) -> list[Definition]:
    """Its functions, those that do the most themselves first."""
    deeds: dict[str, set[int]] = {}
    for each in survey.sightings:
        spot = each.effect.through[-1] if each.effect.through else each.effect.spot
        if spot and each.effect.kind not in _NO_DEEDS and not each.file:
            deeds.setdefault(spot.function, set()).add(spot.offset)
    started = {step.name for _, step in survey.census.bodies[""]}

    def weight(definition: Definition) -> int:
        size = len(definition.frame.graph.steps) + _DEED * len(deeds.get(definition.name, ()))
        return 2 * size if definition.name in started else size

    return sorted(survey.census.definitions, key=weight, reverse=True)
