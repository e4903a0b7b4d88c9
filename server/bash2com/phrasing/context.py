"""What the reader of a construct is given: a place for parts, and a way to read nested code."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from bash2com.flow.calls import Definition
from bash2com.flow.view import View
from bash2com.phrasing.clause import Clause
from bash2com.phrasing.explanation import Role
from bash2com.semantics.values import Value
from bash2com.shell.tree import Body, Command, Function, Segment, Simple, Word
from bash2com.text.wording import Wording

# What stands for the items that `xargs` or `find -exec` hands to a command.
ITEM_PRONOUNS = ("them", "each one")


class Span(Protocol):
    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


class Piece(NamedTuple):
    """A stretch of a regex, a format or a program: a slice of its argument, and what it means."""

    at: Value
    meaning: Wording
    pieces: Sequence["Piece"] = ()


@dataclass
class Input:
    """A command's standard input."""

    open: bool = False  # It is a pipe, a file or a heredoc.
    source: Value | None = None  # The file or text that is redirected into it.
    named: bool = False  # The command's clause names that source.
    earlier: Sequence[Command] = ()  # The last few stages of the pipeline that feeds it.


class Context(ABC):
    source: str
    view: View | None  # What flow knows of the commands in the source.
    # A compound command that spans lines is read without its body.
    headers_only: bool = False
    # Only the summary is wanted, and quickly: no part is noted and no man page is read.
    brief: bool = False
    # The code is in `$(...)`, so what a command prints matters even when it is also a test.
    capturing: bool = False
    # The code is another command's argument, and may run on another machine.
    embedded: bool = False
    # The command that is all of the statement, if one is.
    alone: Command | None = None

    @abstractmethod
    def note(self, at: Span, role: Role, meaning: Wording | None, text: str | None = None) -> None:
        """Add a part to the breakdown. Its text is that of the span, unless given."""

    @abstractmethod
    def take_apart(
        self,
        at: Value,
        pieces: Sequence[Piece],
        sample: Wording | None = None,
        name: str | None = None,
    ) -> None:
        """Give pieces to the innermost part that holds an argument, whenever that is noted.

        A sample is a worked example in words, which is added to that part's meaning. A name,
        such as "a glob", takes the place of an operand's own meaning.
        """

    @abstractmethod
    def example(self, input: str, output: str) -> None:
        """Offer what the command being read makes of a text, each without its last newline.

        It is shown only if the statement is that one command.
        """

    @abstractmethod
    def value(self, word: Word) -> Value:
        """A word as an argument. Its expansions are noted."""

    @abstractmethod
    def command(self, node: Command, stdin: Input) -> Clause:
        """A simple or compound command."""

    @abstractmethod
    def substitution(self, segment: Segment) -> Clause | None:
        """The commands in `$(...)` or `<(...)`, or None if they cannot be read."""

    @abstractmethod
    def wrapped(self, words: Sequence[Value], stdin: Input) -> Clause:
        """A command that another program runs. The script's functions are out of its reach."""

    @abstractmethod
    def script(self, words: Sequence[Value], stdin: Input, same_shell: bool) -> Clause:
        """Arguments that a shell reads as code. Only the same shell has the script's functions."""

    @abstractmethod
    def call(
        self, definitions: Sequence[Definition], node: Simple, words: Sequence[Value], stdin: Input
    ) -> Clause:
        """A call of one of the script's functions."""

    @abstractmethod
    def definition(self, node: Function) -> Clause | None:
        """A function's definition; None in code whose functions flow does not know."""

    @abstractmethod
    def remembered(self, node: object, clause: Clause) -> Clause:
        """Keep the clause of a node that was read whole, so that its headlines need not read it."""

    @abstractmethod
    def recalled(self, node: object) -> Clause | None:
        """The clause that was kept for a node."""

    @abstractmethod
    def inside(self, segment: Segment) -> Body | None:
        """The commands of a substitution."""

    @abstractmethod
    def walked(self, body: Body) -> Iterator[Command]:
        """Every command at any depth."""

    @abstractmethod
    def scratch(self) -> "Context":
        """A context in which the same code can be read again, leaving no trace in this one."""

    @abstractmethod
    def is_function(self, name: str) -> bool:
        """Whether the script defines a function of that name."""
