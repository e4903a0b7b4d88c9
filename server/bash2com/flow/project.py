"""A script with the files that it sources: the door to everything that flow knows."""

import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import TypeAlias

from bash2com.errors import LimitError
from bash2com.flow import calls, words, writes
from bash2com.flow.calls import Definition
from bash2com.flow.cycles import Cycles
from bash2com.flow.frame import Frame
from bash2com.flow.globals import Globals
from bash2com.flow.graph import Step
from bash2com.flow.ledger import Ledger
from bash2com.flow.module import Module
from bash2com.flow.origins import Transfer
from bash2com.flow.outcome import RECURSION
from bash2com.flow.risks import Risk
from bash2com.flow.surroundings import Setter
from bash2com.flow.words import Items, Values
from bash2com.semantics import terms
from bash2com.semantics.facts import Effect, Spot
from bash2com.shell import tree
from bash2com.shell.script import Script
from bash2com.shell.words import segments

# The text of the file at a path; None if it is missing, too large, or no regular file.
FileReader: TypeAlias = Callable[[str], str | None]

MOST_FILES = 64
# Lookups, wrappers and calls all count, and each costs about a dozen of Python's frames.
_MOST_DEPTH = 48
_EMPTY_PARENTHESES = re.compile(r"[ \t]*\([ \t]*\)")
_DIRECTIVE = re.compile(r"""#[ \t]*shellcheck[ \t].*?\bsource=["']?([^\s"']+)""")
_script_of = lru_cache(maxsize=MOST_FILES)(Script)


class _Depth:
    """Counts how deep the work has gone. Entering says whether it may go on."""

    def __init__(self) -> None:
        self.level = 0

    def __enter__(self) -> bool:
        self.level += 1
        return self.level <= _MOST_DEPTH

    def __exit__(self, *_: object) -> None:
        self.level -= 1


@dataclass
class Memory:
    """Answers about single effects and names, which many statements share."""

    closed: dict[Effect, Ledger] = field(default_factory=dict)
    risks: dict[Effect, list[Risk]] = field(default_factory=dict)
    transfers: dict[str, list[Transfer]] = field(default_factory=dict)
    setters: dict[tuple[str, str], list[Setter]] = field(default_factory=dict)


class Flow:
    """Remembers what it has worked out, so each thread needs its own."""

    def __init__(self, script: Script, reader: FileReader | None = None) -> None:
        """Without a `reader`, no sourced file is seen."""
        self.deeper = _Depth()
        self.root = Module(self, script, script.path, None)
        self.modules = {script.path: self.root}
        self._reader = reader
        self._texts: dict[str, str | None] = {}
        self._included: dict[Spot, Module] = {}
        self.forget()
        if reader and script.path and self.root.mentions.sources:
            self._follow_sources(self.root)
            self.forget()

    def forget(self) -> None:
        """Drop all that has been worked out, and keep only which files are sourced."""
        self.globals, self.memory = Globals(self), Memory()
        self.cycles = Cycles(self)
        self.mentions = cache(self._mentions)
        self.is_beside = cache(self._is_beside)
        self.may_be_redefined = cache(self._may_be_redefined)
        self.may_set_separators = any(m.mentions.may_set_separators for m in self.modules.values())
        self.has_functions = any(each.script.function_names for each in self.modules.values())
        self.is_function = cache(self._is_function)
        self._definitions: dict[str, tuple[list[Definition], bool]] = {}
        for module in self.modules.values():
            module.forget()

    def is_current(self) -> bool:
        """Whether the files that it looked for are still as they were."""
        return all(self._reader and self._reader(p) == text for p, text in self._texts.items())

    def _follow_sources(self, module: Module) -> None:
        for at in module.mentions.sources:
            frame, step = module.step_at(at)
            if step is None or not isinstance(step.node, tree.Simple):
                continue
            command = writes.unwrapped(step.node.words)
            if command[1:] and writes.plain(command[0]) in writes.SOURCES:
                self._include(frame.spot(step), self._paths(frame, step, command[1]))

    def _paths(self, frame: Frame, step: Step, word: tree.Word) -> list[str]:
        """Where a sourced file may be, the likeliest first."""
        module = frame.module
        folders = [posixpath.dirname(each.path) for each in (self.root, module)]
        script, offset = module.script, frame.spot(step).offset
        # Finding the comments parses their block again.
        above = script.comments_above(offset) if "source=" in script.text else ""
        if directive := _DIRECTIVE.search(above):
            return [posixpath.join(folder, directive[1]) for folder in reversed(folders)]
        texts = {
            t
            for text in frame.texts(step, segments(word))
            for t in words.texts(text, self.anywhere)
        }
        if len(texts) != 1:
            return []
        (text,) = texts
        if (path := terms.literal(text)) is not None:
            return [posixpath.join(folder, path) for folder in folders]
        place = words.located(text, "")
        return [place.known[1]] if place and place.known else []

    def _include(self, spot: Spot, paths: Sequence[str]) -> None:
        assert self._reader
        for path in map(posixpath.normpath, paths):
            if path in self.modules:
                self._included[spot] = self.modules[path]
                self.modules[path].includer = None
                return
            if len(self.modules) > MOST_FILES:
                return
            text = self._texts[path] = self._reader(path)
            try:
                script = None if text is None else _script_of(text, self.root.script.dialect)
            except LimitError:
                script = None
            if script is not None:
                module = self.modules[path] = self._included[spot] = Module(
                    self, script, path, spot
                )
                self.forget()
                with self.deeper as allowed:
                    return self._follow_sources(module) if allowed else None

    def included(self, spot: Spot) -> Module | None:
        return self._included.get(spot)

    def _is_beside(self, path: str) -> bool:
        """Whether a file comes with the script, and is no part of the system that it runs on."""
        shared = posixpath.commonprefix([path.split("/"), self.root.path.split("/")])
        return path == self.root.path or not path.startswith("/") or len(shared) > 2

    def _is_function(self, name: str) -> bool:
        return any(name in module.script.function_names for module in self.modules.values())

    def _mentions(self, word: str) -> bool:
        return any(module.mentions.of(word) for module in self.modules.values())

    def may_be_array(self, name: str) -> bool:
        return any(module.mentions.may_be_array(name) for module in self.modules.values())

    def _may_be_redefined(self, name: str) -> bool:
        """Whether `eval` is given a definition of a function."""
        if not self.mentions("eval"):
            return False
        steps = (
            module.step_at(at)[1]
            for module in list(self.modules.values())
            for at in module.mentions.whole(name, _EMPTY_PARENTHESES)
        )
        return any(step and step.name == "eval" for step in steps)

    def anywhere(self, key: str) -> Values:
        return self.globals.anywhere(key)

    def set_by_functions(self, key: str) -> list[Items]:
        return self.globals.by_functions(key, False, False)

    def definitions(self, name: str, at: Spot | None) -> tuple[Sequence[Definition], bool]:
        """The functions that a name may mean at a spot or ever, and whether it surely does."""
        if name not in self._definitions:
            modules = self.modules.values() if self.is_function(name) else ()
            every = [each for module in modules for each in module.definitions(name)]
            self._definitions[name] = every, any(not each.step.scope.depth for each in every)
        every, sure = self._definitions[name]
        now = self._time(at) if at and every else None
        if now is None:
            return every, sure
        timed = sorted(
            ((time, each) for each in every if (time := self._time(each.spot))), key=lambda p: p[0]
        )
        found = [each for each in every if self._time(each.spot) is None]
        for time, each in reversed(timed):
            scope = each.step.scope
            if time < now or (scope.rounds and each.outer.origin.offset <= now[-1]):
                found.append(each)
                if time < now and not scope.depth and not scope.subshell:
                    return found, not self._is_unset(name, each.spot, at)
        return found, False

    def _time(self, spot: Spot) -> tuple[int, ...] | None:
        """A key that orders top-level commands as they run; None for any other."""
        module = self.modules[spot.path]
        if spot.function or (module.includer is None and module is not self.root):
            return None
        if module.includer:
            _, step = self.modules[module.includer.path].step_at(module.includer.offset)
            if step is None or step.scope.depth or step.scope.subshell or step.scope.rounds:
                return None
        outer = self._time(module.includer) if module.includer else ()
        return None if outer is None else (*outer, spot.offset)

    def _is_unset(self, name: str, defined: Spot, used: Spot | None) -> bool:
        mentions = self.modules[defined.path].mentions
        end = used.offset if used and used.path == defined.path else float("inf")
        places = (at for at in mentions.of("unset") if defined.offset < at < end)
        return any(name in re.split(r"[\s;]", mentions.line(at)[1]) for at in places)

    def effects(self, frame: Frame, steps: Sequence[Step], outermost: bool = False) -> list[Effect]:
        """What some steps of one frame do, with all that is known of their targets."""
        if not steps:
            return []
        effects = calls.closed(frame, steps[-1], frame.total(steps, outermost).effects)
        return [effect for effect in effects if effect.rule is not RECURSION]
