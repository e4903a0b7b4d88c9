"""Every command of a script, found once and sorted for the questions about all of it."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from bash2com.flow import writes
from bash2com.flow.calls import Definition
from bash2com.flow.frame import Frame
from bash2com.flow.graph import Step
from bash2com.flow.project import Flow
from bash2com.semantics.facts import Spot
from bash2com.shell import tree
from bash2com.shell.words import assignment

_ALL_ARGUMENTS = re.compile(r'"?\$(?:[@*]|\{[@*](?::1)?\}|\{1\+"\$@"\})"?')


class Command(NamedTuple):
    frame: Frame
    step: Step

    @property
    def spot(self) -> Spot:
        return self.frame.spot(self.step)

    @property
    def function(self) -> str:
        return self.frame.origin.function

    @property
    def words(self) -> tuple[tree.Word, ...]:
        node = self.step.node
        return tuple(writes.unwrapped(node.words)) if isinstance(node, tree.Simple) else ()

    @property
    def passes_arguments(self) -> bool:
        """Whether it hands on all of its own function's or script's arguments."""
        return any(_ALL_ARGUMENTS.fullmatch(word.text) for word in self.words[1:])

    def is_local(self, name: str) -> bool:
        return self.frame.is_body and name in self.frame.graph.locals

    def assignments(self) -> list[tree.Assignment]:
        """Those that last: `a=1` and `local a=1`, but not `a=1 command`."""
        node = self.step.node
        if not isinstance(node, tree.Simple) or not node.words:
            return list(node.assignments) if isinstance(node, tree.Simple) else []
        name, *rest = self.words
        declared = map(assignment, rest) if name.text in writes.DECLARATIONS else ()
        return [each for each in declared if each]


class Census:
    def __init__(self, flow: Flow, pause: Callable[[], None]) -> None:
        """`pause` is called often, and may raise to stop the work."""
        self.flow, self.pause = flow, pause
        self.commands: list[Command] = []  # Those of the script's own file.
        self.definitions: list[Definition] = []
        self.bodies: dict[str, list[Command]] = {"": []}  # By function; the top level has no name.
        self.calls: dict[str, list[Command]] = {}  # By the function that they name.
        self.setters: dict[str, list[Command]] = {}  # By variable, in sourced files too.
        self.set_by_the_system: set[str] = set()  # In files that differ from machine to machine.
        self._by_scope: dict[tuple[str, str], list[Command]] = {}
        for module in list(flow.modules.values()):
            for block in module.blocks():
                for command in _within(block):
                    self._add(command, module is flow.root)

    def _add(self, command: Command, own: bool) -> None:
        self.pause()
        frame, step = command
        if not self.flow.is_beside(frame.module.path):
            self.set_by_the_system |= step.sets
            return
        for name in step.sets:
            self.setters.setdefault(name, []).append(command)
            scope = command.function if command.is_local(name) else ""
            self._by_scope.setdefault((name, scope), []).append(command)
        if not own:
            return
        self.commands.append(command)
        self.bodies.setdefault(command.function, []).append(command)
        if isinstance(step.node, tree.Function):
            self.definitions.append(frame.definition(step))
        elif step.name and self.flow.is_function(step.name):
            self.calls.setdefault(step.name, []).append(command)

    def reached(self, by: Callable[[Command], bool]) -> list[Command]:
        """The top level's commands, and those of functions that it reaches by calls of one kind."""
        found, seen = list(self.bodies[""]), {""}
        for command in found:
            name = command.step.name
            if name and name not in seen and name in self.bodies and by(command):
                seen.add(name)
                found += self.bodies[name]
        return found

    def setters_for(self, name: str, function: str) -> list[Command]:
        """The commands that may set the variable which a function knows by a name."""
        return self._by_scope.get((name, function)) or self._by_scope.get((name, ""), [])


def _within(frame: Frame) -> Iterator[Command]:
    for step in frame.graph.steps:
        yield Command(frame, step)
        if isinstance(step.node, tree.Function):
            yield from _within(frame.definition(step).frame)
