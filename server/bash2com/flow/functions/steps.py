"""What every question about a function asks of its steps."""

from collections.abc import Callable, Collection, Hashable, Sequence
from functools import wraps
from typing import Concatenate, Literal, ParamSpec, TypeAlias, TypeVar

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
        key: Hashable = ask
        if rest or named:
            # A node's hash would cost as much as its whole subtree.
            given = [id(each) if type(each) is tree.Arm else each for each in rest]
            key = (ask, *given, *named.items())
        if key not in definition.answers:
            definition.answers[key] = ask(definition, *rest, **named)
        answer: _Answer = definition.answers[key]
        return answer

    return asked


def command_of(node: tree.Command | None) -> tuple[str, Sequence[tree.Word]]:
    """A simple command's name and arguments, past `command`. The name is empty if not plain."""
    if not isinstance(node, tree.Simple) or not (words := node.words):
        return "", ()
    name = words[0].text
    if name.isidentifier() and name not in writes.WRAPPERS:  # As most are.
        return name, words[1:]
    unwrapped = writes.unwrapped(words)
    return writes.plain(unwrapped[0]) or "", unwrapped[1:]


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


_Fate: TypeAlias = Literal["goes on", "reached", "fails", "leaves"]


def always_reached(definition: Definition, steps: Collection[Step]) -> bool:
    """Whether every call runs one of some steps, unless it gives up with a failure first."""
    nodes = {id(step.node) for step in steps}
    source = definition.frame.graph.source
    may_be_substituted = any(step.scope.subshell for step in steps)

    def of_body(body: tree.Body) -> _Fate:
        for statement in body:
            for index, pipeline in enumerate(statement.pipelines):
                if index and passes_failure_on(statement.operators[index - 1], pipeline):
                    continue
                for fate in map(of_command, pipeline.stages):
                    if fate == "leaves" or (fate != "goes on" and not index):
                        return fate
        return "goes on"

    def of_branches(bodies: Sequence[tree.Body], complete: bool) -> _Fate:
        fates: set[_Fate] = {"fails" if fails(sole_command(b[-1:])) else of_body(b) for b in bodies}
        if "leaves" in fates:
            return "leaves"
        if not complete or "goes on" in fates:
            return "goes on"
        return "reached" if "reached" in fates else "fails"

    def of_command(node: tree.Command) -> _Fate:
        if id(node) in nodes:
            return "reached"
        match node:
            case tree.Simple() if command_of(node)[0] in ("return", "exit"):
                return "fails" if fails(node) else "leaves"
            case tree.Simple() if not (may_be_substituted and walk.substitutions(node)):
                return "goes on"
            case tree.Simple():
                found = list(walk.expansions(node))
                plain = [s for s in found if s.kind == "command" and not _within(s, found)]
                reached = any(of_body(source.inside(s) or ()) == "reached" for s in plain)
                return "reached" if reached else "goes on"
            case tree.Group():
                return of_body(node.body)
            case tree.If() if of_body(node.branches[0].condition) == "reached":
                return "reached"
            case tree.If():
                return of_branches([b.body for b in node.branches], not node.branches[-1].condition)
            case tree.Case():
                complete = any(word.text == "*" for each in node.arms for word in each.patterns)
                return of_branches([each.body for each in node.arms], complete)
        return of_branches(walk.bodies(node), complete=False)

    return of_command(definition.node.body) == "reached"


def _within(segment: tree.Segment, others: Sequence[tree.Segment]) -> bool:
    return any(each.source.start < segment.source.start < each.source.end for each in others)
