"""Functions. Each is summed up once, with symbols for what it is given, and filled in at a call.

A command whose kind depends on a symbol, as `"$@"` does, waits in the summary and is read at the
call. Functions that can call each other follow one such call and no more.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any

from bash2com.flow import assigning, running, scripts, words, writes
from bash2com.flow.graph import Step
from bash2com.flow.ledger import Ledger
from bash2com.flow.outcome import (
    FUNCTION,
    PAST_A_BOUND,
    RECURSION,
    WAITING_CODE,
    WAITING_COMMAND,
    WAITING_EVAL,
    Outcome,
    Site,
    unknown_text,
)
from bash2com.flow.words import INPUT, Lookup, Values
from bash2com.flow.writes import ARGUMENTS
from bash2com.semantics import terms
from bash2com.semantics.facts import Effect, Spot
from bash2com.semantics.terms import Term, Unknown
from bash2com.semantics.values import Value
from bash2com.shell import tree
from bash2com.shell.words import segments

if TYPE_CHECKING:
    from bash2com.flow.frame import Frame

# How many effects may wait for a call. The rest are taken as they stand, with `$1` in them.
_MOST_WAITING = 60
_COMMAND_COST = 5  # A whole command that waits counts as this many.
_LONGEST_CONTENT = 8
_GIVEN = frozenset({ARGUMENTS, INPUT})
_MOST_CALLS_KEPT = 3
_MOST_IN_A_CYCLE = 32
_MOST_WORDS = 400
_LONGEST_CHAIN = 16  # Of calls that a function's effects pass through.


class Definition:
    def __init__(self, outer: "Frame", step: Step) -> None:
        assert isinstance(step.node, tree.Function)
        self.outer, self.step, self.node = outer, step, step.node
        self.name = step.node.name.text
        self.spot = outer.spot(step)
        self.body_start = outer.origin.offset + self.node.body.start
        self.answers: dict[Hashable, Any] = {}  # What others have worked out about it.
        self._totals: dict[int, Outcome] = {}
        self._working = False
        self.height = 0  # The longest chain of calls that it is known to start.

    @cached_property
    def frame(self) -> "Frame":
        outer = self.outer
        origin = outer.origin._replace(function=self.name)
        graph = outer.graph.body_of(self.step)
        frame = outer.nested(graph, lambda key: (words.symbolic(key),), origin, outer.holes, True)
        frame.is_body, frame.owner = True, self.name
        if outer.holes is None:
            frame.reach = "all"
        return frame

    @cached_property
    def outwards(self) -> "Definition":
        """Itself without the calls that can lead back to it, as those in its cycle call it."""
        twin = Definition(self.outer, self.step)
        twin.frame = self.frame.reaching_only("outwards")
        return twin

    @cached_property
    def dispatch(self) -> tuple[Step, Term] | None:
        """The `case` on an argument that chooses what it does, and its subject."""
        frame = self.frame
        cases = dict.fromkeys(step.scope.arm[0] for step in frame.graph.steps if step.scope.arm)
        found = []
        for step in cases:
            assert isinstance(step.node, tree.Case)
            subjects = [] if step.scope.rounds else frame.texts(step, segments(step.node.subject))
            if (
                len(subjects) == 1
                and (only := terms.lone(subjects[0]))
                and only.symbol == ARGUMENTS
            ):
                found.append((step.node.end - step.node.start, step.order, step, subjects[0]))
        return max(found)[2:] if found else None

    def total(self, arm: tree.Arm | None = None) -> Outcome | None:
        """What it does, taking one arm or any. None while that is being worked out."""
        if id(arm) not in self._totals and not self._working:
            self._working = True
            try:
                outcome = self.frame.total(self.steps(arm))
            finally:
                self._working = False
            below = (each for step in self.steps(arm) for each in self.frame.outcome(step).called)
            self.height = max(self.height, max((each.height + 1 for each in below), default=0))
            outcome.effects = self._settled(outcome.effects)
            self._totals[id(arm)] = outcome
        return self._totals.get(id(arm))

    def _settled(self, effects: Ledger) -> Ledger:
        """Close what would cost each call more than it could learn."""
        frame = self.frame
        flow, end = frame.module.flow, frame.graph.end
        # A global in a command has the script's values, so only arguments keep one waiting.
        commands, rest = effects.parted(lambda effect: bool(effect.words))
        outcome = Outcome(rest)
        site = Site(frame, end, self.spot, False, lambda: [()])
        _fill(site, commands, lambda k: None if k in _GIVEN else flow.anywhere(k), outcome, [], ())
        room = _MOST_WAITING

        def is_too_many(effect: Effect) -> bool:
            nonlocal room
            room -= _COMMAND_COST if effect.words else 1
            return room < 0

        given_up, kept = rest.parted(is_too_many, _GIVEN)
        kept.merge(closed(frame, end, given_up, False))
        return kept

    def steps(self, arm: tree.Arm | None) -> Sequence[Step]:
        if not (arm and self.dispatch):
            return self.frame.graph.steps
        case = self.dispatch[0]
        return [
            step
            for step in self.frame.graph.steps
            if not step.scope.arm or step.scope.arm[0] is not case or step.scope.arm[1] is arm
        ]

    def arm_for(self, lookup: Lookup) -> tree.Arm | None:
        """The arm that a call is sure to take, if it takes one."""
        if self._working or self.dispatch is None:
            return None
        step, subject = self.dispatch
        assert isinstance(step.node, tree.Case)
        texts = [terms.literal(text) for text in words.texts(subject, lookup)]
        if len(texts) > 1 or texts[0] is None:
            return None
        for arm in step.node.arms:
            for word in arm.patterns:
                pattern = writes.plain(word)
                if pattern is None or set("[(") & set(pattern):
                    return None
                if fnmatchcase(texts[0], pattern) if pattern == word.text else texts[0] == pattern:
                    return arm
        return None


def binding(site: Site, arguments: Sequence[Value]) -> Lookup:
    """What a call gives the symbols of a function."""
    frame, step = site.frame, site.step
    prefixes = step.node.assignments if isinstance(step.node, tree.Simple) else ()

    def lookup(key: str) -> Values | None:
        if key == ARGUMENTS:
            return (tuple(assigning.spreading(value.term) for value in arguments),)
        if key == INPUT:
            return tuple((term,) for term in site.input())
        if special := frame.module.special(key):
            return special
        if frame.is_body and frame.keeps(key) and all(each.name != key for each in prefixes):
            return None
        # The function may set it before it uses it.
        given = assigning.for_command(frame, step, key)
        return words.merged(key, [*given, *frame.left_by_calls(key, local=True)])

    return _remembering(lookup)


def _remembering(lookup: Lookup) -> Lookup:
    known: dict[str, Values | None] = {}
    return lambda key: known[key] if key in known else known.setdefault(key, lookup(key))


def called(site: Site, definition: Definition, given: Sequence[Value]) -> Outcome:
    lookup = binding(site, given[1:])
    caller, reach = site.frame.owner, site.frame.reach
    returns = reach == "none" or site.flow.cycles.joins(caller, definition.name)
    version = definition.outwards if returns else definition
    # A dispatcher that passes itself its own arguments takes the arm that it is already taking.
    passes_on = tuple(value.term for value in given[1:]) == words.symbolic(ARGUMENTS)
    repeats = caller == definition.name and passes_on and definition.dispatch is not None
    waits = repeats or (returns and reach != "all")
    total = None if waits else version.total(version.arm_for(lookup))
    if total is None:
        first = terms.any_of(words.texts((Unknown("$1", ARGUMENTS),), lookup))
        again = Effect(RECURSION, (definition.name,), content=first)
        return site.only(again).ending(caller != definition.name)
    if site.frame.is_body and version.height >= _LONGEST_CHAIN:
        return site.past_a_bound()
    outcome = Outcome(exits=dict(total.exits), may_stop=bool(total.exits), called=[definition])
    outcome.ending(total.may_end)
    outcome.effects.add(Effect(FUNCTION, (definition.name,), spot=site.spot))
    passed_on: list[Callable[[], list[Term]]] = []
    _fill(site, total.effects, lookup, outcome, passed_on, (site.spot,))

    def output() -> list[Term]:
        frame = version.frame
        texts = [t for text in frame.output(frame.graph.output) for t in words.texts(text, lookup)]
        extra = [t for make in passed_on for t in make() if terms.marks(t) or terms.files(t)]
        return [(terms.derived("", [*texts, *extra]),)] if extra else texts

    outcome.output.append(output)
    return outcome


def _fill(
    site: Site,
    effects: Ledger,
    lookup: Lookup,
    outcome: Outcome,
    outputs: list[Callable[[], list[Term]]],
    through: tuple[Spot, ...],
) -> None:
    for waits, group in effects.groups.items():
        if all(lookup(key) is None for key in waits):
            outcome.effects.take(waits, group, True)
            continue
        for effect, certain in group.items():
            aimed = effect.words or ARGUMENTS in terms.symbols(effect.target or ())
            if through and aimed and len(effect.through) < _MOST_CALLS_KEPT:
                effect = effect._replace(through=(*effect.through, *through))
            if effect.place and effect.place.name:
                name = words.texts(effect.place.name, lookup)[0]
                effect = effect._replace(place=effect.place._replace(name=name))
            if effect.words:
                inner = _resumed(site, effect, lookup).within(effect)
                outcome.effects.merge(inner.effects, certain)
                outcome.exits.update(dict.fromkeys(inner.exits.keys() - outcome.exits, False))
                outcome.may_stop |= bool(inner.exits)
                outcome.ending(inner.may_end)
                outputs += inner.output
            else:
                for filled in _filled(effect, lookup):
                    outcome.effects.add(filled, certain)


def _filled(effect: Effect, lookup: Lookup) -> Iterator[Effect]:
    content = terms.any_of(words.texts(effect.content, lookup)) if effect.content else ()
    is_setting = 0 < len(terms.literal(content) or "") <= _LONGEST_CONTENT
    if effect.kind == "write" and not is_setting:
        # Only where it came from still matters, and calls that differ in their text become one.
        source = terms.derived("", [content])
        sources = tuple(each for each in source.sources if each.file or each.symbol in _GIVEN)
        source = source._replace(sources=sources)
        label = () if terms.whole(content) else ("…",)
        content = (*label, source) if source.marks or source.sources else ()
    ways: Sequence[Sequence[Term | None]] = [[None]]
    if effect.target and effect.rule.on_path and any(map(terms.is_many, effect.target)):
        ways = [[field for field, _ in way] for way in words.fields([effect.target], lookup)]
    elif effect.target is not None:
        ways = [[text] for text in words.texts(effect.target, lookup)]
    for target in (target for way in ways for target in way if target != ()):
        certain = all(target in way for way in ways)
        yield effect._replace(
            target=target and terms.bare(target), content=content, certain=certain
        )


def _resumed(site: Site, waiting: Effect, lookup: Lookup) -> Outcome:
    """Run a command that waited for the call."""
    assert waiting.spot
    if site.is_spent():
        return site.past_a_bound()
    piped = bool(waiting.written) or (site.piped and INPUT in terms.symbols(waiting.content))
    inside = site._replace(
        spot=waiting.spot, piped=piped, input=lambda: words.texts(waiting.content, lookup)
    )
    if waiting.rule in (WAITING_CODE, WAITING_EVAL):
        codes = words.texts(waiting.words[0], lookup)
        return Outcome.one_of([scripts.run(inside, c, waiting.rule is WAITING_EVAL) for c in codes])
    ways = [
        [Value.holding(term, index, index + 1) for index, (term, _) in enumerate(way)]
        for way in words.fields(waiting.words, lookup)
    ]
    if any(len(way) > _MOST_WORDS for way in ways):
        return site.past_a_bound()
    in_shell = waiting.rule is WAITING_COMMAND
    return Outcome.one_of([running.command(inside, way, in_shell) for way in ways])


def closed(frame: "Frame", step: Step, effects: Ledger, recursion: bool = True) -> Ledger:
    """Effects with no symbol left: a global has any value that the script gives it."""
    flow = frame.module.flow
    whole = Ledger()
    for waits, group in effects.groups.items():
        if not waits:
            whole.take(waits, group, True)
        for effect, certain in group.items() if waits else ():
            if (known := flow.memory.closed.get(effect)) is None:
                outcome = Outcome()
                site = Site(frame, step, frame.spot(step), False, unknown_text, count())
                _fill(site, Ledger({waits: {effect: True}}), flow.anywhere, outcome, [], ())
                known = flow.memory.closed[effect] = outcome.effects
            whole.merge(known, certain)
    seen: set[tuple[str, str]] = set()
    while recursion and (found := _recursive(whole) - seen):
        seen |= found
        if len(seen) > _MOST_IN_A_CYCLE:
            whole.add(Effect(PAST_A_BOUND, spot=frame.spot(step)))
            break
        for name, first in sorted(found):
            for definition in flow.definitions(name, None)[0]:
                whole = _with(_called_again(definition, first), whole)
    return whole


def _called_again(definition: Definition, first: str) -> Ledger:
    """What a function does when it calls itself, perhaps through others, with a first argument."""
    arguments = (((first,), *words.unknown(ARGUMENTS)),) if first else None
    total = definition.total(
        definition.arm_for(lambda key: arguments if key == ARGUMENTS else None)
    )
    frame = definition.frame
    if total is None:
        return Ledger()
    # Passing its own arguments on to itself adds nothing.
    own = (definition.name,)
    _, effects = total.effects.parted(lambda e: e.rule is RECURSION and e.target == own, _GIVEN)
    return closed(frame, frame.graph.end, effects, False)


def _recursive(effects: Ledger) -> set[tuple[str, str]]:
    return {
        (terms.shown(effect.target or ()), terms.literal(effect.content) or "")
        for group in effects.groups.values()
        for effect in group
        if effect.rule is RECURSION
    }


def _with(possible: Ledger, known: Ledger) -> Ledger:
    whole = Ledger()
    spots = {effect.spot for group in known.groups.values() for effect in group}
    for waits, group in possible.groups.items():
        whole.take(waits, {e: False for e in group if e.spot not in spots}, True)
    whole.merge(known)
    return whole
