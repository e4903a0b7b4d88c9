"""A unified diff of insertions. Their places are known, so no search for them is needed."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

_CONTEXT = 3


def unified_diff(name: str, text: str, insertions: Sequence[tuple[int, str]]) -> str:
    """The patch, for `patch -p1` or `git apply`, that puts each addition at its offset."""
    if not insertions:
        return ""
    lines = _lines(text)
    starts = [0, *accumulate(map(len, lines[:-1]))]
    changed: dict[int, str] = {}
    for offset, addition in reversed(insertions):
        index = bisect_right(starts, offset) - 1
        line, column = changed.get(index, lines[index]), offset - starts[index]
        changed[index] = line[:column] + addition + line[column:]

    patch = [f"--- {_quoted('a/' + name)}\n", f"+++ {_quoted('b/' + name)}\n"]
    growth = 0
    for first, last in _hunks(sorted(changed), len(lines)):
        body = [row for i in range(first, last) for row in _rows(lines[i], changed.get(i))]
        size = sum(not row.startswith("-") for row in body)
        patch.append(f"@@ -{first + 1},{last - first} +{first + 1 + growth},{size} @@\n")
        patch += [r if r.endswith("\n") else f"{r}\n\\ No newline at end of file\n" for r in body]
        growth += size - (last - first)
    return "".join(patch)


def _lines(text: str) -> list[str]:
    # `str.splitlines` would also split at form feeds and carriage returns; `patch` does not.
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _hunks(changed: list[int], count: int) -> Iterator[tuple[int, int]]:
    first, last = max(0, changed[0] - _CONTEXT), changed[0] + 1 + _CONTEXT
    for index in changed[1:]:
        if index - _CONTEXT > last:
            yield first, last
            first = index - _CONTEXT
        last = index + 1 + _CONTEXT
    yield first, min(last, count)


def _rows(old: str, new: str | None) -> list[str]:
    added = _lines(new or old)
    if added[-1] == old:
        return [*(f"+{line}" for line in added[:-1]), f" {old}"]
    # A comment goes after a byte-order mark, which changes the first line itself.
    return [f"-{old}", *(f"+{line}" for line in added)]


def _quoted(name: str) -> str:
    if name.isprintable() and not re.search(r'["\\]', name):
        return f"{name}\t" if " " in name else name
    plain = set(range(0x20, 0x7F)) - set(b'"\\')
    return '"' + "".join(chr(b) if b in plain else f"\\{b:03o}" for b in os.fsencode(name)) + '"'
