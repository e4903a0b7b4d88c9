"""What every question about a function asks of its steps."""

from collections.abc import Callable, Collection, Hashable, Sequence
from enum import Enum, auto
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar, cast

from bash2com.flow import writes
from bash2com.flow.calls import Definition
from bash2com.flow.graph import Step
from bash2com.shell import tree, walk
from bash2com.shell.walk import alone as alone

_Rest = ParamSpec("_Rest")
_Answer = TypeVar("_Answer")


def once(
    ask: Callable[Concatenate[Definition, _Rest], _Answer],
) -> Callable[Concatenate[Definition, _Rest], _Answer]:
    """Keep each answer with its definition, and so for as long as the script is unchanged."""

    @wraps(ask)
    def asked(definition: Definition, /, *rest: _Rest.args, **named: _Rest.kwargs) -> _Answer:
        # A node's hash would cost as much as its whole subtree.
        given = [id(each) if type(each) is tree.Arm else each for each in rest] if rest else ()
        key: Hashable = (ask, *given, *named.items())
        if key not in definition.answers:
            definition.answers[key] = ask(definition, *rest, **named)
        return cast(_Answer, definition.answers[key])

    return asked


def command_of(node: tree.Command | None) -> tuple[str, Sequence[tree.Word]]:
    """A simple command's name and arguments, past `command`. The name is empty if not plain."""
    if not isinstance(node, tree.Simple) or not node.words:
        return "", ()
    words = writes.unwrapped(node.words)
    return writes.plain(words[0]) or "", words[1:]


def called_by(definition: Definition, step: Step) -> Sequence[Definition]:
    return definition.frame.definitions(step.name, step)[0] if step.name else ()


def body_of(definition: Definition) -> tree.Body:
    node = definition.node.body
    return node.body if isinstance(node, tree.Group) else alone(node)


def sole_command(body: tree.Body) -> tree.Command | None:
    """The command that is all of a body, if one is."""
    match body:
        case (tree.AndOr(pipelines=(tree.Pipeline((), (only,)),), background=None),):
            return only
    return None


def fails(node: tree.Command | None) -> bool:
    """Whether it is a `return` or an `exit` with a status that is plainly not zero."""
    name, arguments = command_of(node)
    status = writes.plain(arguments[0]) if arguments else None
    return name in ("return", "exit") and status is not None and status != "0"


def passes_failure_on(operator: tree.Word, pipeline: tree.Pipeline) -> bool:
    """`|| return` and `|| exit $?`."""
    name, arguments = command_of(pipeline.stages[0] if pipeline.stages else None)
    keeps_status = [word.text.strip('"') for word in arguments] in ([], ["$?"])
    return operator.text == "||" and name in ("return", "exit") and keeps_status


class _Fate(Enum):
    GOES_ON = auto()
    REACHED = auto()
    FAILS = auto()
    LEAVES = auto()


def always_reached(definition: Definition, steps: Collection[Step]) -> bool:
    """Whether every call runs one of some steps, unless it gives up with a failure first."""
    nodes = {id(step.node) for step in steps}
    source = definition.frame.graph.source

    def of_body(body: tree.Body) -> _Fate:
        for statement in body:
            for index, pipeline in enumerate(statement.pipelines):
                if index and passes_failure_on(statement.operators[index - 1], pipeline):
                    continue
                for fate in map(of_command, pipeline.stages):
                    if fate is _Fate.LEAVES or (fate is not _Fate.GOES_ON and not index):
                        return fate
        return _Fate.GOES_ON

    def of_branches(bodies: Sequence[tree.Body], complete: bool) -> _Fate:
        fates = {_Fate.FAILS if fails(sole_command(b[-1:])) else of_body(b) for b in bodies}
        if _Fate.LEAVES in fates:
            return _Fate.LEAVES
        if not complete or _Fate.GOES_ON in fates:
            return _Fate.GOES_ON
        return _Fate.REACHED if _Fate.REACHED in fates else _Fate.FAILS

    def of_command(node: tree.Command) -> _Fate:
        if id(node) in nodes:
            return _Fate.REACHED
        match node:
            case tree.Simple() if command_of(node)[0] in ("return", "exit"):
                return _Fate.FAILS if fails(node) else _Fate.LEAVES
            case tree.Simple():
                found = list(walk.expansions(node))
                plain = [s for s in found if s.kind == "command" and not _within(s, found)]
                reached = any(of_body(source.inside(s) or ()) is _Fate.REACHED for s in plain)
                return _Fate.REACHED if reached else _Fate.GOES_ON
            case tree.Group():
                return of_body(node.body)
            case tree.If() if of_body(node.branches[0].condition) is _Fate.REACHED:
                return _Fate.REACHED
            case tree.If():
                return of_branches([b.body for b in node.branches], not node.branches[-1].condition)
            case tree.Case():
                complete = any(word.text == "*" for each in node.arms for word in each.patterns)
                return of_branches([each.body for each in node.arms], complete)
        return of_branches(walk.bodies(node), complete=False)

    return of_command(definition.node.body) is _Fate.REACHED


def _within(segment: tree.Segment, others: Sequence[tree.Segment]) -> bool:
    return any(each.source.start < segment.source.start < each.source.end for each in others)
