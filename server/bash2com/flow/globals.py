"""Every value that a script may give a variable, whatever the order in which its parts run.

There are three levels, and each rests only on those before it, so none can depend on itself:
what is assigned as plain text, what a call may leave behind, and what the variable may ever hold.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import islice
from typing import TYPE_CHECKING, TypeAlias

from bash2com.flow import assigning, splitting, words, writes
from bash2com.flow.assigning import KEPT
from bash2com.flow.frame import Frame
from bash2com.flow.graph import Step
from bash2com.flow.module import Module
from bash2com.flow.words import INPUT, Items, Lookup, Values
from bash2com.flow.writes import ARGUMENTS, NOCLOBBER, SEPARATORS
from bash2com.semantics import terms
from bash2com.semantics.terms import Unknown
from bash2com.shell import tree

if TYPE_CHECKING:
    from bash2com.flow.project import Flow

Setter: TypeAlias = tuple[Frame, Step]

_SETS_WHAT_FOLLOWS = re.compile(
    r"\b(?:read|for|select|getopts|mapfile|readarray|unset|let|eval|printf -v)\b|\(\(|\$\{$"
)
_DECLARES = re.compile(r"\b(?:local|declare|typeset)\b(?![ \t]+-\w*g)[^;&|(]*$")
_BRANCHES = re.compile(r"\b(?:if|case|for|while|until|select|eval|trap)\b|[&|(`]|<<|-c\b|\s\{\s")
_WORD = re.compile(r"[\w:.-]+")
_MOST_SETTERS = 24
_MOST_LINKS = 4  # From one variable to another, in functions.


class Globals:
    def __init__(self, flow: "Flow") -> None:
        self._flow = flow
        self.setters = cache(self._setters)
        self.constant = cache(self._constant)
        self.is_shadowed = cache(self._is_shadowed)
        self.by_functions = cache(self._by_functions)
        self._ever = cache(self._resolved)
        self._given: dict[str, list[Items]] = {}

    def anywhere(self, key: str) -> Values:
        return self._ever(key, _MOST_LINKS)

    def _resolved(self, key: str, links: int) -> Values:
        if fixed := self._fixed(key):
            return fixed
        if key == SEPARATORS:
            return self.constant(key)

        def lookup(name: str) -> Values:
            return self._ever(name, links - 1) if links and name != key else self.constant(name)

        found = _filled(self._symbolic(key), lookup, key)
        outer = self.setters(key, False)
        if all(s.scope.depth or s.scope.subshell for _, s in outer) or self.is_shadowed(key):
            found.append(words.unknown(key))  # It may come from the environment, or a caller.
        return words.merged(key, found)

    def _fixed(self, key: str) -> Values | None:
        if key in (ARGUMENTS, INPUT):
            own = Unknown("$@" * (key != INPUT), marks=frozenset({words.OWN}), spread=True)
            return (((own,),),)
        return self._flow.root.special(key)

    def _symbolic(self, key: str) -> list[Items]:
        if key not in self._given:
            self._given[key] = [words.unknown(key)]  # In case the depth runs out.
            with self._flow.deeper as allowed:
                if allowed:
                    self._given[key] = self._values(key, self._all_setters(key))
        return self._given[key]

    def _constant(self, key: str, plain: bool = True) -> Values:
        """What a function may find in a variable, as far as plain text tells.

        Unless `plain`, as far as each command that sets it tells without following a call.
        """
        if fixed := self._fixed(key):
            return fixed
        setters = self._all_setters(key)
        if plain:
            found = self._values(key, setters, plain)
        else:
            apart = [(frame.isolated, step) for frame, step in setters]
            found = _filled(self._values(key, apart), self.constant, key)
        root = self._flow.root
        is_ready = any(
            frame.module is root
            and not (step.scope.depth or step.scope.subshell)
            and key in step.sets
            and frame.spot(step).offset < root.first_call
            for frame, step in self.setters(key, False)
        )
        if key == SEPARATORS:
            found += splitting.USUAL
        if self.is_shadowed(key) or not (is_ready or key == SEPARATORS):
            found.append(words.unknown(key))
        return words.merged(key, found)

    def _by_functions(self, key: str, local: bool, plain: bool = False) -> list[Items]:
        """What a call may leave in a variable. No unseen file is taken to set a `local` one."""
        if key in (ARGUMENTS, INPUT) or not self._flow.has_functions:
            return []
        if key in (NOCLOBBER, "PWD"):
            return [words.unknown(key)]
        isolated = [
            (frame.isolated if frame.is_body and not plain else frame, step)
            for frame, step in self.setters(key, True)
        ]
        found = _filled(self._values(key, isolated, plain), self.constant, key)
        if self._sourced_in_functions:
            unseen = not local and key != SEPARATORS
            sourced = (frame.module is not self._flow.root for frame, _ in self.setters(key, False))
            found += [words.unknown(key)] if unseen or any(sourced) else []
        return found

    def _all_setters(self, key: str) -> list[Setter]:
        return list(dict.fromkeys([*self.setters(key, False), *self.setters(key, True)]))

    def _setters(self, key: str, in_function: bool) -> list[Setter]:
        """The steps that set a global, inside functions or outside them, up to a bound."""
        modules = list(self._flow.modules.values())
        found = (each for module in modules for each in _setters(module, key, in_function))
        return list(dict.fromkeys(islice(found, 4 * _MOST_SETTERS)))

    def _values(self, key: str, setters: list[Setter], plain: bool = False) -> list[Items]:
        if len(setters) > _MOST_SETTERS:
            return [words.unknown(key)]
        return [
            items
            for frame, step in setters
            for items in (
                assigning.assigned(frame, step, key, looping=plain)
                if self._flow.is_beside(frame.module.path)
                else [words.unknown(key)]
            )
            if items is not KEPT
        ]

    def _is_shadowed(self, key: str) -> bool:
        """Whether a function may be called with a value that is not the global's."""
        for module in list(self._flow.modules.values()):
            for at in module.mentions.of(key):
                before, after = module.mentions.line(at)
                declared = _DECLARES.search(before)
                if not declared and not after.startswith(key + "="):
                    continue
                if not declared and not module.script.only_defines(at) and " " not in after:
                    continue
                frame, step = _step_naming(module, at, key)
                if step and _shadows(frame, step, key):
                    return True
        return False

    @cached_property
    def _sourced_in_functions(self) -> bool:
        return any(
            frame.is_body and step and step.name in writes.SOURCES and not step.scope.subshell
            for module in list(self._flow.modules.values())
            for frame, step in map(module.step_at, module.mentions.sources)
        )


def _step_naming(module: Module, at: int, key: str) -> tuple[Frame, Step | None]:
    frame, step = module.step_at(at)
    knowing = frame.knowing(key)
    return knowing, step and knowing.counterpart(frame, step)


def _shadows(frame: Frame, step: Step, key: str) -> bool:
    node = step.node
    if not isinstance(node, tree.Simple):
        return False
    if node.words and any(each.name == key for each in node.assignments):
        return step.name == "eval" or frame.may_call(step)
    later = (each for each in frame.graph.steps if each.order > step.order or each.scope.rounds)
    runs_code = any(frame.may_call(each) or writes.ANYTHING in each.sets for each in later)
    return frame.is_body and key in step.sets and frame.graph.is_local(key, step) and runs_code


def _filled(values: Iterable[Items], lookup: Lookup, key: str) -> list[Items]:
    def outer(name: str) -> Values | None:
        # `x=$x:y` may run any number of times.
        return (words.unknown(key),) if name == key else lookup(name)

    found: list[Items] = []
    for items in values:
        if any(map(terms.symbols, items)):
            ways = words.fields(items, outer)
            found += (tuple(assigning.spreading(term) for term, _ in way) for way in ways)
        else:
            found.append(items)
    return found


def _setters(module: Module, key: str, in_function: bool) -> Iterator[Setter]:
    script, is_function = module.script, module.flow.is_function
    local_until = 0
    for at in module.mentions.of(key):
        before, after = module.mentions.line(at)
        only_defines = script.only_defines(at)
        if (at < local_until and " -g" not in before) or (only_defines and not in_function):
            continue
        if only_defines and _DECLARES.search(before) and _starts_its_function(module, at):
            local_until = script.block_end(at)
        elif (
            after[len(key) : len(key) + 1] in ("=", "+", "[")
            or _SETS_WHAT_FOLLOWS.search(before)
            or any(map(is_function, _WORD.findall(before)))
            or module.mentions.of("eval")
        ):
            frame, step = _step_naming(module, at, key)
            if step and _sets(frame, step, key, in_function):
                yield frame, step


def _starts_its_function(module: Module, at: int) -> bool:
    """Whether nothing can keep a command from running, told without a tree."""
    script = module.script
    start = script.text.find("{", script.block_start(at), at)
    alone = script.functions_in_block(at) == 1 and start >= 0 and at - start < 1000
    return alone and not _BRANCHES.search(script.text, start + 1, at)


def _sets(frame: Frame, step: Step, key: str, in_function: bool) -> bool:
    if step.name == "eval" and in_function and frame.hides_a_function(step):
        return True
    if not (key in step.sets or step.name == "eval" or frame.passes(step, key)):
        return False
    stays = not in_function or not (step.scope.subshell or frame.graph.is_local(key, step))
    return stays and frame.is_body == in_function
