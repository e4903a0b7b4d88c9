"""Lists the statements of one block."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from bash2com.shell.builder import Builder
from bash2com.shell.lexer import Lexer
from bash2com.shell.limits import MAX_STATEMENT_CHARS, TOO_DEEP, TOO_LONG, TOO_MANY
from bash2com.shell.tokens import Scan
from bash2com.shell.tree import (
    AndOr,
    Arm,
    Body,
    Branch,
    Case,
    Command,
    CountingFor,
    Dialect,
    For,
    Function,
    Group,
    If,
    While,
)


@dataclass(slots=True)
class Entry:
    """A statement, with offsets into the block's source."""

    start: int
    end: int
    node: AndOr
    header: Command | Branch | Arm | None
    problem: str | None
    siblings: Body = field(default=(), repr=False)
    followers: tuple[int, int] = (0, 0)  # Their indices among the siblings.


class Outline:
    def __init__(self, lexer: Lexer, scan: Scan, dialect: Dialect = "bash") -> None:
        self.source = lexer.text
        self.comments = scan.comments
        self._heredocs = scan.heredocs
        self._built = Builder(lexer, scan)
        self.body = self._built.body
        # The problems of code that may be quite right.
        self.limits = {TOO_LONG, TOO_DEEP, TOO_MANY}
        found = scan.damage + self._built.past_limits
        if dialect != "bash":
            from bash2com.shell.dialects import differences

            unread = f"This cannot be read as Bash, and may be {dialect}'s own syntax."
            found = [d if d.problem in self.limits else d._replace(problem=unread) for d in found]
            different = differences(self.source, self.body, dialect)
            self.limits.update(damage.problem for damage in different)
            found += different
        self._damage = sorted(found, key=lambda damage: damage.start)
        self._damage_reach = list(accumulate((damage.end for damage in self._damage), max))
        self._line = (0, -1)

    @cached_property
    def _listing(self) -> "_Listing":
        """Made on demand, as flow needs only the tree."""
        return _Listing(self, self._built)

    @property
    def entries(self) -> list[Entry]:
        return self._listing.entries

    def in_code(self, offset: int) -> int | None:
        """The offset itself; in a heredoc, that of its redirect; in a comment, None."""
        index = bisect_right(self._heredocs, offset, key=lambda heredoc: heredoc.start)
        if index and offset < self._heredocs[index - 1].end:
            offset = self._heredocs[index - 1].redirect
        index = bisect_left(self.comments, (offset + 1,))
        return None if index and offset < self.comments[index - 1][1] else offset

    def entry_at(self, position: int) -> Entry | None:
        if (offset := self.in_code(position)) is None:
            return None
        spans = self._listing.spans
        index = bisect_right(spans, offset, key=lambda span: span[0])
        return spans[index - 1][2] if index and offset < spans[index - 1][1] else None

    def line_end(self, offset: int) -> int:
        line = self._line  # Remembered, because one long line may hold very many statements.
        if not line[0] <= offset <= line[1]:
            end = self.source.find("\n", offset)
            line = self._line = offset, len(self.source) if end < 0 else end
        return line[1]

    def problem(self, start: int, end: int) -> str | None:
        index = bisect_right(self._damage_reach, start)
        if index < len(self._damage) and self._damage[index].start < end:
            return self._damage[index].problem
        return TOO_LONG if end - start > MAX_STATEMENT_CHARS else None


class _Listing:
    def __init__(self, outline: Outline, built: Builder) -> None:
        self._outline, self._built = outline, built
        self.entries: list[Entry] = []
        # The spans that belong to each statement: its own, and what follows a closing keyword.
        self.spans: list[tuple[int, int, Entry]] = []
        self._add_body(built.body)

    def _add_body(self, body: Body) -> None:
        for index, node in enumerate(body):
            first = len(self.entries)
            self._add_list(node)
            entry = self.entries[first]
            if index + 1 < len(body) and body[index + 1].start <= self._outline.line_end(entry.end):
                entry.siblings, entry.followers = body, self._followers(body, index, entry.end)

    def _followers(self, body: Body, index: int, end: int) -> tuple[int, int]:
        """The siblings that start on the line of `end`, as far as they can be read."""
        on_line = bisect_right(body, self._outline.line_end(end), key=lambda node: node.start)
        start, problem = body[index + 1].start, self._outline.problem
        readable = bisect_left(
            body,
            True,
            index + 1,
            on_line,
            key=lambda node: bool(problem(start, node.end)),
        )
        return index + 1, readable

    def _add_list(self, node: AndOr) -> None:
        commands = [stage for pipeline in node.pipelines for stage in pipeline.stages]
        opened = [
            command
            for command in commands
            if (closer := self._built.closer_ends.get(id(_compound(command))))
            and (len(commands) == 1 or self._outline.line_end(command.start) < closer)
        ]
        if not opened:
            self._add(node.start, node.end, node, None)
        for index, command in enumerate(opened):
            compound = _compound(command)
            start = command.start if index else node.start
            entry = self._add(start, self._built.headers[id(compound)][1], node, command)
            self._add_parts(compound, node)
            closer = self._built.closer_ends[id(compound)]
            end = opened[index + 1].start if index + 1 < len(opened) else node.end
            if end > closer:
                self.spans.append((closer, end, entry))
                entry.problem = entry.problem or self._outline.problem(closer, end)

    def _add_parts(self, compound: Command, node: AndOr) -> None:
        if isinstance(compound, If | Case):
            parts = compound.branches if isinstance(compound, If) else compound.arms
            for part in parts:
                span = self._built.headers.get(id(part))
                if span and span[0] != compound.start:
                    self._add(*span, node, part)
                self._add_body(part.body)
        elif isinstance(compound, Group | While | For | CountingFor):
            self._add_body(compound.body)

    def _add(
        self, start: int, end: int, node: AndOr, header: Command | Branch | Arm | None
    ) -> Entry:
        # A header is read with as much of its body as shares its line.
        problem = self._outline.problem(start, max(end, min(node.end, self._outline.line_end(end))))
        entry = Entry(start, end, node, header, problem)
        self.entries.append(entry)
        self.spans.append((start, end, entry))
        return entry


def _compound(command: Command) -> Command:
    return command.body if isinstance(command, Function) else command
