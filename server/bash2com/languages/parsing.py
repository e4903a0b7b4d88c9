"""What the parsers of awk and jq share: a node, a walker, and a cursor that knows about holes."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import ClassVar, TypeVar

from bash2com.languages.source import Program

# Past these bounds there is no tree, so whatever reads one may recurse.
_MAX_LENGTH = 50_000
_MAX_NESTING = 60
_MAX_HEIGHT = 80
# Each character of a hole is masked with this one, so that no token is found inside it.
HOLE = "\0"


@dataclass
class Node:
    """Nodes are equal if they have the same shape, wherever they stand."""

    start: int = field(default=0, compare=False, kw_only=True, repr=False)
    end: int = field(default=0, compare=False, kw_only=True, repr=False)


@dataclass
class Hole(Node):
    """One of the shell's expansions, with any letters that touch it. It may be any code."""

    text: str


def children(node: Node) -> list[Node]:
    found: list[Node] = []
    for value in vars(node).values():
        found += [
            v for v in (value if isinstance(value, tuple) else (value,)) if isinstance(v, Node)
        ]
    return found


def walk(node: Node) -> Iterator[Node]:
    """Yield a node and all that it holds, parents first."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(children(node))


class Malformed(Exception):
    """The text is no program, or is past a bound."""


AnyNode = TypeVar("AnyNode", bound=Node)


class Cursor:
    """Reads tokens on demand, since what a character means depends on where the parser is."""

    blank: ClassVar[re.Pattern[str]]
    tokens: ClassVar[re.Pattern[str]]

    def __init__(self, program: Program) -> None:
        self.text = program.text
        masked = list(program.text.replace(HOLE, "\1"))
        for start, end in program.holes:
            masked[start:end] = HOLE * (end - start)
        self.masked = "".join(masked)
        self.token = ""  # The next one, masked. It is empty at the end.
        self.start = 0  # Where that starts.
        self.end = 0  # Where the last one taken ends.
        self._nesting = 0
        self.move_to(0)

    def move_to(self, offset: int) -> None:
        blank = self.blank.match(self.masked, offset)
        self.end, self.start = offset, blank.end() if blank else offset
        found = self.tokens.match(self.masked, self.start)
        self.token = found[0] if found else self.masked[self.start : self.start + 1]

    def take(self) -> str:
        """The next token, as written."""
        start = self.start
        self.move_to(start + len(self.token))
        return self.text[start : self.end]

    def accept(self, *tokens: str) -> bool:
        return self.token in tokens and bool(self.take())

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise Malformed

    def placed(self, start: int, node: AnyNode) -> AnyNode:
        """A node that runs from an offset to the last token taken."""
        node.start, node.end = start, self.end
        return node

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._nesting += 1
        if self._nesting > _MAX_NESTING:
            raise Malformed
        yield
        self._nesting -= 1


def bounded(program: Program, read: Callable[[Program], AnyNode]) -> AnyNode | None:
    """What a parser makes of a program, or None if that is malformed, too long or too deep."""
    if len(program.text) > _MAX_LENGTH:
        return None
    try:
        tree = read(program)
    except Malformed:
        return None
    level: list[Node] = [tree]
    for _ in range(_MAX_HEIGHT):
        if not (level := [child for node in level for child in children(node)]):
            return tree
    return None
