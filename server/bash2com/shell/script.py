"""A whole script: its statements, found on demand, and edits that cost little."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import field
from functools import cached_property

from bash2com.errors import LimitError
from bash2com.records import record
from bash2com.shell.blocks import Blocks, first_code
from bash2com.shell.limits import MAX_FILE_CHARS
from bash2com.shell.long_function import LongFunction
from bash2com.shell.offsets import Offsets
from bash2com.shell.outline import Entry, Outline
from bash2com.shell.scanner import Scanner, new_lexer
from bash2com.shell.tree import AndOr, Arm, Body, Branch, Command, Dialect, If, While
from bash2com.shell.trivia import comments_above

_ONLY_COMMENTS = re.compile(r"(?:\ufeff|\s++|#[^\n]*+)*+")
_LONGEST_KEPT_WHOLE = 100_000
_LINE_END = re.compile(r"\r\n?|\n")


@record
class Statement:
    """An and-or list, or the header of a compound command or function."""

    start: int
    end: int
    line: int  # From 1.
    code: str
    source: str = field(repr=False)  # The text that the offsets in `node` index.
    offset: int  # Where `source` starts in the script.
    # For a header, the whole list that holds the compound. A statement in its bodies that cannot
    # be read stands there as a command of one word. None if there is a `problem`.
    node: AndOr | None = field(repr=False)
    header: Command | Branch | Arm | None = field(repr=False)
    problem: str | None
    declined: bool = False  # Whether the problem is a limit of ours, and no fault of the code.
    _siblings: Body = field(default=(), repr=False, compare=False)
    _followers: tuple[int, int] = field(default=(0, 0), repr=False)

    @property
    def followers(self) -> Body:
        """The later siblings that start on the line where it ends, as in `a; b`."""
        return self._siblings[slice(*self._followers)]

    @property
    def own_lists(self) -> Body:
        """What it runs itself: for a header, the condition and none of the bodies."""
        match self.header:
            case None:
                return (self.node,) if self.node else ()
            case If(branches=(first, *_)) | (Branch() | While() as first):
                return first.condition
        return ()


class Script:
    """Immutable, so any thread may read it. Offsets are indices of `text`.

    Lines are counted as editors count them, so a lone carriage return ends one. To the syntax, as
    to Bash, it is an ordinary character.
    """

    def __init__(self, text: str, dialect: Dialect = "bash", path: str = "") -> None:
        self.dialect: Dialect = dialect
        self.path = path  # Of its file, with forward slashes; empty if it has none.
        self._edit("", Offsets(), Blocks(), 0, 0, text)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def edited(self, start: int, end: int, new_text: str) -> "Script":
        """The script with `new_text` in the place of `text[start:end]`."""
        end = min(end, len(self.text))
        script = Script.__new__(Script)
        script.dialect, script.path = self.dialect, self.path
        script._edit(self.text, self._lines, self._blocks, min(start, end), end, new_text)
        return script

    def _edit(
        self, old: str, lines: Offsets, blocks: Blocks, start: int, end: int, new_text: str
    ) -> None:
        shift = len(new_text) - (end - start)
        if (size := len(old) + shift) > MAX_FILE_CHARS:
            raise LimitError(
                f"The script has {size:,} characters, and the limit is {MAX_FILE_CHARS:,}."
            )
        self.text: str = "".join((old[:start], new_text, old[end:]))
        # One character on each side is read again, since an edit may split or make a CRLF.
        stop = end + shift
        breaks = _LINE_END.finditer(self.text, max(start - 1, 0), stop + 1)
        starts = [offset for offset in map(re.Match.end, breaks) if offset <= stop]
        self._lines: Offsets = lines.spliced(
            lines.count_to(start - 1), lines.count_to(end), starts, shift
        )
        self._blocks: Blocks = blocks.edited(self.text, start, end, shift)
        self._outlines: dict[int, tuple[Outline, int]] = {}
        self._long_functions: dict[int, LongFunction] = {}

    def line_start(self, line: int) -> int:
        """The offset of a line, counted from 0; past the last line, the end of the text."""
        if line > len(self._lines):
            return len(self.text)
        return self._lines[line - 1] if line > 0 else 0

    def line_of(self, offset: int) -> int:
        return self._lines.count_to(offset)

    def statements(self) -> Iterator[Statement]:
        return self.statements_between(0, len(self.text))

    def statements_between(self, start: int, end: int) -> Iterator[Statement]:
        """The statements that overlap `start:end`, or that hold `start` if the range is empty."""
        end = max(end, start + 1)
        position = start
        while position < min(end, len(self.text)):
            outline, offset, stop = self._least_outline_at(position)
            entries = outline.entries
            first = bisect_right(entries, position - offset, key=lambda entry: entry.end)
            for index in range(first, len(entries)):
                if entries[index].start + offset >= end:
                    return
                yield self._statement(entries[index], outline, offset)
            position = stop

    def statement_at(self, offset: int) -> Statement | None:
        """The innermost statement; None on blank space, comments and closing keywords."""
        if not 0 <= offset < len(self.text):
            return None
        outline, start, _ = self._least_outline_at(offset)
        entry = outline.entry_at(offset - start)
        return self._statement(entry, outline, start) if entry else None

    @property
    def function_names(self) -> Collection[str]:
        return self._blocks.functions.by_name.keys()

    def function_starts(self, name: str) -> list[int]:
        blocks = self._blocks
        return [blocks.function_starts[index] for index in blocks.functions.by_name.get(name, ())]

    def functions_in_block(self, offset: int) -> int:
        count_to = self._blocks.function_starts.count_to
        return count_to(self.block_end(offset) - 1) - count_to(self.block_start(offset) - 1)

    def only_defines(self, offset: int) -> bool:
        """Whether the block at an offset plainly only defines a function, told without a tree."""
        start, end = self.block_start(offset), self.block_end(offset)
        starts = self._blocks.function_starts
        index = starts.count_to(start - 1)
        if index == len(starts) or starts[index] >= end:
            return False
        closed = self.text.endswith(("\n}", "\n}\n", "\n}\r\n"), start, end)
        return closed and _ONLY_COMMENTS.fullmatch(self.text, start, starts[index]) is not None

    def comments_above(self, offset: int) -> str:
        """The comment lines right above the command that begins its line at an offset."""
        outline, start = self.outline_at(offset, remember=False)
        spans = comments_above(outline.source, outline.comments, offset - start)
        return "\n".join(outline.source[low:high] for low, high in spans)

    @cached_property
    def certain_end(self) -> int:
        """How far it is certain that the text is code, and that adding lines leaves it so.

        Past a guessed repair it may be quoted text. Past a top-level `exit` it may be data.
        """
        blocks = self._blocks
        # Bash refuses to run a file with a NUL on its first line, so not even that may move.
        if "\0" in self.text:
            return 0
        ends = [scan.guessed_at for scan in blocks.broken.values() if scan.guessed_at is not None]
        if blocks.broken and len(blocks.suspects):
            ends.append(blocks.suspects[0])
        return min([*ends, self.run_end])

    @property
    def run_end(self) -> int:
        """The end of the first top-level `exit` or `exec`, past which the shell reads nothing."""
        return self._blocks.exits[0] if len(self._blocks.exits) else len(self.text)

    def block_start(self, offset: int) -> int:
        return self._blocks.start(self._blocks.ends.count_to(offset))

    def is_broken(self, block_start: int) -> bool:
        return block_start in self._blocks.broken

    def block_end(self, offset: int) -> int:
        return self._blocks.ends[self._blocks.ends.count_to(offset)]

    def outline_at(self, offset: int, remember: bool = True) -> tuple[Outline, int]:
        """The outline of the block that holds `offset`, and where its source starts."""
        index = self._blocks.ends.count_to(offset)
        if (found := self._outlines.get(index)) is None:
            start = self._blocks.start(index)
            if scan := self._blocks.broken.get(start):
                found = Outline(new_lexer(self.text, len(self.text)), scan, self.dialect), 0
            else:
                source = self.text[start : self._blocks.ends[index]]
                lexer = new_lexer(source, len(source))
                scan = Scanner(lexer, first_code(self.text, start) - start).run()
                found = Outline(lexer, scan, self.dialect), start
            if len(self.text) <= _LONGEST_KEPT_WHOLE:
                self._outlines[index] = found
            elif remember:  # Only one is kept, so memory does not grow with use.
                self._outlines = {index: found}
        return found

    def long_function_at(self, offset: int) -> LongFunction | None:
        """The function that the block at an offset defines, if it is divided into parts."""
        blocks = self._blocks
        if not len(blocks.part_bounds) or self.dialect != "bash" or not blocks.count_parts(offset):
            return None
        start = self.block_start(offset)
        function = LongFunction(self.text, start, self.block_end(offset), blocks.part_bounds)
        return self._long_functions.setdefault(start, function)

    def _least_outline_at(self, offset: int) -> tuple[Outline, int, int]:
        """As `outline_at`, but perhaps of one part only. Also gives where the next one starts."""
        function = self.long_function_at(offset)
        if function is None or (part := function.part_at(offset)) is None:
            return *self.outline_at(offset), self.block_end(offset)
        stop = function.part_start(part + 1) if part + 1 in function.parts else function.end
        return function.outline(part), function.start, stop

    def _statement(self, entry: Entry, outline: Outline, offset: int) -> Statement:
        return Statement(
            start=entry.start + offset,
            end=entry.end + offset,
            line=self.line_of(entry.start + offset) + 1,
            code=outline.source[entry.start : entry.end],
            source=outline.source,
            offset=offset,
            node=None if entry.problem else entry.node,
            header=None if entry.problem else entry.header,
            problem=entry.problem,
            declined=entry.problem in outline.limits,
            _siblings=entry.siblings,
            _followers=entry.followers,
        )
