"""The patterns within parameter expansions, and a before and after for each expansion."""

import re
import string
from contextlib import suppress
from typing import NamedTuple

from bash2com.languages import trimming
from bash2com.languages.matching import Unsure
from bash2com.languages.patterns import Group, Regex, options, walk
from bash2com.languages.samples import sample
from bash2com.phrasing.context import Context
from bash2com.phrasing.explanation import Example
from bash2com.phrasing.pieces import examples
from bash2com.phrasing.pieces.patterns import is_any_text
from bash2com.phrasing.pieces.shell_patterns import Pattern
from bash2com.semantics.values import Value, value_of
from bash2com.shell.tree import Segment, Word
from bash2com.shell.words import segments

_OPERATION = re.compile(r"\w+(?:\[[\w$]+\])?(##?|%%?|/[/#%]?|:)(.+)", re.DOTALL)
_REPLACEMENT = re.compile(r"""((?:\\.|[^\\/"'$]|\$?'[^']*'|"[^"$]*")+)(?:/(.*))?""", re.DOTALL)
_SUBSTRING = re.compile(r"( +-[1-9][0-9]?|[1-9][0-9]?|0|)(?::(-?[1-9][0-9]?))?")
_OTHER_VALUES = ("  foo  ", "12foo34", "foo12")
_LONGEST = 200


class _Operation(NamedTuple):
    operator: str
    pattern: Pattern
    new: str | None  # The replacement, if it is known.


def note(context: Context, segment: Segment) -> None:
    found = _OPERATION.fullmatch(segment.inner[: _LONGEST + 1])
    if context.brief or not found or len(segment.inner) > _LONGEST:
        return
    inside = Value.of(segment.inner, segment.inner_start, segment.inner_start + len(segment.inner))
    operation = _operation(found, segment.inner_start)
    glob = operation and operation.pattern.glob()
    pieces = operation.pattern.glob_pieces(glob) if operation and glob else []
    if glob and any(isinstance(node, Group) for node in walk(glob.root)):
        context.take_apart(inside, pieces, "this pattern needs `shopt -s extglob`")
    elif (change := example(segment.inner)) or pieces:
        context.take_apart(inside, pieces, change and examples.of_change(*change))


def example(inner: str) -> Example | None:
    """A value for the variable, and what `${inner}` then gives."""
    found = _OPERATION.fullmatch(inner)
    with suppress(Unsure):
        if found and found[1] == ":":
            return _substring(found[2])
        if found and (operation := _operation(found, 0)) and (glob := operation.pattern.glob()):
            return _changed(operation, glob)
    return None


def _operation(found: re.Match[str], offset: int) -> _Operation | None:
    operator, pattern, new = found[1], found[2], None
    if operator == ":":
        return None
    if operator[0] == "/":
        halves = _REPLACEMENT.fullmatch(pattern)
        if not halves:
            return None
        pattern, new = halves[1], halves[2] or ""
        # What these mean in a replacement depends on Bash's version.
        new = None if re.search(r"""[&\\$`~"']""", new) else new
    word = Word(pattern, offset + found.start(2))
    return _Operation(operator, Pattern(value_of(word, segments(word))), new)


def _substring(bounds: str) -> Example | None:
    found = _SUBSTRING.fullmatch(bounds)
    if not found:
        return None
    offset, length = int(found[1] or 0), int(found[2]) if found[2] else None
    size = max(6, abs(offset) + abs(length or 0) + 2)
    text = string.ascii_lowercase[:size]
    return Example(text, trimming.substring(text, offset, length)) if len(text) == size else None


def _changed(operation: _Operation, glob: Regex) -> Example | None:
    operator, text = operation.operator, sample(glob, whole=True)
    if not text or any(isinstance(node, Group) for node in walk(glob.root)):
        return None
    # With two places to stop at, the shortest and the longest match differ.
    twice = any(map(is_any_text, options(glob.root)[0].items))
    second, third = (text.replace("foo", word) for word in ("bar", "baz"))
    if operator[-1] == "#":
        before = text + second + "baz" if twice else text + "foo"
    elif operator[-1] == "%":
        before = "foo" + second + third if twice else "foo" + text
    else:
        before = f"foo{second}baz" if twice else f"foo{text}bar{text}baz"
    for value in (before, *_OTHER_VALUES):
        if operator[0] != "/":
            after = trimming.trimmed(value, operator, glob)
        elif operation.new is not None:
            after = trimming.replaced(value, operator, glob, operation.new)
        else:
            break
        if after and after != value:
            return Example(value, after)
    return None
