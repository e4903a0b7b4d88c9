"""Conversion between the protocol's lines and columns and indices into a text."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from lsprotocol import types

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_LONE_CARRIAGE_RETURN = re.compile(r"\r(?!\n)")
# The protocol ends a line at a lone carriage return. These editors, like Bash, do not.
_LINE_FEED_ONLY_CLIENTS = {"neovim", "eglot", "emacs", "helix"}


@dataclass(frozen=True, slots=True)
class Counting:
    """How a client counts lines and columns."""

    encoding: str = "utf-16"
    carriage_return_ends_line: bool = True

    @classmethod
    def of(cls, params: types.InitializeParams) -> "Counting":
        general = params.capabilities.general
        offered = [getattr(e, "value", e) for e in (general and general.position_encodings) or ()]
        name = params.client_info.name.lower() if params.client_info else ""
        encoding = next((str(e) for e in offered if e in _CODECS), "utf-16")
        return cls(encoding, name not in _LINE_FEED_ONLY_CLIENTS)


class Lines(Protocol):
    def line_start(self, line: int, /) -> int: ...

    def line_of(self, offset: int, /) -> int: ...


@dataclass(frozen=True)
class _SplitLines:
    text: str
    ending: str

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(self.ending, self.text))]

    def line_start(self, line: int) -> int:
        return self._starts[line]

    def line_of(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1


class Positions:
    """Positions in one text. `lines`, its lines as the protocol counts them, saves a scan."""

    def __init__(self, text: str, counting: Counting, lines: Lines | None = None) -> None:
        self._text = text
        self._codec, self._unit_bytes = _CODECS[counting.encoding]
        if counting.carriage_return_ends_line:
            lines = lines or _SplitLines(text, r"\r\n?|\n")
        elif lines is None or ("\r" in text and _LONE_CARRIAGE_RETURN.search(text)):
            lines = _SplitLines(text, r"\n")
        self._lines = lines

    def line_span(self, line: int) -> tuple[int, int]:
        """Where a line starts and ends, without its ending. Past the last, the text's end."""
        size = len(self._text)
        last = self._lines.line_of(size)
        if line > last:
            return size, size
        start = self._lines.line_start(line)
        if line == last:
            return start, size
        following = self._lines.line_start(line + 1)
        return start, following - (2 if self._text.endswith("\r\n", start, following) else 1)

    def offset(self, position: types.Position) -> int:
        """A column past the line's end means its end; one inside a character, its start."""
        start, end = self.line_span(position.line)
        head = self._text[start : min(end, start + position.character)]
        if head.isascii():
            return start + len(head)
        sizes = range(len(head) + 1)
        fitting = bisect_right(sizes, position.character, key=lambda n: self._units(head[:n]))
        return start + fitting - 1

    def position(self, offset: int) -> types.Position:
        line = self._lines.line_of(offset)
        return types.Position(line, self._units(self._text[self._lines.line_start(line) : offset]))

    def range(self, start: int, end: int) -> types.Range:
        return types.Range(self.position(start), self.position(end))

    def _units(self, text: str) -> int:
        return len(text.encode(self._codec, "surrogatepass")) // self._unit_bytes
