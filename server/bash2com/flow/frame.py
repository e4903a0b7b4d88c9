"""One graph in its surroundings. Each answer is worked out when it is first asked for.

A variable's values are found by walking back from a step to those that may have set it, so a hover
costs what its statement depends on, and not what the script holds.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal, TypeAlias

from bash2com.flow import (
    assigning,
    calls,
    outputs,
    redirecting,
    running,
    shell_hazards,
    splitting,
    words,
    writes,
)
from bash2com.flow.assigning import KEPT
from bash2com.flow.cycles import FILE
from bash2com.flow.graph import Channel, Graph, Step
from bash2com.flow.ledger import Ledger
from bash2com.flow.outcome import Outcome
from bash2com.flow.scripts import FIRST_HOLE
from bash2com.flow.words import INPUT, Items, Lookup, Values
from bash2com.semantics import terms
from bash2com.semantics.facts import Spot
from bash2com.semantics.terms import Term, Unknown
from bash2com.shell import tree
from bash2com.shell.pausing import pause

if TYPE_CHECKING:
    from bash2com.flow.excerpts import Excerpts
    from bash2com.flow.module import Module

# Which calls a frame follows: all, those that cannot lead back to it, or none.
Reach: TypeAlias = Literal["all", "outwards", "none"]

_DEFINES = re.compile(r"\([ \t]*\)\s*[{(]|\bfunction\s")
_HOLES = re.compile("([\U000f0000-\U000f0fff])")
_LONGEST_WALK = 1000
_NOTHING = Outcome()  # Shared, so never changed.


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
        self.piped = False  # It is an argument's code, and its command has input.
        self.around: Frame | None = None
        self.owner = FILE + module.path  # The function or file whose code it is, or runs it.
        self.reach: Reach = "all"
        self.runs: Iterator[int] | None = None  # That of the site which runs it.
        self.excerpts: Excerpts | None = None  # If it holds only some of a long function.
        self._assigned: dict[tuple[Step, str, bool], list[Items]] = {}
        self._definitions: dict[Step, calls.Definition] = {}
        self._reaching: dict[str, dict[Step, list[Items]]] = {}
        self._spots: dict[Step, Spot] = {}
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
        frame.owner, frame.reach = self.owner, self.reach
        return frame

    def reaching_only(self, reach: Reach) -> "Frame":
        """The same code, worked out apart from this."""
        frame = Frame(
            self.module, self.graph, self.outside, self.origin, self.holes, self.same_shell
        )
        frame.is_body, frame.later, frame.around = self.is_body, self.later, self.around
        frame.owner, frame.reach, frame.piped = self.owner, reach, self.piped
        frame.excerpts = self.excerpts
        return frame

    def knowing(self, key: str) -> "Frame":
        """A frame of the same code whose graph has every step that may set a variable."""
        if self.excerpts is None:
            return self
        frame = self.excerpts.naming(key)
        return frame.isolated if self.reach == "none" else frame

    def counterpart(self, frame: "Frame", step: Step) -> Step:
        """Its own step for one in another frame of the same code, or what stands in for that."""
        if frame.graph is self.graph or step.node is None:
            return step
        return self.graph.next_from(step.node.start)

    @cached_property
    def isolated(self) -> "Frame":
        """The same code, with no call followed, and symbols for what it does not set."""
        frame = self.reaching_only("none")
        frame.outside = lambda key: (words.symbolic(key),)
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
        if self.holes is None and not self.module.flow.is_function(name):
            return (), False
        frame: Frame | None = self
        own: list[calls.Definition] = []
        while frame and frame.holes is not None:
            own += frame._functions.get(name, ())
            frame = frame.around
        if not self.same_shell or not self.module.flow.is_function(name):
            return own, bool(own)
        found, sure = self.module.flow.definitions(name, None if self.later else self.spot(step))
        return [*own, *found], sure or bool(own)

    @cached_property
    def _functions(self) -> dict[str, list[calls.Definition]]:
        """Those that code in an argument defines."""
        found: dict[str, list[calls.Definition]] = {}
        for step in self.graph.definitions if self.holes is not None else ():
            found.setdefault(self.definition(step).name, []).append(self.definition(step))
        return found

    @cached_property
    def has_own_functions(self) -> bool:
        """Whether it is code in an argument, and can call functions that the script cannot."""
        return bool(self._functions) or (self.around is not None and self.around.has_own_functions)

    def hides_a_function(self, step: Step) -> bool:
        """Whether the code that an `eval` is given may define one."""
        node = step.node
        return bool(node and _DEFINES.search(self.graph.source.text, node.start, node.end))

    def may_call(self, step: Step) -> bool:
        if not step.name:
            return step.name is None
        if self.module.flow.is_function(step.name):
            return True
        return self.has_own_functions and bool(self.definitions(step.name, step)[0])

    def passes(self, step: Step, key: str) -> bool:
        """Whether a function is given a variable's name, and so may set that variable."""
        return self.may_call(step) and key in _arguments_of(step)

    def left_by_calls(self, key: str, local: bool = False) -> list[Items]:
        if self.has_own_functions and key not in (writes.ARGUMENTS, INPUT):
            return [words.unknown(key)]
        plain = self.reach == "none"
        return self.module.flow.globals.by_functions(key, local, plain) if self.same_shell else []

    def keeps(self, key: str) -> bool:
        """Whether no command of its own sets a variable."""
        frame = self.knowing(key)
        sets = frame.graph.sets
        return key not in sets and writes.ANYTHING not in sets and key not in frame._arguments

    def spot(self, step: Step) -> Spot:
        if self.holes is not None or step.node is None:
            return self.origin
        if step not in self._spots:
            path, offset, function = self.origin
            self._spots[step] = Spot(path, offset + step.node.start, function)
        return self._spots[step]

    def lookup(self, step: Step) -> Lookup:
        return partial(self.value, step)

    def with_holes(self, pattern: Term) -> Term:
        """A pattern as this code means it."""
        if self.same_shell and self.module.is_zsh:
            pattern = tuple(p if isinstance(p, str) else self._in_zsh(p) for p in pattern)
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

    def _in_zsh(self, piece: Unknown) -> Unknown:
        """zsh does not split variables, counts items from 1, and takes `$array` for all of them."""
        if not piece.symbol or piece.symbol[0] == "(":
            return piece
        if not piece.spread and ("[" in piece.shown or self.module.flow.may_be_array(piece.symbol)):
            return Unknown(piece.shown, splits=piece.splits)
        return piece._replace(marks=piece.marks | {splitting.UNSPLIT}) if piece.splits else piece

    def without_holes(self, code: str) -> str:
        return terms.shown(self.with_holes((code,)))

    def texts(self, step: Step, runs: Sequence[tree.Segment]) -> list[Term]:
        return words.texts(self.with_holes(words.pattern(runs, quoted=True)), self.lookup(step))

    def value(self, step: Step, key: str) -> Values:
        """What a variable may hold just before a step."""
        if key[0] == "#":
            return (((self.holes[int(key[1:])],),),) if self.holes else ()
        if key[0] == "(":
            return outputs.substituted(self, step, int(key[1:]))
        if key == INPUT:
            return tuple((term,) for term in self.input(step))
        if key == splitting.INHERITED and self.has_own_functions:
            return (words.unknown(key),)
        if known := self.module.special(key):
            return known
        found = self.reaching(step, key)
        if KEPT in found:
            found = [*(items for items in found if items is not KEPT), *self.outside(key)]
        return words.merged(key, found)

    def reaching(self, step: Step, key: str) -> list[Items]:
        """The values that this graph may have given, with `KEPT` if it may have given none."""
        if (frame := self.knowing(key)) is not self:
            return frame.reaching(frame.counterpart(self, step), key)
        if self.keeps(key):
            calls = () if self.is_body else self._calls
            after_call = calls and (calls[0].order < step.order or step.scope.rounds)
            return [KEPT, *self.left_by_calls(key)] if after_call else [KEPT]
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
                asked = step, key, step.order >= start.order
                if asked not in self._assigned:
                    self._assigned[asked] = assigning.assigned(self, *asked)
                given = self._assigned[asked]
                found.update((items, None) for items in given if items is not KEPT)
                if KEPT not in given:
                    continue
            elif self.may_call(step):
                passes_call = True
                if self.passes(step, key):
                    found[words.unknown(key)] = None
            loops = step.scope.rounds or isinstance(step.node, tree.For | tree.CountingFor)
            if step in known and not loops:
                found.update(dict.fromkeys(known[step]))
                seen.update(step.before)
            else:
                waiting += step.before
        if passes_call:
            local = self.is_body and key in self.graph.locals
            found.update(dict.fromkeys(self.left_by_calls(key, local)))
        return list(found)

    @cached_property
    def _calls(self) -> list[Step]:
        return list(filter(self.may_call, self.graph.steps))

    @cached_property
    def _arguments(self) -> set[str]:
        return {word for step in self._calls for word in _arguments_of(step)}

    def is_fed(self, step: Step) -> bool:
        """Whether a step's standard input is a pipe, a file or a heredoc."""
        return self.piped or step.scope.feed is not None or redirecting.input_of(step) is not None

    def input(self, step: Step) -> list[Term]:
        if redirect := redirecting.input_of(step):
            return redirecting.fed_by(self, step, redirect)
        feed = step.scope.feed
        if isinstance(feed, Channel):
            # A pipeline is worked out from its start, so that its length costs no depth.
            earlier: list[Channel] = [feed]
            while earlier[-1] not in self._outputs and earlier[-1].printers:
                if not isinstance(source := earlier[-1].printers[-1].scope.feed, Channel):
                    break
                earlier.append(source)
            return [self.output(channel) for channel in reversed(earlier)][-1]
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
        if not isinstance(step.node, tree.Simple):
            return _NOTHING
        if step not in self._outcomes:
            pause()
            self._outcomes[step] = _NOTHING  # For a command that leads back to itself.
            self._outcomes[step] = running.outcome_of(self, step, step.node)
            for effect in shell_hazards.effects(self, step, step.node):
                self._outcomes[step].effects.add(effect)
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
            if step.written is None and own.is_empty():
                continue
            stays = not step.scope.subshell
            part = Outcome(self.effects(step), [], own.exits if stays else {}, own.may_stop)
            part.may_end = own.may_end and stays
            whole.follow(part, certain=not (outermost and step.scope.depth))
        return whole


def _arguments_of(step: Step) -> list[str]:
    assert isinstance(step.node, tree.Simple)
    return [word.text.strip("'\"") for word in step.node.words[1:]]
