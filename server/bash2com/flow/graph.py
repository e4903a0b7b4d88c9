"""The order in which the commands of a top-level block or a function's body may run.

A graph is pure syntax, so it outlives edits elsewhere in the script.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal, NamedTuple, TypeAlias

from bash2com.flow import writes
from bash2com.shell import tree, walk
from bash2com.shell.pausing import pause
from bash2com.shell.tree import Redirect, Segment
from bash2com.shell.walk import Source

Subshell: TypeAlias = Literal["", "group", "pipe", "substitution", "background"]
_SUCCEED = ("echo", "printf", "true", ":", *writes.DECLARATIONS)


@dataclass(eq=False, slots=True)
class Channel:
    """Somewhere that output goes."""

    depth: int = 0  # As in the scope where it was opened.
    rounds: int = 0
    printers: list["Step"] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class _Loop:
    head: "Step"
    breaks: list["Step"] = field(default_factory=list)


class Scope(NamedTuple):
    """What a command has from the commands around it."""

    output: Channel
    errors: Channel
    # A pipe, the command whose redirection gives the input, or None for the graph's own.
    feed: "Channel | Step | None" = None
    depth: int = 0  # How many conditions decide whether it runs.
    rounds: int = 0  # How many loops it stands in.
    subshell: Subshell = ""
    stage: tree.Command | None = None  # The stage of a pipeline that it is, or stands in.
    pipeline: tree.Pipeline | None = None
    loops: tuple[_Loop, ...] = ()  # Those that `break` can leave.
    arm: "tuple[Step, tree.Arm] | None" = None  # The outermost arm that it stands in.

    def optional(self) -> "Scope":
        return self._replace(depth=self.depth + 1)

    def looping(self, loop: _Loop) -> "Scope":
        return self._replace(loops=(*self.loops, loop), rounds=self.rounds + 1)

    def channel(self) -> Channel:
        return Channel(self.depth, self.rounds)


@dataclass(eq=False, slots=True)
class Step:
    """A command without the commands that it holds. With no node, a place where paths meet."""

    node: tree.Command | None
    scope: Scope
    before: list["Step"]
    order: int = 0
    name: str | None = ""  # A simple command's first word; None if that is computed.
    sets: frozenset[str] = frozenset()
    expansions: Sequence[Segment] = ()
    # Where its output goes before its redirection sends that to a file.
    written: dict[int, Channel] | None = None
    output: Channel | None = None
    after_success: tree.Pipeline | None = None  # What has just made `$?` zero, if that is certain.


class Substitution(NamedTuple):
    owner: tree.Command
    segment: Segment
    output: Channel


class Graph:
    def __init__(self, source: Source, body: tree.Body, last_stage_stays: bool = False) -> None:
        """With `last_stage_stays`, the end of a pipeline may run in the shell itself."""
        self.source = source
        self.output, self.errors = Channel(), Channel()
        self.steps: list[Step] = []
        self.substitutions: dict[int, Substitution] = {}  # By where their commands start.
        self.definitions: list[Step] = []
        self.locals: set[str] = set()
        self._local_spans: dict[str, list[range]] = {}
        self._last_stage_stays = last_stage_stays
        self._bodies: dict[Step, Graph] = {}
        self._succeeded: tree.Pipeline | None = None
        self._returns: list[Step] = []
        scope = Scope(self.output, self.errors)
        self.entry = Step(None, scope, [], -1)
        ends = self._body(body, scope, [self.entry])
        self.end = Step(None, scope, ends + self._returns, len(self.steps))
        self.sets = frozenset(key for step in self.steps for key in step.sets)
        self.first_to_set = {key: step for step in reversed(self.steps) for key in step.sets}
        self._sorted = sorted(self.steps, key=_start)
        self._starts = list(map(_start, self._sorted))

    def between(self, start: int, end: int) -> list[Step]:
        """The steps whose commands start in a span."""
        return self._sorted[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def next_from(self, offset: int) -> Step:
        """The first step whose command starts at or after an offset."""
        return self._sorted[bisect_left(self._starts, offset)]

    def holding(self, offset: int) -> Step | None:
        """The innermost step whose command holds an offset."""
        for index in reversed(range(bisect_left(self._starts, offset + 1))):
            node = self._sorted[index].node
            if node and offset < node.end:
                return self._sorted[index]
        return None

    def is_local(self, key: str, step: Step) -> bool:
        """Whether what a step does to a variable is sure to end with the function."""
        if step.node is None or key not in self.locals or writes.declares_globally(step.node):
            return False
        spans = self._local_spans.get(key, ())
        return writes.declares_locally(step.node) or any(step.node.start in span for span in spans)

    def body_of(self, definition: Step) -> "Graph":
        if definition not in self._bodies:
            assert isinstance(definition.node, tree.Function)
            body = walk.alone(definition.node.body)
            self._bodies[definition] = Graph(self.source, body, self._last_stage_stays)
        return self._bodies[definition]

    def _body(self, body: tree.Body, scope: Scope, at: list[Step]) -> list[Step]:
        for node in body:
            if node.background:
                self._and_or(node, scope._replace(subshell="background", loops=()), at)
            else:
                at = self._and_or(node, scope, at)
            first = node.pipelines[0]
            alone = len(node.pipelines) == len(first.stages) == 1 and not first.prefixes
            last = self.steps[-1] if self.steps else None
            sets = last.sets if last and alone and not node.background else ()
            if sets and writes.declares_locally(first.stages[0]):
                for key in sets:
                    self._local_spans.setdefault(key, []).append(range(node.end, body[-1].end))
            sure = last and last.node is first.stages[0] and last.name in _SUCCEED
            self._succeeded = first if alone and sure and not node.background else None
        return at

    def _and_or(self, node: tree.AndOr, scope: Scope, at: list[Step]) -> list[Step]:
        at = self._pipeline(node.pipelines[0], scope, at)
        for index, operator in enumerate(node.operators):
            self._succeeded = node.pipelines[index] if operator.text == "&&" else None
            after = self._pipeline(node.pipelines[index + 1], scope.optional(), at)
            at = self._met(scope, at + after)
        return at

    def _met(self, scope: Scope, paths: list[Step]) -> list[Step]:
        return paths if len(paths) < 3 else [Step(None, scope, paths, len(self.steps))]

    def _pipeline(self, node: tree.Pipeline, scope: Scope, at: list[Step]) -> list[Step]:
        is_coprocess = node.prefixes and any(word.text == "coproc" for word in node.prefixes)
        if len(node.stages) == 1 and not is_coprocess:
            return self._command(node.stages[0], scope, at)
        feed, ends = scope.feed, at
        for stage in node.stages:
            last = stage is node.stages[-1]
            stays = last and self._last_stage_stays
            inner = scope._replace(
                output=scope.output if last else scope.channel(),
                feed=feed,
                stage=stage,
                pipeline=node,
            )
            after = self._command(
                stage, inner if stays else inner._replace(subshell="pipe", loops=()), at
            )
            feed, ends = inner.output, at + after if stays else at
        return ends

    def _command(self, node: tree.Command, scope: Scope, at: list[Step]) -> list[Step]:
        pause()
        if isinstance(node, tree.Function):
            self.definitions.append(self._add(Step(node, scope, at)))
            return at
        succeeded = self._succeeded
        expansions = list(walk.expansions(node))
        default_end = 0  # In `${x:-$(a)}`, `a` may not run.
        for segment in expansions:
            if segment.kind in walk.SUBSTITUTIONS:
                unsure = segment.inner_start < default_end
                # In `a=1 b=$(c)`, `c` sees the new value.
                earlier = _assigned_before(node, segment)
                start = [Step(None, scope, at, len(self.steps), sets=earlier)] if earlier else at
                after = self._substitution(
                    node, segment, scope.optional() if unsure else scope, start
                )
                at = self._met(scope, at + after) if segment.in_this_shell else at
                succeeded = None
            else:
                default_end = max(default_end, segment.source.end)
        step = Step(node, scope, list(at), after_success=succeeded, expansions=expansions)
        step.sets = writes.written_by(node, expansions)
        if step.sets and writes.declares_locally(node):
            self.locals |= step.sets
        inner = _redirected(step, node.redirects) if node.redirects else scope
        self._add(step)
        self._succeeded = succeeded if isinstance(node, tree.If | tree.Group) else None
        if isinstance(node, tree.Simple):
            step.output = inner.output
            inner.output.printers.append(step)
            return self._simple(step, node)
        ends = self._compound(step, node, inner)
        # If a file cannot be opened, the script goes on without what the command holds.
        opens = any(map(_may_fail, node.redirects))
        return self._met(scope, [*ends, step]) if opens else ends

    def _add(self, step: Step) -> Step:
        step.order = len(self.steps)
        self.steps.append(step)
        return step

    def _substitution(
        self, node: tree.Command, segment: Segment, scope: Scope, at: list[Step]
    ) -> list[Step]:
        channel = scope.channel()
        self.substitutions[segment.inner_start] = Substitution(node, segment, channel)
        inner = scope._replace(output=channel, subshell="substitution", loops=(), stage=None)
        if segment.kind == "process_out":
            inner = inner._replace(output=scope.output, feed=Channel())
        return self._body(self.source.inside(segment) or (), inner, at)

    def _simple(self, step: Step, node: tree.Simple) -> list[Step]:
        if not node.words:
            return [step]
        step.name = writes.plain(node.words[0])
        loops = step.scope.loops
        if step.name in ("break", "continue") and loops:
            for loop in loops if node.words[1:] else loops[-1:]:
                (loop.breaks if step.name == "break" else loop.head.before).append(step)
            return []
        if step.name == "return" and not step.scope.subshell:
            self._returns.append(step)
        return [] if step.name in ("exit", "return") else [step]

    def _compound(self, step: Step, node: tree.Command, scope: Scope) -> list[Step]:
        maybe = scope.optional()
        match node:
            case tree.Group(subshell=True):
                self._body(node.body, scope._replace(subshell="group", loops=()), [step])
                return [step]
            case tree.Group():
                return self._body(node.body, scope, [step])
            case tree.If():
                return self._if(node, scope, [step])
            case tree.Case():
                return self._case(step, node, maybe)
            case tree.While():
                loop = _Loop(Step(None, scope, [step], step.order))
                within = scope.looping(loop)
                tested = self._body(node.condition, within, [loop.head])
                self._succeeded = None
                loop.head.before += self._body(node.body, within.optional(), tested)
                return self._met(scope, tested + loop.breaks)
            case tree.For() | tree.CountingFor():
                # The step sets the variable anew before each pass.
                loop = _Loop(step)
                ends = self._body(node.body, maybe.looping(loop), [step])
                step.before += ends
                return self._met(scope, [*step.before, step, *loop.breaks])
        return [step]

    def _if(self, node: tree.If, scope: Scope, at: list[Step]) -> list[Step]:
        ends: list[Step] = []
        for branch in node.branches:
            at = self._body(branch.condition, scope, at)
            scope = scope.optional()
            self._succeeded = branch.condition[-1].pipelines[-1] if branch.condition else None
            ends += self._body(branch.body, scope, at)
            self._succeeded = None
        return self._met(scope, ends + at if node.branches[-1].condition else ends)

    def _case(self, step: Step, node: tree.Case, scope: Scope) -> list[Step]:
        falls = any(arm.terminator and arm.terminator.text != ";;" for arm in node.arms)
        ends: list[Step] = []
        for arm in node.arms:
            inner = scope if scope.arm or falls else scope._replace(arm=(step, arm))
            self._succeeded = None
            ends += self._body(
                arm.body, inner, self._met(scope, [step, *ends]) if falls else [step]
            )
        always = any(pattern.text == "*" for arm in node.arms for pattern in arm.patterns)
        return self._met(scope, ends if always else [*ends, step])


def _assigned_before(node: tree.Command, segment: Segment) -> frozenset[str]:
    if not isinstance(node, tree.Simple) or node.words:
        return frozenset()
    done = takewhile(lambda each: each.word.end <= segment.inner_start, node.assignments[:64])
    return frozenset(each.name.partition("[")[0] for each in done)


def _may_fail(redirect: Redirect) -> bool:
    is_file = not redirect.operator.startswith("<<") and not redirect.duplicates
    return is_file and not redirect.target.text.startswith("/dev/")


def _start(step: Step) -> int:
    return step.node.start if step.node else 0


def _redirected(step: Step, redirects: Sequence[Redirect]) -> Scope:
    """A command's scope after its own redirections."""
    scope = step.scope
    table = {"1": scope.output, "2": scope.errors}
    step.written = {}
    for redirect in redirects:
        streams, target = redirect.descriptors, redirect.target.text
        if streams == ("0",):
            scope = scope._replace(feed=step)
        elif redirect.duplicates or target in ("/dev/stdout", "/dev/stderr"):
            copied = {"/dev/stdout": "1", "/dev/stderr": "2"}.get(target, target)
            table.update(dict.fromkeys(streams, table.get(copied) or Channel()))
        else:
            step.written[redirect.start] = scope.channel()
            table.update(dict.fromkeys(streams, step.written[redirect.start]))
    return scope._replace(output=table["1"], errors=table["2"])
