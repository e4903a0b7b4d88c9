"""What flow knows of the commands in one block, asked for by their nodes."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from bash2com.flow import pitfalls, surprises, words
from bash2com.flow.calls import Definition
from bash2com.flow.frame import Frame
from bash2com.flow.graph import Step
from bash2com.flow.module import Module
from bash2com.flow.outcome import FUNCTION
from bash2com.flow.project import Flow
from bash2com.flow.risks import Risk, risks_of
from bash2com.flow.surprises import Pitfall
from bash2com.flow.surroundings import Surroundings
from bash2com.semantics import terms
from bash2com.semantics.facts import Effect, Spot
from bash2com.semantics.terms import Term
from bash2com.shell import tree
from bash2com.shell.script import Statement
from bash2com.shell.walk import Source
from bash2com.shell.words import segments


class Found(NamedTuple):
    risks: Sequence[Risk] = ()
    spots: Sequence[Spot] = ()  # Of the commands that were asked about.


class Expansions(NamedTuple):
    ways: Sequence[Sequence[Term]] = ()  # The fields that a word may become.
    sure: bool = False  # False if they come from what other code leaves in global variables.


class View(NamedTuple):
    module: Module
    # Where the nodes' offsets count from in the file; None in code that is a command's argument.
    offset: int | None

    @property
    def flow(self) -> Flow:
        return self.module.flow

    def of_argument(self) -> "View":
        """For the code that `eval` or `trap` is given, which can call the script's functions."""
        return View(self.module, None)

    def source_at(self, offset: int) -> Source:
        return self.module.source_at(offset)

    def step(self, node: tree.Command) -> tuple[Frame, Step] | None:
        if self.offset is None:
            return None
        frame, step = self.module.step_at(self.offset + node.start)
        return (frame, step) if step and type(step.node) is type(node) else None

    def defined_by(self, node: tree.Function) -> Definition | None:
        found = self.step(node)
        return found[0].definition(found[1]) if found else None

    def surroundings(self, node: tree.Command) -> Surroundings | None:
        found = self.step(node)
        return Surroundings(*found) if found else None

    def expansions(self, node: tree.Command, word: tree.Word) -> Expansions:
        if not (found := self.step(node)):
            return Expansions()
        frame, step = found
        if any(surprises.may_be_a_match(frame, step, run) for run in segments(word)):
            return Expansions()
        patterns = [frame.with_holes(each) for each in words.patterns(word)]
        if isinstance(node, tree.Conditional):
            ways = [[text] for text in words.texts(patterns[0], frame.lookup(step))]
        else:
            ways = _terms(words.fields(patterns, frame.lookup(step)))
        if not any(terms.symbols(term) for way in ways for term in way):
            return Expansions(ways, True)
        closed = (each for way in ways for each in _terms(words.fields(way, self.flow.anywhere)))
        return Expansions(list(dict.fromkeys(map(tuple, closed))))

    def is_a_regex(self, name: str) -> bool:
        """Whether the script gives a variable to `=~` as its pattern."""
        return name in self.module.mentions.regexes

    def pitfalls(self, node: tree.Command) -> list[Pitfall]:
        found = self.step(node)
        return pitfalls.pitfalls_of(*found) if found else []

    def definitions(self, node: tree.Simple, name: str) -> Sequence[Definition]:
        """The functions that a command's name may mean."""
        if not self.flow.is_function(name):
            return ()
        found = self.step(node)
        if found and Surroundings(*found).is_unset(name):
            return ()
        return (
            found[0].definitions(name, found[1]) if found else self.flow.definitions(name, None)
        )[0]

    def programs(self, node: tree.Simple) -> tuple[list[list[str]], bool]:
        """The words that a command's first may become, and whether it can become no others."""
        if not (found := self.step(node)):
            return [], False
        frame, step = found
        ways = words.fields(
            map(frame.with_holes, words.patterns(node.words[0])), frame.lookup(step)
        )
        closed = [w for way in ways for w in words.fields([t for t, _ in way], self.flow.anywhere)]
        texts = dict.fromkeys(tuple(terms.literal(term) for term, _ in way) for way in closed)
        known = [[text or "" for text in way] for way in texts if None not in way]
        at_hand = all(terms.literal(term) is not None for way in ways for term, _ in way)
        return known, at_hand

    def risks(self, statement: Statement, whole_line: bool = False) -> Found:
        """Those of a statement, with as much of a compound command as it is read with."""
        frame = self.module.frame_at(statement.start)
        steps = [s for span in _spans(statement, whole_line) for s in frame.graph.between(*span)]
        return _risks(frame, sorted(set(steps), key=lambda step: step.order))

    def effects(self, start: int, end: int) -> tuple[list[Effect], list[Effect]]:
        """Those of the commands in a span: their own, and those of the functions they call."""
        if self.offset is None:
            return [], []
        frame = self.module.step_at(self.offset + start)[0]
        steps = sorted(frame.graph.between(start, end), key=lambda step: step.order)
        return _divided(frame, steps, self.flow.effects(frame, steps))

    def effects_inside(self, node: tree.Function) -> tuple[list[Effect], list[Effect]]:
        """Those of a function's body, divided likewise."""
        if (definition := self.defined_by(node)) is None:
            return [], []
        frame, steps = definition.frame, definition.frame.graph.steps
        return _divided(frame, steps, self.flow.effects(frame, steps, outermost=True))

    def all_risks(self) -> Found:
        found = [_risks(frame, frame.graph.steps) for frame in self.module.blocks()]
        return Found(
            [r for each in found for r in each.risks], [s for each in found for s in each.spots]
        )


def _divided(
    frame: Frame, steps: Sequence[Step], effects: Sequence[Effect]
) -> tuple[list[Effect], list[Effect]]:
    own = set(map(frame.spot, steps))
    return [e for e in effects if e.spot in own], [e for e in effects if e.spot not in own]


def _terms(ways: Sequence[Sequence[tuple[Term, int]]]) -> list[list[Term]]:
    return [[term for term, _ in way] for way in ways]


def _risks(frame: Frame, steps: Sequence[Step]) -> Found:
    flow = frame.module.flow
    spots = list(map(frame.spot, steps))
    effects = flow.effects(frame, steps)
    if len(steps) == 1 and risks_of(flow, effects) and pitfalls.never_runs(frame, steps[0]):
        return Found((), spots)
    for step in steps:
        if isinstance(step.node, tree.Function):
            body = frame.definition(step).frame
            spots += map(body.spot, body.graph.steps)
            inner = flow.effects(body, body.graph.steps, outermost=True)
            effects += (effect._replace(later=effect.later or "call") for effect in inner)
    own, near = set(spots), {spot.function for spot in spots}
    near.update(
        terms.shown(e.target or ()) for e in effects if e.rule is FUNCTION and e.spot in own
    )
    found = [risk for risk in risks_of(flow, effects) if not _is_housekeeping(risk, near, own)]
    return Found([*found, *pitfalls.emptied_inputs(frame, steps)], spots)


def _is_housekeeping(risk: Risk, near: Container[str], own: set[Spot]) -> bool:
    """Whether it is a file that some helper's helper replaces, and that the call does not name."""
    effect = risk.effect
    replaces = risk.harm == "loss" and effect.kind == "write" and effect.rule.on_path
    is_far = effect.spot is not None and effect.spot.function not in near
    return replaces and is_far and own.isdisjoint(effect.through)


def _spans(statement: Statement, whole_line: bool) -> list[tuple[int, int]]:
    """Where the commands start that a statement's reading covers, in its source."""
    start, end = statement.start - statement.offset, statement.end - statement.offset
    spans = [(start, end)]
    header, node = statement.header, statement.node
    assert node is not None
    if header is None:
        heredocs = (
            redirect.body
            for pipeline in node.pipelines
            for stage in pipeline.stages
            for redirect in getattr(stage, "redirects", ())
        )
        spans += [(body.start, body.end) for body in heredocs if body]
    elif isinstance(header, tree.Arm):
        if header.body and "\n" not in statement.source[start : header.body[-1].end]:
            spans.append((start, header.body[-1].end))
    elif not isinstance(header, tree.Branch):
        if statement.source.find("\n", header.start, header.end) < 0:
            spans.append((start, node.end))
        elif not isinstance(header, tree.Function):
            spans += [(redirect.start, redirect.end) for redirect in header.redirects]
    return spans + [(each.start, each.end) for each in statement.followers if whole_line]
