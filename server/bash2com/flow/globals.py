"""Every value that a script may give a variable, whatever the order in which its parts run."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from bash2com.flow import assigning, words, writes
from bash2com.flow.assigning import KEPT
from bash2com.flow.frame import Frame
from bash2com.flow.graph import Step
from bash2com.flow.module import Module
from bash2com.flow.words import INPUT, Items, Values
from bash2com.flow.writes import ARGUMENTS, NOCLOBBER
from bash2com.semantics.terms import Unknown

if TYPE_CHECKING:
    from bash2com.flow.project import Flow

_SETS_WHAT_FOLLOWS = re.compile(
    r"\b(?:read|for|select|getopts|mapfile|readarray|unset|let|eval|printf -v)\b|\(\(|\$\{$"
)
_DECLARES = re.compile(r"\b(?:local|declare|typeset)\b(?![ \t]+-\w*g)[^;&|(]*$")
_MOST_SETTERS = 24


class Globals:
    def __init__(self, flow: "Flow") -> None:
        self._flow = flow
        self._known: dict[tuple[str, bool], list[Items]] = {}
        self._setters: dict[tuple[str, bool], list[tuple[Frame, Step]]] = {}
        self._sources_in_function: bool | None = None

    def anywhere(self, key: str) -> Values:
        if key in (ARGUMENTS, INPUT):
            return (
                ((Unknown("$@" * (key != INPUT), marks=frozenset({words.OWN}), spread=True),),),
            )
        found = [*self._given(key, in_function=False), *self._given(key, in_function=True)]
        if all(step.scope.depth or step.scope.subshell for _, step in self.setters(key, False)):
            found.append(words.unknown(key))  # It may come from the environment.
        return self._flow.root.special(key) or words.merged(key, found)

    def by_functions(self, key: str, local: bool) -> list[Items]:
        """What a call may leave in a variable. No sourced file is taken to set a `local` one."""
        if key in (ARGUMENTS, INPUT) or not self._flow.has_functions:
            return []
        if key in (NOCLOBBER, "PWD"):
            return [words.unknown(key)]
        found = self._given(key, in_function=True)
        unseen = not local and key != "IFS" and self._sources_in_a_function()
        return [*found, words.unknown(key)] if unseen else found

    def setters(self, key: str, in_function: bool) -> list[tuple[Frame, Step]]:
        """The steps that set a global, inside functions or outside them."""
        if (key, in_function) not in self._setters:
            modules = list(self._flow.modules.values())
            found = (each for module in modules for each in _setters(module, key, in_function))
            self._setters[key, in_function] = list(dict.fromkeys(found))
        return self._setters[key, in_function]

    def _given(self, key: str, in_function: bool) -> list[Items]:
        if (key, in_function) not in self._known:
            self._known[key, in_function] = [words.unknown(key)]  # For `x=$x:y`.
            setters = self.setters(key, in_function)
            with self._flow.deeper as allowed:
                if allowed and len(setters) <= _MOST_SETTERS:
                    self._known[key, in_function] = list(self._values(key, setters))
        return self._known[key, in_function]

    def _values(self, key: str, setters: Iterable[tuple[Frame, Step]]) -> Iterator[Items]:
        for frame, step in setters:
            if not self._flow.is_beside(frame.module.path):
                yield words.unknown(key)
                continue
            for items in assigning.assigned(frame, step, key):
                if items is not KEPT:
                    ways = words.fields(items, self.anywhere) if frame.is_body else None
                    yield from [tuple(t for t, _ in way) for way in ways] if ways else [items]

    def _sources_in_a_function(self) -> bool:
        if self._sources_in_function is None:
            self._sources_in_function = any(
                frame.is_body and step and step.name in writes.SOURCES and not step.scope.subshell
                for module in list(self._flow.modules.values())
                for frame, step in map(module.step_at, module.mentions.sources)
            )
        return self._sources_in_function


def _setters(module: Module, key: str, in_function: bool) -> Iterator[tuple[Frame, Step]]:
    script = module.script
    local_until = 0
    for at in module.mentions.of(key):
        before, after = module.mentions.line(at)
        only_defines = script.only_defines(at)
        if at < local_until or (only_defines and not in_function):
            continue
        if only_defines and _DECLARES.search(before) and script.functions_in_block(at) == 1:
            local_until = script.block_end(at)
        elif after[len(key) : len(key) + 1] in ("=", "+", "[") or _SETS_WHAT_FOLLOWS.search(before):
            frame, step = module.step_at(at)
            sets = step is not None and (key in step.sets or step.name == "eval")
            stays = step and not (
                in_function and (step.scope.subshell or key in frame.graph.locals)
            )
            if step and sets and stays and frame.is_body == in_function:
                yield frame, step
