"""The one way through a tree, into its substitutions too."""

import re
from collections.abc import Iterator, Sequence

from bash2com.errors import LimitError
from bash2com.shell import tree
from bash2com.shell.parser import parse
from bash2com.shell.tree import Body, Command, Segment, Word
from bash2com.shell.words import assignment, heredoc_segments, segments
from bash2com.shell.words import expands as expands

_MAY_EXPAND = re.compile(r"[$`]|[<>]\(")
_MAY_SUBSTITUTE = re.compile(r"[$<>]\(|`|\$\{[\s|]")
SUBSTITUTIONS = ("command", "process_in", "process_out")


class Source:
    """The text that a tree's offsets index. Each substitution in it is parsed once, on demand."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._bodies: dict[int, Body | None] = {}

    def inside(self, segment: Segment) -> Body | None:
        """The commands of a substitution; None if they cannot be read."""
        start = segment.inner_start
        if not self.text.startswith(segment.inner, start):
            return None
        if start not in self._bodies:
            self._bodies[start] = readable(self.text, start, start + len(segment.inner))
        return self._bodies[start]

    def walk(self, body: Body) -> Iterator[Command]:
        """Every command, each before those that it holds. Function bodies are entered."""
        for command in stages(body):
            yield from self.family(command)

    def family(self, command: Command) -> Iterator[Command]:
        yield command
        if isinstance(command, tree.Function):
            yield from self.family(command.body)
            return
        for segment in substitutions(command):
            yield from self.walk(self.inside(segment) or ())
        for body in bodies(command):
            yield from self.walk(body)


def readable(text: str, start: int = 0, end: int | None = None) -> Body | None:
    """The tree of code inside other code, where passing a limit only means that it is not read."""
    try:
        return parse(text, start, end)
    except LimitError:
        return None


def alone(node: Command) -> Body:
    return (tree.AndOr(node.start, node.end, (tree.Pipeline((), (node,), ()),), (), None),)


def stages(body: Body) -> Iterator[Command]:
    return (stage for one in body for pipeline in one.pipelines for stage in pipeline.stages)


def bodies(command: Command) -> list[Body]:
    """The conditions and bodies of a compound command, in order."""
    match command:
        case tree.Simple():  # The commonest goes first.
            return []
        case tree.If():
            return [body for branch in command.branches for body in (branch.condition, branch.body)]
        case tree.While():
            return [command.condition, command.body]
        case tree.Case():
            return [arm.body for arm in command.arms]
        case tree.Group() | tree.For() | tree.CountingFor():
            return [command.body]
    return []


def words(command: Command) -> Sequence[Word]:
    """The words that a command itself expands, those of its redirections aside."""
    match command:
        case tree.Simple() if command.assignments:
            return [*[each.word for each in command.assignments], *command.words]
        case tree.Simple() | tree.Conditional():
            return command.words
        case tree.Arithmetic() | tree.CountingFor():
            return [command.expression]
        case tree.For():
            return command.items or ()
        case tree.Case():
            return [command.subject, *(word for arm in command.arms for word in arm.patterns)]
    return []


def expansions(command: Command) -> Iterator[Segment]:
    """The expansions in a command's own words and redirections, outer ones first."""
    return _expansions(command, _MAY_EXPAND)


def substitutions(command: Command) -> list[Segment]:
    """Those of its expansions that run commands."""
    return [each for each in _expansions(command, _MAY_SUBSTITUTE) if each.kind in SUBSTITUTIONS]


def _expansions(command: Command, sign: re.Pattern[str]) -> Iterator[Segment]:
    """A word in which the sign is not found is not split."""
    for word in words(command):
        if not sign.search(word.text):
            continue
        # Between the elements of an array there may be comments.
        array = assignment(word) if "#" in word.text and word.text.endswith(")") else None
        for each in (word,) if array is None or array.elements is None else array.elements:
            yield from expansions_in(each)
    for redirect in () if isinstance(command, tree.Function) else command.redirects:
        if redirect.body is None:
            yield from expansions_in(redirect.target) if sign.search(redirect.target.text) else ()
        elif expands(redirect):
            yield from _nested(heredoc_segments(redirect.body))


def expansions_in(word: Word) -> Iterator[Segment]:
    if _MAY_EXPAND.search(word.text):
        yield from _nested(segments(word))


def _nested(runs: tuple[Segment, ...]) -> Iterator[Segment]:
    for segment in runs:
        if segment.kind != "literal":
            yield segment
        if segment.kind in ("parameter", "arithmetic") and not segment.inner.isidentifier():
            yield from expansions_in(Word(segment.inner, segment.inner_start))
