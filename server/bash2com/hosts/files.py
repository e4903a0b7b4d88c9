"""A file with shell in it. A plain script is the simplest such file."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from bash2com.errors import LimitError
from bash2com.hosts.shells import Passage, Shell
from bash2com.shell.script import Script

if TYPE_CHECKING:
    from bash2com.hosts.regions import Region

# Unlike a script, a host is read again after each edit.
MAX_HOST_CHARS = 1_000_000


class File(ABC):
    """Immutable, so any thread may read it."""

    text: str
    script: Script | None = None  # All of the file, if it is a plain script.

    @abstractmethod
    def line_start(self, line: int) -> int:
        """The offset of a line, counted from 0; past the last line, the end of the text."""

    @abstractmethod
    def line_of(self, offset: int) -> int: ...

    @abstractmethod
    def shells_between(self, start: int, end: int) -> Iterator[Shell]: ...

    def shells(self) -> Iterator[Shell]:
        return self.shells_between(0, len(self.text))

    def passages(self) -> Iterator[Passage]:
        return self.passages_between(0, len(self.text))

    def passages_between(self, start: int, end: int) -> Iterator[Passage]:
        """The statements that overlap `start:end`, or that hold `start` if the range is empty."""
        for shell in self.shells_between(start, end):
            yield from shell.passages_between(start, end)

    def passage_at(self, offset: int) -> Passage | None:
        """The innermost statement; None on blank space, on comments and outside the shell code."""
        shell = next(self.shells_between(offset, offset), None)
        return shell.passage_at(offset) if shell else None


class ScriptFile(File):
    script: Script

    def __init__(self, script: Script) -> None:
        self.script, self.text = script, script.text
        self._shell = Shell(script, script.text)

    def line_start(self, line: int) -> int:
        return self.script.line_start(line)

    def line_of(self, offset: int) -> int:
        return self.script.line_of(offset)

    def shells_between(self, start: int, end: int) -> Iterator[Shell]:
        yield self._shell


class HostFile(File):
    """Nothing is parsed, or imported, until a statement is asked for."""

    def __init__(self, host: str, path: str, text: str, is_program: Callable[[str], bool]) -> None:
        if len(text) > MAX_HOST_CHARS:
            raise LimitError(
                f"The file has {len(text):,} characters, and the limit for one that is not "
                f"a plain script is {MAX_HOST_CHARS:,}."
            )
        self.text, self._host, self._path, self._is_program = text, host, path, is_program
        self._shells: dict[int, Shell | None] = {}

    @cached_property
    def _line_starts(self) -> list[int]:
        return [
            0,
            *map(re.Match.end, re.finditer(r"\r\n?|\n" if "\r" in self.text else "\n", self.text)),
        ]

    def line_start(self, line: int) -> int:
        return self._line_starts[line] if line < len(self._line_starts) else len(self.text)

    def line_of(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset) - 1

    @cached_property
    def _regions(self) -> list["Region"]:
        found = import_module(f"bash2com.hosts.{self._host}").regions(self.text, self._path)
        regions: list[Region] = []
        # YAML's aliases name one place several times.
        for region in sorted(filter(None, found), key=lambda region: region.start):
            if not regions or regions[-1].end <= region.start:
                regions.append(region)
        return regions

    def shells_between(self, start: int, end: int) -> Iterator[Shell]:
        regions = self._regions
        for index in range(bisect_right(regions, start, key=lambda each: each.end), len(regions)):
            if regions[index].start >= max(end, start + 1):
                return
            if index not in self._shells:
                self._shells[index] = self._shell(regions[index])
            if shell := self._shells[index]:
                yield shell

    def _shell(self, region: "Region") -> Shell | None:
        from bash2com.hosts.embedding import EmbeddedShell

        try:
            shell = EmbeddedShell(region, self.text, self.line_of, self._is_program)
        except LimitError:
            return None
        return shell if shell.passages else None
