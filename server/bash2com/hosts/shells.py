"""The code that one shell runs, and where its statements stand in the file."""

from collections.abc import Iterator
from dataclasses import field
from typing import TYPE_CHECKING, TypeVar

from bash2com.records import record
from bash2com.shell.script import Script, Statement

if TYPE_CHECKING:  # A plain script does not wait for it.
    from bash2com.hosts.regions import Note, Region

T = TypeVar("T")


@record
class Passage:
    """A statement as its file has it. Offsets and the line are the file's."""

    shell: "Shell" = field(repr=False)
    statement: Statement = field(repr=False)
    start: int
    end: int
    line: int  # From 1.
    code: str
    notes: tuple["Note", ...] = ()  # The host's syntax beside it.
    expressions: tuple["Note", ...] = ()  # The host's, inside it.
    risks: tuple[str, ...] = ()

    @property
    def problem(self) -> str | None:
        return self.statement.problem


class Shell:
    """A plain script: all of its file, with every character in its own place."""

    region: "Region | None" = None

    def __init__(self, script: Script, file_text: str) -> None:
        self.script, self.file_text = script, file_text

    def passages_between(self, start: int, end: int) -> Iterator[Passage]:
        return map(self._passage, self.script.statements_between(start, end))

    def passage_at(self, offset: int) -> Passage | None:
        statement = self.script.statement_at(offset)
        return self._passage(statement) if statement else None

    def in_file(self, start: int, end: int) -> tuple[int, int]:
        """Where a span of the script stands in the file."""
        return start, end

    def restored(self, value: T) -> T:
        """Text about the script, or plain data that holds some, in the file's own spelling."""
        return value

    def _passage(self, statement: Statement) -> Passage:
        return Passage(
            self, statement, statement.start, statement.end, statement.line, statement.code
        )
