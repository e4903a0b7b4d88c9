"""Whether a script depends on its own lines, so that adding one could change what it does."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from typing import Literal

from bash2com.errors import LimitError
from bash2com.flow.file_uses import READING_CODE
from bash2com.flow.own_path import OWN_PATH, CountsLines, ReadsItself, Tracer
from bash2com.shell.outline import Outline
from bash2com.shell.script import Script
from bash2com.shell.tree import AndOr

_MARKER = re.compile(r"\n(__[A-Z][A-Z_]*__)\r?(?=\n|\Z)")
# What follows a script's last command, if it is a marker or an encoded line.
_DATA = re.compile(
    r"^(?:[-=_#@<>*]*+ ?(?:BEGIN|PAYLOAD|ARCHIVE|DATA)\b|[-=_]*+[A-Z][A-Z_ ]++[-=:]*\r?$"
    r"|[A-Za-z0-9+/]{40}|[A-Za-z0-9+/]++=+\r?$|begin(?:-base64)? \d|=pod|=head)",
    re.MULTILINE,
)
_CODE_LINE = re.compile(r"^[ \t]*+[^#\s]", re.MULTILINE)
_ASSIGNMENT = re.compile(r"\s*+\w++=")
# Each round follows the path one step: into a variable, or into or out of a function.
_MOST_ROUNDS = 30


@dataclass(frozen=True, slots=True)
class SelfReading:
    offset: int
    kind: Literal["reads", "counts", "data"]


def self_reading(script: Script) -> SelfReading | None:
    """The first sign of it that is found. Only blocks that mention the script's path are parsed."""
    return _use_of_own_path(script) or _data(script)


def _use_of_own_path(script: Script) -> SelfReading | None:
    tracer = Tracer(script)
    tracer.news.add(OWN_PATH)
    outlines: dict[int, tuple[Outline, int]] = {}
    start = 0
    try:
        for _ in range(_MOST_ROUNDS):
            mentions = _mentions(script, tracer.news)
            if not mentions:
                return None
            tracer.news, low = set(), 0
            while low < len(mentions):
                end = script.block_end(mentions[low])
                if end not in outlines:
                    outlines[end] = script.outline_at(mentions[low], remember=False)
                outline, start = outlines[end]
                high = bisect_left(mentions, end)
                offsets = [each - start for each in mentions[low:high]]
                for offset in offsets:
                    if _is_read_by_broken_code(outline, offset):
                        return SelfReading(start + offset, "reads")
                marks = (mark for mark in map(outline.in_code, offsets) if mark is not None)
                tracer.trace(outline.body, sorted(marks), _assignment_at(script, end))
                low = high
    except CountsLines:
        return SelfReading(start + tracer.position, "counts")
    except (ReadsItself, LimitError, RecursionError):
        pass
    return SelfReading(start + tracer.position, "reads")


def _assignment_at(script: Script, offset: int) -> AndOr | None:
    found = _ASSIGNMENT.match(script.text, offset)
    body = script.outline_at(offset, remember=False)[0].body if found else ()
    return body[0] if body else None


def _mentions(script: Script, patterns: set[str]) -> list[int]:
    text = script.text
    found = (m.start() for each in patterns for m in re.compile(each).finditer(text))
    return sorted({at for at in found if at < script.run_end and not _is_inside_a_name(text, at)})


def _is_inside_a_name(text: str, offset: int) -> bool:
    return offset > 0 and text[offset - 1 : offset + 1].isidentifier()


def _is_read_by_broken_code(outline: Outline, offset: int) -> bool:
    entry = outline.entry_at(offset)
    if not entry or not entry.problem or entry.problem in outline.limits:
        return False
    return bool(READING_CODE.search(outline.source[max(entry.start, offset - 200) : offset]))


def _data(script: Script) -> SelfReading | None:
    """Whatever reads it, perhaps from another file, may find it by its line number."""
    text = script.text
    for marker in _MARKER.finditer(text, 0, script.run_end):
        if _begins_a_statement(script, marker.start(1)):
            return SelfReading(marker.start(1), "data")
    if code := _CODE_LINE.search(text, script.run_end):
        first = script.statement_at(code.end() - 1)
        if _DATA.search(text, script.run_end, first.end if first else code.end()) or (
            first and first.problem
        ):
            return SelfReading(code.start(), "data")
    return None


def _begins_a_statement(script: Script, offset: int) -> bool:
    # Most such lines close a heredoc.
    outline, start = script.outline_at(offset, remember=False)
    entry = outline.entry_at(offset - start)
    return entry is not None and entry.start == offset - start
