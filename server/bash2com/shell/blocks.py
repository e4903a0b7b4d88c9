"""Divides a script into blocks: top-level command lines, each with the comments above it.

A valid block reads the same whatever surrounds it, so an edit rescans only until it meets an old
boundary again. A broken block depends on the text after it, and is never carried over an edit.
The body of a very long function is divided again, into parts, and edited in the same way.
"""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property

from bash2com.records import record
from bash2com.shell.lexer import Fault
from bash2com.shell.offsets import Offsets
from bash2com.shell.recovery import Repairer
from bash2com.shell.scanner import Scanner, new_lexer
from bash2com.shell.suspects import suspects
from bash2com.shell.tokens import LEAF, Scan

# Trying a suspect may scan the rest of the file, so only so many are tried.
_SUSPECTS_TRIED = 8
_FAULTS_TRACED = 16
LEAST_PARTS = 300
_LAST_COMMAND = re.compile(r"exit(?:[ \t]|\Z)|exec[ \t]+(?![ \t0-9<>&{\\])")


@dataclass(frozen=True)
class Functions:
    definitions: tuple[str, ...] = ()  # Their names, in order.

    @cached_property
    def by_name(self) -> dict[str, list[int]]:
        indices: dict[str, list[int]] = {}
        for index, name in enumerate(self.definitions):
            indices.setdefault(name, []).append(index)
        return indices

    def spliced(self, low: int, high: int, new: tuple[str, ...]) -> "Functions":
        old = self.definitions
        # Most edits change no definition, and then the index by name is kept.
        return self if old[low:high] == new else Functions(old[:low] + new + old[high:])


@record
class Blocks:
    ends: Offsets = field(default_factory=Offsets)
    broken: dict[int, Scan] = field(default_factory=dict)  # Repaired scans, by where they start.
    suspects: Offsets = field(default_factory=Offsets)  # Openers that may lack their closer.
    outdented: Offsets = field(default_factory=Offsets)  # Ends of the oddly indented blocks.
    exits: Offsets = field(default_factory=Offsets)  # Ends of the blocks that leave the script.
    part_bounds: Offsets = field(default_factory=Offsets)  # Both ends of long functions' parts.
    function_starts: Offsets = field(default_factory=Offsets)
    functions: Functions = field(default_factory=Functions)

    def start(self, index: int) -> int:
        return self.ends[index - 1] if index else 0

    def edited(self, text: str, start: int, old_end: int, shift: int) -> "Blocks":
        """The blocks of `text`, in which `start:old_end` was replaced and grew by `shift`."""
        edit = self, text, start, old_end, shift
        within = _Rescan(*edit).run_within(start) if len(self.part_bounds) else None
        return within or _Rescan(*edit).run()

    def count_parts(self, offset: int) -> int:
        """In the block that holds an offset."""
        index, count_to = self.ends.count_to(offset), self.part_bounds.count_to
        return max(count_to(self.ends[index]) - count_to(self.start(index)) - 1, 0)


def first_code(text: str, block_start: int) -> int:
    return 1 if block_start == 0 and text.startswith("\ufeff") else block_start


def _is_among(offsets: Offsets, offset: int) -> bool:
    return offsets.count_to(offset - 1) < offsets.count_to(offset)


def _part_bounds(scan: Scan) -> list[int]:
    """Only for a long function whose braces share their lines with no command."""
    lines, tokens = scan.inner_lines, scan.tokens
    if len(lines) <= LEAST_PARTS or (lines[0][0], lines[-1][0]) != (1, len(tokens) - 2):
        return []
    opener, closer = tokens[0], tokens[-2]
    is_plain = not (opener.prefixes or closer.redirects) and tokens[-1].skeleton == ";"
    divides = opener.function and opener.skeleton == "{" and is_plain and scan.compounds == 1
    return [offset for _, offset in lines] if divides else []


class _Rescan:
    def __init__(self, old: Blocks, text: str, start: int, old_end: int, shift: int) -> None:
        self._old, self._text, self._shift = old, text, shift
        self._start = min([old.start(old.ends.count_to(start - 1)), *old.broken])
        self._reusable_from = max([old_end, *(scan.end for scan in old.broken.values())]) + shift
        self._lexer = new_lexer(text, len(text))
        if len(old.ends):
            # A repair goes by suspects and by indentation, so those blocks may not be skipped.
            last = max(old.suspects.last(-1) + 1, old.outdented.last(0)) + shift
            self._lexer.is_whole_from = lambda offset: offset >= last and self._rejoins(offset)
        self._ends: list[int] = []
        self._broken: dict[int, Scan] = {}
        self._suspects: list[int] = []
        self._outdented: list[int] = []
        self._exits: list[int] = []
        self._part_bounds: list[int] = []
        self._function_starts: list[int] = []
        self._functions: list[str] = []
        self._last_repair = 0

    def _rejoins(self, offset: int) -> bool:
        """Whether the old blocks from `offset` on still hold."""
        if offset < self._reusable_from:
            return False
        return _is_among(self._old.ends, offset - self._shift)

    def run(self) -> Blocks:
        position = self._start
        while position < len(self._text):
            try:
                scan = self._scan(Scanner, position)
                self._suspects += suspects(self._lexer)
            except Fault as fault:
                position, scan = self._repair(position, fault)
                self._broken[position] = scan
                self._last_repair = scan.end
            self._add(scan)
            self._part_bounds += () if position in self._broken else _part_bounds(scan)
            position = scan.end
            if self._rejoins(position):
                return self._splice(position - self._shift)
        return self._splice(len(self._text) - self._shift)

    def run_within(self, start: int) -> Blocks | None:
        """Scan only some parts of a long function. None if the edit reaches further than that."""
        old, bounds = self._old, self._old.part_bounds
        block, before = old.ends.count_to(start), bounds.count_to(start)
        if old.broken or block == len(old.ends) or before == bounds.count_to(old.start(block)):
            return None
        last = bounds[bounds.count_to(old.ends[block]) - 1] + self._shift
        was_outdented = _is_among(old.outdented, old.ends[block])
        self._lexer.is_whole_from = None
        position = self._start = bounds[before - 1]
        while position < last:
            self._lexer.reset()
            try:
                scan = Scanner(self._lexer, position, depth=1).run()
            except Fault:
                return None
            position = scan.end
            if position > last or (scan.outdented and not was_outdented):
                return None
            self._suspects += suspects(self._lexer)
            self._part_bounds.append(position)
            self._add_functions(scan)
            if position >= self._reusable_from and _is_among(bounds, position - self._shift):
                blocks = self._splice(position - self._shift)
                return blocks if blocks.count_parts(start) >= LEAST_PARTS else None
        return None

    def _scan(self, kind: type[Scanner], start: int, distrusted: int = -1) -> Scan:
        self._lexer.reset(distrusted)
        return kind(self._lexer, first_code(self._text, start)).run()

    def _add_functions(self, scan: Scan) -> None:
        for start, name in scan.functions:
            self._function_starts.append(start)
            self._functions.append(name.text)

    def _add(self, scan: Scan) -> None:
        self._ends.append(scan.end)
        if scan.outdented:
            self._outdented.append(scan.end)
        self._add_functions(scan)
        ending = [token.skeleton for token in scan.tokens[-3:]]
        if ending in ([LEAF, ";"], [";", LEAF, ";"]):
            command = scan.tokens[-2]
            if not command.prefixes and _LAST_COMMAND.match(self._text, command.start, command.end):
                self._exits.append(scan.end)

    def _splice(self, old_stop: int) -> Blocks:
        old = self._old

        def window(offsets: Offsets, bias: int) -> tuple[int, int]:
            return offsets.count_to(self._start - bias), offsets.count_to(old_stop - bias)

        low, high = window(old.function_starts, 1)
        return Blocks(
            old.ends.spliced(*window(old.ends, 0), self._ends, self._shift),
            self._broken,
            old.suspects.spliced(*window(old.suspects, 1), self._suspects, self._shift),
            old.outdented.spliced(*window(old.outdented, 0), self._outdented, self._shift),
            old.exits.spliced(*window(old.exits, 0), self._exits, self._shift),
            old.part_bounds.spliced(*window(old.part_bounds, 0), self._part_bounds, self._shift),
            old.function_starts.spliced(low, high, self._function_starts, self._shift),
            old.functions.spliced(low, high, tuple(self._functions)),
        )

    def _repair(self, start: int, fault: Fault) -> tuple[int, Scan]:
        """Repair the block at fault, which may be an earlier one. Gives its start and its scan."""
        own = suspects(self._lexer)
        # Whatever spans lines just before a fault is worth a try too, however it looks.
        spans = sorted(self._lexer.multiline) if fault.position < len(self._text) else []
        spans = [span for span in spans if span[0] < fault.position]
        if len(self._broken) < _FAULTS_TRACED:
            candidates = [*self._candidates(own), *(low for low, _ in spans[-3:])]
            for suspect in dict.fromkeys(candidates):
                block = self._block_start(suspect)
                if scan := self._try(block, suspect, fault.reach):
                    self._back_up(block)
                    return block, scan
        # With more than one fault no trial succeeds, but a chain that runs into one is to blame.
        line = self._text.rfind("\n", 0, fault.position)
        chains = [each for each in own if each < line and self._text[each] in "'\"`"]
        is_flipped = chains and any(low <= line < high for low, high in spans)
        return start, self._scan(Repairer, start, chains[-1] if is_flipped else -1)

    def _candidates(self, own: list[int]) -> list[int]:
        old = self._old.suspects
        kept = old.count_to(self._start - 1)
        earlier = [old[index] for index in range(max(kept - _SUSPECTS_TRIED, 0), kept)]
        latest = [*earlier, *self._suspects[-_SUSPECTS_TRIED:], *own][-_SUSPECTS_TRIED:]
        return [each for each in sorted({*latest, *own[:2]}) if each >= self._last_repair]

    def _block_start(self, offset: int) -> int:
        if offset < self._start:
            return self._old.start(self._old.ends.count_to(offset))
        index = bisect_right(self._ends, offset)
        return self._ends[index - 1] if index else self._start

    def _try(self, start: int, suspect: int, reach: int) -> Scan | None:
        """The block's repair, if taking `suspect` as unclosed explains the fault at `reach`."""
        self._lexer.reset()
        # This is what closed it. If that now opens a doubtful quote, nothing is explained.
        partner = -1 if self._text[suspect] == "(" else self._lexer.nested_end(suspect, 0) - 1
        repaired = scan = self._scan(Repairer, start, suspect)
        if len(repaired.damage) != 1:
            return None
        try:
            while partner not in suspects(self._lexer):
                if scan.end > reach or scan.end == len(self._text):
                    return repaired
                if scan.end > partner and self._rejoins(scan.end):
                    return repaired
                scan = self._scan(Scanner, scan.end)
        except Fault:
            pass
        return None

    def _back_up(self, start: int) -> None:
        self._start = min(self._start, start)
        for ends in self._ends, self._outdented, self._exits, self._part_bounds:
            del ends[bisect_right(ends, start) :]
        del self._suspects[bisect_left(self._suspects, start) :]
        kept = bisect_left(self._function_starts, start)
        del self._function_starts[kept:], self._functions[kept:]
