"""Collects a statement's parts and their pieces."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from bash2com.phrasing.context import Piece, Span
from bash2com.phrasing.explanation import Example, Part, Role
from bash2com.semantics.values import Value
from bash2com.text.wording import Wording, marked_up, phrase


class Parts:
    def __init__(self, source: str) -> None:
        self._source = source
        self._noted: list[Part] = []
        self._pieces: dict[tuple[int, int], tuple[Part, ...]] = {}
        self.examples: list[Example] = []

    def note(self, at: Span, role: Role, meaning: Wording | None, text: str | None) -> None:
        if at.start < at.end:
            wording = marked_up(meaning) if isinstance(meaning, str) else meaning
            worded = None if wording is None else phrase(wording)
            shown = text or self._source[at.start : at.end]
            self._noted.append(Part(shown, at.start, at.end, role, worded))

    def take_apart(self, at: Value, pieces: Sequence[Piece]) -> None:
        self._pieces[at.start, at.end] = tuple(map(_part, pieces))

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
        for (start, end), pieces in self._pieces.items():
            holders = [
                index
                for index, part in enumerate(parts)
                if part.start <= start and end <= part.end and part.role != "expansion"
            ]
            if holders:
                holder = parts[holders[-1]]
                parts[holders[-1]] = replace(holder, pieces=(*holder.pieces, *pieces))
        return parts


def _part(piece: Piece) -> Part:
    at, meaning = piece.at, piece.meaning
    worded = phrase(marked_up(meaning) if isinstance(meaning, str) else meaning)
    return Part(at.text, at.start, at.end, "operand", worded, tuple(map(_part, piece.pieces)))


def _moved(part: Part, place: Callable[[Part], tuple[int, int]]) -> Part:
    pieces = tuple(_moved(piece, place) for piece in part.pieces)
    return Part(part.text, *place(part), part.role, part.meaning, pieces)
