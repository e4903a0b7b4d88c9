"""YAML as a small tree with positions, for the hosts that are written in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from bash2com.hosts.regions import Above
from bash2com.hosts.traced import Traced

_MOST_REPAIRS = 8
_DEEPEST = 64
_MOST_MERGED = 64
# The parser refuses some of these, counts lines at others, and does not count a byte-order mark.
_AWKWARD = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]"
)
_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")
_LINE = re.compile(r"[^\r\n]*")
_ITEM_MARKS = re.compile(r"( *)(?:- +)*")


@dataclass(slots=True, eq=False)
class Node:
    """A scalar, a list or a mapping. An alias is the node that it names."""

    start: int = 0
    end: int = 0
    value: str = ""
    style: str | None = None  # None unless it is a scalar.
    tag: str | None = None
    items: "list[Node] | None" = None
    entries: "dict[str, Node] | None" = None
    key_start: int | None = None  # Where its entry starts, if it is a mapping's value.

    def __getitem__(self, key: str) -> "Node":
        """An empty node where there is none. Merged mappings count."""
        waiting = [self]
        for _, node in zip(range(_MOST_MERGED), waiting, strict=False):
            if node.entries:
                if key in node.entries:
                    return node.entries[key]
                if merged := node.entries.get("<<"):
                    waiting += merged.items or [merged]
        return _NOTHING

    def values(self) -> list["Node"]:
        return list((self.entries or {}).values())

    def scalars(self) -> Iterator["Node"]:
        """Those at every depth, each once."""
        seen, waiting = set(), [self]
        while waiting:
            if (node := waiting.pop()) not in seen:
                seen.add(node)
                if node.value:
                    yield node
                waiting += node.items or node.values()

    def traced(self, text: str) -> Traced:
        start, end, style = _end(_PROPERTIES, text, self.start), self.end, self.style or ""
        if style in ("|", ">"):
            start, style = _end(_LINE, text, start), ""
        elif style:
            start, end = start + 1, end - 1
        return Traced.decoded(self.value, text, start, end, style)

    def above(self, text: str) -> Above | None:
        """The line where its entry or item starts, if nothing else comes first on that line."""
        start = self.start if self.key_start is None else self.key_start
        line = text.rfind("\n", 0, start) + 1
        marks = _ITEM_MARKS.fullmatch(text, line, start)
        return Above(line, marks[1]) if marks else None


_NOTHING = Node()


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


def documents(text: str) -> list[Node]:
    """A line that cannot be parsed is passed over, as it is probably being typed."""
    mark = int(text.startswith("\ufeff"))
    source = _AWKWARD.sub("_", text[mark:])
    for _ in range(_MOST_REPAIRS):
        try:
            return _composed(source, mark)
        except yaml.MarkedYAMLError as error:
            # A quote or a key that is never closed is noticed only further down.
            unclosed = isinstance(error, yaml.scanner.ScannerError) or "flow" in (
                error.context or ""
            )
            place = (unclosed and error.context_mark) or error.problem_mark
            if place is None:
                break
            start = source.rfind("\n", 0, place.index) + 1
            end = _end(_LINE, source, start)
            # An item keeps its dash, or its other keys would join those of the item before.
            start = _end(re.compile(r"(?: *- (?=.*\S))?"), source, start)
            source = source[:start] + " " * (end - start) + source[end:]
    return []


def _composed(source: str, shift: int) -> list[Node]:
    """The library's own composer recurses in C, and refuses an alias that is not yet defined."""
    root = Node(items=[])
    anchors: dict[str, Node] = {}
    open_nodes: list[tuple[Node, list[Node]]] = []
    parent, children = root, list[Node]()
    next_event: Any = yaml.CBaseLoader(source).get_event
    for event in iter(next_event, None):
        kind = type(event)
        if kind is yaml.ScalarEvent:
            start, end = event.start_mark.index + shift, event.end_mark.index + shift
            node = Node(start, end, event.value, event.style, event.tag)
            children.append(node)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(open_nodes) > _DEEPEST:
                return []
            node = Node(event.start_mark.index + shift, tag=event.tag)
            children.append(node)
            open_nodes.append((parent, children))
            parent, children = node, []
        else:
            if kind is yaml.AliasEvent:
                children.append(anchors.get(event.anchor) or Node())
            elif kind is yaml.SequenceEndEvent or kind is yaml.MappingEndEvent:
                _close(parent, children, kind is yaml.MappingEndEvent)
                parent.end = event.end_mark.index + shift
                parent, children = open_nodes.pop()
            continue
        if event.anchor:
            anchors[event.anchor] = node
    return children


def _close(node: Node, children: list[Node], is_mapping: bool) -> None:
    if not is_mapping:
        node.items = children
        return
    node.entries = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        node.entries.setdefault(key.value, value)
        if key.start < value.start:  # Or else it is an alias.
            value.key_start = key.start
