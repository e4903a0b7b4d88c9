"""A unified diff of edits. Their places are known, so no search for them is needed."""

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from bash2com.ide.comments import Edit

_CONTEXT = 3


class _Change(NamedTuple):
    first: int  # Of the old lines, from 0.
    end: int
    lines: list[str]


def unified_diff(name: str, text: str, edits: Sequence[Edit]) -> str:
    """The patch, for `patch -p1` or `git apply`, that makes edits which share no line."""
    if not edits:
        return ""
    lines = _lines(text)
    starts = [0, *accumulate(map(len, lines))]
    patch = [f"--- {_quoted('a/' + name)}\n", f"+++ {_quoted('b/' + name)}\n"]
    growth = 0
    for changes in _hunks(_change(text, starts, edit) for edit in edits):
        first = position = max(changes[0].first - _CONTEXT, 0)
        last = min(changes[-1].end + _CONTEXT, len(lines))
        body: list[str] = []
        for change in changes:
            body += (f" {line}" for line in lines[position : change.first])
            body += (f"-{line}" for line in lines[change.first : change.end])
            body += (f"+{line}" for line in change.lines)
            position = change.end
        body += (f" {line}" for line in lines[position:last])
        size = sum(not row.startswith("-") for row in body)
        patch.append(f"@@ -{first + 1},{last - first} +{first + 1 + growth},{size} @@\n")
        patch += [r if r.endswith("\n") else f"{r}\n\\ No newline at end of file\n" for r in body]
        growth += size - (last - first)
    return "".join(patch)


def _lines(text: str) -> list[str]:
    # `str.splitlines` would also split at form feeds and carriage returns; `patch` does not.
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _change(text: str, starts: list[int], edit: Edit) -> _Change:
    first = bisect_right(starts, edit.start) - 1
    end = bisect_left(starts, edit.end)
    # A comment goes after a byte-order mark, which changes the first line itself.
    new = text[starts[first] : edit.start] + edit.text + text[edit.end : starts[end]]
    return _Change(first, end, _lines(new))


def _hunks(changes: Iterable[_Change]) -> list[list[_Change]]:
    hunks: list[list[_Change]] = []
    for change in changes:
        if hunks and change.first - hunks[-1][-1].end <= 2 * _CONTEXT:
            hunks[-1].append(change)
        else:
            hunks.append([change])
    return hunks


def _quoted(name: str) -> str:
    if name.isprintable() and not re.search(r'["\\]', name):
        return f"{name}\t" if " " in name else name
    plain = set(range(0x20, 0x7F)) - set(b'"\\')
    return '"' + "".join(chr(b) if b in plain else f"\\{b:03o}" for b in os.fsencode(name)) + '"'
