"""The shapes of regex that have plain names when sed uses them."""

from collections.abc import Sequence
from typing import NamedTuple

from bash2com.languages.patterns import (
    CLASSES,
    Anchor,
    Character,
    Class,
    Group,
    Node,
    Opaque,
    Range,
    Regex,
    Repeat,
    Series,
    Set,
    holds,
)
from bash2com.languages.sed_tree import Pattern
from bash2com.phrasing.programs.sed_source import Source


class Anchored(NamedTuple):
    starts: bool
    items: tuple[Node, ...]
    ends: bool


def anchored(source: Source, pattern: Pattern) -> Anchored | None:
    """A regex that is one series, with its `^` and `$` set apart."""
    parsed = source.regex(pattern)
    if parsed is None or pattern.multiline or not isinstance(parsed.root, Series):
        return None
    items = parsed.root.items
    starts = bool(items) and isinstance(items[0], Anchor) and items[0].kind == "start"
    ends = bool(items) and isinstance(items[-1], Anchor) and items[-1].kind == "end"
    return Anchored(starts, items[starts : len(items) - ends], ends)


def blanks(node: Node) -> str | None:
    """A name for what a node matches, if that is nothing but blanks."""
    if isinstance(node, Character):
        return {" ": "spaces", "\t": "tabs"}.get(node.character)
    if not isinstance(node, Set) or node.negated or node.holes:
        return None
    if node.members == (Class("space"),):
        return "whitespace"
    matched = "".join(chr(code) for code in range(128) if holds(node, chr(code)))
    named = {"\t ": "spaces and tabs", " ": "spaces", "\t": "tabs"}
    return "whitespace" if set(matched) == set(CLASSES["space"]) else named.get(matched)


def unbounded(node: Node) -> Node | None:
    """The single character of which a node matches a run of any length."""
    if isinstance(node, Repeat) and node.least <= 1 and node.most is None:
        return node.body if isinstance(node.body, Character | Set) else None
    return None


def excluded(node: Node) -> str | None:
    """The `c` of `[^c]*`."""
    match unbounded(node):
        case Set(members=(Range(low, high),), negated=True, holes=()) if low == high:
            return low
    return None


def inside(group: Node) -> tuple[Node, ...]:
    return group.body.items if isinstance(group, Group) and isinstance(group.body, Series) else ()


def literal_text(items: Sequence[Node], parsed: Regex) -> str | None:
    """The one text that some items match, with the shell's expansions as they are written."""
    if not all(isinstance(item, Character | Opaque) for item in items):
        return None
    return "".join(
        item.character if isinstance(item, Character) else parsed.text[item.start : item.end]
        for item in items
    )
