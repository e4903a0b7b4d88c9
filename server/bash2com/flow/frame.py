"""One graph in its surroundings. Each answer is worked out when it is first asked for.

A variable's values are found by walking back from a step to those that may have set it, so a hover
costs what its statement depends on, and not what the script holds.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from bash2com.flow import assigning, calls, outputs, redirecting, running, words, writes
from bash2com.flow.assigning import KEPT
from bash2com.flow.graph import Channel, Graph, Step
from bash2com.flow.ledger import Ledger
from bash2com.flow.outcome import Outcome
from bash2com.flow.scripts import FIRST_HOLE
from bash2com.flow.words import INPUT, Items, Lookup, Values
from bash2com.semantics import terms
from bash2com.semantics.facts import Spot
from bash2com.semantics.terms import Term, Unknown
from bash2com.shell import tree

if TYPE_CHECKING:
    from bash2com.flow.module import Module

_HOLES = re.compile("([\U000f0000-\U000f0fff])")
_LONGEST_WALK = 3000


class Frame:
    def __init__(
        self,
        module: "Module",
        graph: Graph,
        outside: Callable[[str], Values],
        origin: Spot,
        holes: Sequence[Unknown] | None = None,
        same_shell: bool = True,
    ) -> None:
        """`origin` is where the source starts or, with `holes`, the command that runs it."""
        self.module, self.graph, self.outside, self.origin = module, graph, outside, origin
        self.holes, self.same_shell = holes, same_shell
        self.is_body = False  # Of a function, so that what it does not set is a symbol.
        self.later = False  # It is a trap's, and runs at any time.
        self.around: Frame | None = None
        self._definitions: dict[Step, calls.Definition] = {}
        self._reaching: dict[str, dict[Step, list[Items]]] = {}
        self._outcomes: dict[Step, Outcome] = {}
        self._effects: dict[Step, Ledger] = {}
        self._outputs: dict[Channel, list[Term]] = {}

    def nested(
        self,
        graph: Graph,
        outside: Callable[[str], Values],
        origin: Spot,
        holes: Sequence[Unknown] | None,
        same_shell: bool,
        later: bool = False,
    ) -> "Frame":
        """The frame of a function that this one defines, or of code that it runs."""
        frame = Frame(self.module, graph, outside, origin, holes, same_shell and self.same_shell)
        frame.around, frame.later = self if same_shell else None, later or self.later
        return frame

    def definition(self, step: Step) -> calls.Definition:
        if step not in self._definitions:
            self._definitions[step] = calls.Definition(self, step)
        return self._definitions[step]

    def definition_around(self, offset: int) -> calls.Definition | None:
        """The function that it defines at an offset in the file."""
        offset -= self.origin.offset
        steps = self.graph.definitions
        index = bisect_right(steps, offset, key=lambda step: step.node.start if step.node else 0)
        node = steps[index - 1].node if index else None
        return self.definition(steps[index - 1]) if node and offset < node.end else None

    def definitions(self, name: str, step: Step) -> tuple[Sequence[calls.Definition], bool]:
        """The functions that a name may mean at a step, and whether it surely means one."""
        frame: Frame | None = self
        while frame and frame.holes is not None:
            own = [d for d in map(frame.definition, frame.graph.definitions) if d.name == name]
            if own:
                return own, True
            frame = frame.around
        if not self.same_shell:
            return (), False
        return self.module.flow.definitions(name, None if self.later else self.spot(step))

    def spot(self, step: Step) -> Spot:
        if self.holes is not None or step.node is None:
            return self.origin
        return Spot(self.origin.path, self.origin.offset + step.node.start, self.origin.function)

    def lookup(self, step: Step) -> Lookup:
        return partial(self.value, step)

    def with_holes(self, pattern: Term) -> Term:
        if not self.holes:
            return pattern
        return tuple(
            Unknown(self.holes[number].shown, f"#{number}")
            if isinstance(part, str)
            and len(part) == 1
            and 0 <= (number := ord(part) - FIRST_HOLE) < len(self.holes)
            else part
            for piece in pattern
            for part in (
                filter(None, _HOLES.split(piece)) if piece and type(piece) is str else [piece]
            )
        )

    def without_holes(self, code: str) -> str:
        return terms.shown(self.with_holes((code,)))

    def texts(self, step: Step, runs: Sequence[tree.Segment]) -> list[Term]:
        return words.texts(self.with_holes(words.pattern(runs)), self.lookup(step))

    def value(self, step: Step, key: str) -> Values:
        """What a variable may hold just before a step."""
        if key[0] == "#":
            return (((self.holes[int(key[1:])],),),) if self.holes else ()
        if key[0] == "(":
            return outputs.substituted(self, step, int(key[1:]))
        if key == INPUT:
            return tuple((term,) for term in self.input(step))
        if known := self.module.special(key):
            return known
        found = self.reaching(step, key)
        if KEPT in found:
            found = [*(items for items in found if items is not KEPT), *self.outside(key)]
        return words.merged(key, found)

    def reaching(self, step: Step, key: str) -> list[Items]:
        """The values that this graph may have given, with `KEPT` if it may have given none."""
        sets = self.graph.sets
        if key not in sets and writes.ANYTHING not in sets and key not in self._arguments:
            after_call = not self.is_body and self._calls and self._calls[0].order < step.order
            later = self._calls and step.scope.rounds and not self.is_body
            return (
                [KEPT, *self.module.flow.set_by_functions(key)] if after_call or later else [KEPT]
            )
        known = self._reaching.setdefault(key, {})
        if step not in known:
            with self.module.flow.deeper as allowed:
                if not allowed:
                    return [words.unknown(key)]
                known[step] = self._walk(step, key, known)
        return known[step]

    def _walk(self, start: Step, key: str, known: dict[Step, list[Items]]) -> list[Items]:
        found: dict[Items, None] = {}
        waiting, seen = list(start.before), set()
        passes_call = False
        while waiting:
            step = waiting.pop()
            if step in seen:
                continue
            seen.add(step)
            if len(seen) > _LONGEST_WALK or len(found) > 2 * words.MOST_VALUES:
                found[words.unknown(key)] = None
                break
            if step is self.graph.entry:
                found[KEPT] = None
            elif key in step.sets or writes.ANYTHING in step.sets:
                # Round a loop, a value could depend on itself.
                given = assigning.assigned(self, step, key, looping=step.order >= start.order)
                found.update((items, None) for items in given if items is not KEPT)
                if KEPT not in given:
                    continue
            elif step.name is None or (step.name and self.module.flow.is_function(step.name)):
                passes_call = True
                # A function that is given a variable's name may set that variable.
                if key in _arguments_of(step):
                    found[words.unknown(key)] = None
            if step in known:
                found.update(dict.fromkeys(known[step]))
            else:
                waiting += step.before
        if passes_call and self.same_shell:
            local = self.is_body and key in self.graph.locals
            found.update(dict.fromkeys(self.module.flow.set_by_functions(key, local)))
        return list(found)

    @cached_property
    def _calls(self) -> list[Step]:
        is_function = self.module.flow.is_function
        return [s for s in self.graph.steps if s.name is None or (s.name and is_function(s.name))]

    @cached_property
    def _arguments(self) -> set[str]:
        return {word for step in self._calls for word in _arguments_of(step)}

    def is_fed(self, step: Step) -> bool:
        """Whether a step's standard input is a pipe, a file or a heredoc."""
        return step.scope.feed is not None or redirecting.input_of(step) is not None

    def input(self, step: Step) -> list[Term]:
        if redirect := redirecting.input_of(step):
            return redirecting.fed_by(self, step, redirect)
        feed = step.scope.feed
        if isinstance(feed, Channel):
            return self.output(feed)
        return self.input(feed) if feed else [items[0] for items in self.outside(INPUT)]

    def output(self, channel: Channel) -> list[Term]:
        """Each text that may be written to a channel."""
        if channel not in self._outputs:
            with self.module.flow.deeper as allowed:
                if not allowed:
                    return [(Unknown(""),)]
                self._outputs[channel] = [(Unknown(""),)]  # For a function that calls itself.
                self._outputs[channel] = outputs.written_to(self, channel)
        return self._outputs[channel]

    def outcome(self, step: Step) -> Outcome:
        """What a step's command does, without its redirections."""
        if step not in self._outcomes:
            self._outcomes[step] = Outcome()
            self._outcomes[step] = running.outcome_of(self, step)
        return self._outcomes[step]

    def effects(self, step: Step) -> Ledger:
        own = self.outcome(step).effects
        if step.written is None:
            return own
        if step not in self._effects:
            whole = Ledger()
            whole.merge(own)
            for effect in redirecting.effects(self, step):
                whole.add(effect)
            self._effects[step] = whole
        return self._effects[step]

    def total(self, steps: Iterable[Step], outermost: bool = True) -> Outcome:
        """What some steps do together. Unless they are `outermost`, their conditions are given."""
        whole = Outcome()
        for step in steps:
            own = self.outcome(step)
            stays = not step.scope.subshell
            part = Outcome(self.effects(step), [], own.exits if stays else {}, own.may_stop)
            whole.follow(part, certain=not (outermost and step.scope.depth))
        return whole


def _arguments_of(step: Step) -> list[str]:
    assert isinstance(step.node, tree.Simple)
    return [word.text.strip("'\"") for word in step.node.words[1:]]
