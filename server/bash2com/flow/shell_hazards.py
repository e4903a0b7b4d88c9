"""Risks in what a command does to the shell itself: variables, descriptors, endless forking."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bash2com.flow.graph import Step
from bash2com.flow.origins import path_of
from bash2com.glossary import hazards
from bash2com.glossary.effects import Rule
from bash2com.semantics import signs, terms
from bash2com.semantics.facts import Effect
from bash2com.shell import tree
from bash2com.shell.words import segments

if TYPE_CHECKING:
    from bash2com.flow.frame import Frame

_APPEND = Rule("write", how="append")
_FARTHEST_OPENING = 10_000


def effects(frame: "Frame", step: Step, node: tree.Simple) -> Iterator[Effect]:
    sets = step.sets or node.assignments or step.name == "set"
    found = list(_of_settings(frame, step, node)) if sets else []
    found += _through_descriptors(frame, step, node) if node.redirects else ()
    if step.name and step.name == frame.origin.function and _only_forks(frame, step):
        found.append(signs.hazard(*hazards.risk("fork_bomb")))
    for effect in found:
        yield effect._replace(spot=frame.spot(step))


def _of_settings(frame: "Frame", step: Step, node: tree.Simple) -> Iterator[Effect]:
    def text(word: tree.Word) -> str:
        # As written: working out every value would cost more than it could tell.
        runs = segments(word)
        return frame.without_holes(
            "".join(run.inner if run.kind == "literal" else run.source.text for run in runs)
        )

    for assignment in node.assignments:
        if assignment.name in hazards.variables():
            yield from signs.of_variable(text(assignment.word))
    if step.name == "set" or not hazards.variables().keys().isdisjoint(step.sets):
        yield from signs.of_builtin(step.name or "", [text(word) for word in node.words[1:]])


def _through_descriptors(frame: "Frame", step: Step, node: tree.Simple) -> Iterator[Effect]:
    """Writes to a file that an earlier `exec` has opened."""
    for redirect in node.redirects if step.name != "exec" else ():
        number = redirect.target.text
        if redirect.operator != ">&" or not number.isdigit() or number in ("1", "2"):
            continue
        end = frame.spot(step).offset
        opens = re.compile(rf"(?<![\w$]){number}(?=[<>])")
        places = opens.finditer(frame.module.script.text, max(0, end - _FARTHEST_OPENING), end)
        for place in list(places)[-1:] if frame.holes is None else ():
            yield from _opened(*frame.module.step_at(place.start()), number)


def _opened(frame: "Frame", step: Step | None, number: str) -> Iterator[Effect]:
    if step is None or step.name != "exec" or not isinstance(step.node, tree.Simple):
        return
    for opening in step.node.redirects:
        if opening.descriptor == number and opening.operator in (">", ">>", ">|", "<>"):
            for path in frame.texts(step, segments(opening.target)):
                if path and not hazards.among("streams", path_of(path)):
                    yield Effect(_APPEND, terms.bare(path), certain=False)


def _only_forks(frame: "Frame", step: Step) -> bool:
    """Whether a function does nothing but call itself, more than once and side by side."""
    if step.scope.depth:
        return False
    commands = [each for each in frame.graph.steps if isinstance(each.node, tree.Simple)]
    return (
        len(commands) > 1
        and all(each.name == step.name and not each.scope.depth for each in commands)
        and bool(commands[0].scope.subshell)
    )
