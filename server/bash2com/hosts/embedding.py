"""A region of a host as a script, with the way back to the host's text."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from bash2com.hosts.doubts import is_surely_shell
from bash2com.hosts.regions import Note, Region
from bash2com.hosts.shells import Passage, Shell
from bash2com.hosts.stand_ins import StandIns
from bash2com.hosts.steps import in_steps
from bash2com.hosts.traced import Traced
from bash2com.shell.script import Script, Statement
from bash2com.shell.tree import Function

T = TypeVar("T")


class EmbeddedShell(Shell):
    """A region of a host. The script starts with a `set` for the options that the host gives it."""

    def __init__(
        self,
        region: Region,
        file_text: str,
        line_of: Callable[[int], int],
        is_program: Callable[[str], bool],
    ) -> None:
        self.region = region
        self._line_of = line_of
        code = region.read()
        self._is_list = code.is_list
        self._stand_ins = StandIns(code.shell)
        shell, notes = self._stand_ins.shell, list(code.notes)
        if region.in_steps:
            shell, operators = in_steps(shell)
            notes += operators
        if shell and region.options:
            shell = shell.between(f"set -o {' -o '.join(region.options)}\n", "")
        self._traced: Traced = shell
        super().__init__(Script(shell.text, region.dialect), file_text)

        self.passages = [
            passage
            for passage in map(self._passage, self.script.statements())
            if passage.start < passage.end
            and not self._is_the_hosts(passage)
            and (not region.doubtful or is_surely_shell(passage.statement, region, is_program))
        ]
        if code.is_list and len(self.passages) == 1:
            whole = file_text[region.start : region.end]
            self.passages = [
                replace(self.passages[0], start=region.start, end=region.end, code=whole)
            ]
        self._indices = {each.statement.start: index for index, each in enumerate(self.passages)}
        if self.passages:
            self.passages[0] = replace(self.passages[0], risks=tuple(filter(None, [code.risk])))
            self._hand_out(notes)

    def passages_between(self, start: int, end: int) -> Iterator[Passage]:
        first = bisect_right(self.passages, start, key=lambda passage: passage.end)
        for index in range(first, len(self.passages)):
            if self.passages[index].start >= max(end, start + 1):
                return
            yield self.passages[index]

    def passage_at(self, offset: int) -> Passage | None:
        for passage in self.passages_between(offset, offset):
            if self._is_list or any(note.start <= offset < note.end for note in passage.notes):
                return passage
        index = self._index_at(offset)
        return None if index is None else self.passages[index]

    def in_file(self, start: int, end: int) -> tuple[int, int]:
        starts, ends = self._traced.starts, self._traced.ends
        if start >= len(starts):
            return ends[-1], ends[-1]
        return starts[start], ends[min(end, len(ends)) - 1] if end > start else starts[start]

    def restored(self, value: T) -> T:
        return self._stand_ins.restored(value)

    def _index_at(self, offset: int) -> int | None:
        starts, ends = self._traced.starts, self._traced.ends
        position = bisect_right(starts, offset) - 1
        while position > 0 and starts[position] == ends[position]:
            position -= 1
        if position < 0 or offset >= ends[position]:
            return None
        statement = self.script.statement_at(position)
        return self._indices.get(statement.start) if statement else None

    def _passage(self, statement: Statement) -> Passage:
        start, end = self.in_file(statement.start, statement.start + len(statement.code.rstrip()))
        return Passage(
            self, statement, start, end, self._line_of(start) + 1, self.file_text[start:end]
        )

    def _is_the_hosts(self, passage: Passage) -> bool:
        header = passage.statement.header
        return isinstance(header, Function) and self.restored(header.name.text) != header.name.text

    def _hand_out(self, notes: list[Note]) -> None:
        """A note goes to the statement that holds it, or the next, or else the last."""
        beside: dict[int, list[Note]] = {}
        inside: dict[int, list[Note]] = {}
        for note in notes:
            index = bisect_right(self.passages, note.start, key=lambda passage: passage.end)
            beside.setdefault(min(index, len(self.passages) - 1), []).append(note)
        for start, end, expression in self._stand_ins.places:
            if (holder := self._index_at(start)) is not None:
                note = Note(start, end, expression.meaning, expression.risk)
                inside.setdefault(holder, []).append(note)
        for index in {*beside, *inside}:
            passage, own, held = self.passages[index], beside.get(index, []), inside.get(index, [])
            near = [note for note in own if self._line_of(note.start) + 1 >= passage.line]
            start = min([passage.start, *(note.start for note in near)])
            end = max([passage.end, *(note.end for note in near)])
            risks = dict.fromkeys(
                [*passage.risks, *(note.risk for note in own + held if note.risk)]
            )
            self.passages[index] = replace(
                passage,
                start=start,
                end=end,
                code=self.file_text[start:end],
                notes=tuple(own),
                expressions=tuple(held),
                risks=tuple(risks),
            )
