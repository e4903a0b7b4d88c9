"""Collects a statement's parts and their pieces."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from bash2com.phrasing.context import Piece, Span
from bash2com.phrasing.explanation import Example, Part, Role
from bash2com.semantics.values import Value
from bash2com.text.wording import Wording, marked_up, phrase

# How far back the holder of an argument is looked for, past the expansions inside that holder.
_MOST_INNER_PARTS = 64


class _Contents(NamedTuple):
    pieces: tuple[Part, ...]
    sample: Wording | None
    name: str | None


class Parts:
    def __init__(self, source: str) -> None:
        self._source = source
        self._noted: list[Part] = []
        self._pieces: dict[tuple[int, int], _Contents] = {}
        self.examples: list[Example] = []

    def note(self, at: Span, role: Role, meaning: Wording | None, text: str | None) -> None:
        if at.start < at.end:
            wording = marked_up(meaning) if isinstance(meaning, str) else meaning
            worded = None if wording is None else phrase(wording)
            shown = text or self._source[at.start : at.end]
            self._noted.append(Part(shown, at.start, at.end, role, worded))

    def take_apart(
        self, at: Value, pieces: Sequence[Piece], sample: Wording | None, name: str | None
    ) -> None:
        self._pieces[at.start, at.end] = _Contents(tuple(map(_part, pieces)), sample, name)

    def example(self, start: int, end: int) -> Example | None:
        """The one that was offered, if the statement between two offsets is a single command."""
        parts = self.between(start, end)
        alone = not any(part.role in ("operator", "keyword", "assignment") for part in parts)
        commands = [part for part in parts if part.role == "command"]
        single = alone and len(commands) == len(set(self.examples)) == 1
        return self.examples[0] if single and commands[0].start == 0 else None

    def adopt(self, inner: "Parts", words: Sequence[Value]) -> None:
        """Take over the parts of the code that some arguments spell."""
        start, end = words[0].start, words[-1].end
        unchanged = self._source[start:end] == inner._source
        shift = start if unchanged else words[0].text_start if len(words) == 1 else None

        def place(part: Part) -> tuple[int, int]:
            return (start, end) if shift is None else (part.start + shift, part.end + shift)

        self._noted += (_moved(part, place) for part in inner._finished())

    def between(self, start: int, end: int) -> tuple[Part, ...]:
        """Those of the statement between two offsets, counted from the first."""
        return tuple(
            _moved(part, lambda part: (part.start - start, part.end - start))
            for part in self._finished()
            if start <= part.start and (part.start < end or part.role == "redirection")
        )

    def _finished(self) -> list[Part]:
        parts = sorted(dict.fromkeys(self._noted), key=lambda part: (part.start, -part.end))
        explained = {(part.text, part.start) for part in parts if part.meaning}
        parts = [p for p in parts if p.meaning or (p.text, p.start) not in explained]
        starts = [part.start for part in parts]
        for (start, end), contents in self._pieces.items():
            nearest = range(bisect_right(starts, start))[::-1][:_MOST_INNER_PARTS]
            if holders := [index for index in nearest if _holds(parts[index], start, end)]:
                index = min(holders, key=lambda index: _outwardness(parts[index]))
                parts[index] = _given(parts[index], contents)
        return parts


def _holds(part: Part, start: int, end: int) -> bool:
    """An expansion holds the pattern within its braces, but not an argument that it makes up."""
    if part.role == "expansion":
        return part.start < start and end < part.end
    return end <= part.end


def _outwardness(part: Part) -> tuple[int, bool]:
    return part.end - part.start, part.role != "expansion"


def _given(part: Part, contents: _Contents) -> Part:
    pieces, sample, name = contents
    meaning = phrase(name) if name and part.role == "operand" else part.meaning
    if sample is not None:
        meaning = phrase((meaning.pieces, "; ", sample) if meaning else sample)
    return replace(part, meaning=meaning, pieces=(*part.pieces, *pieces))


def _part(piece: Piece) -> Part:
    at, meaning = piece.at, piece.meaning
    worded = phrase(marked_up(meaning) if isinstance(meaning, str) else meaning)
    return Part(at.text, at.start, at.end, "operand", worded, tuple(map(_part, piece.pieces)))


def _moved(part: Part, place: Callable[[Part], tuple[int, int]]) -> Part:
    pieces = tuple(_moved(piece, place) for piece in part.pieces)
    return Part(part.text, *place(part), part.role, part.meaning, pieces)
