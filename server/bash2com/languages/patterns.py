"""The tree that regexes and globs share. A node's offsets index the program's text."""

import string
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

AnchorKind: TypeAlias = Literal[
    "start", "end", "text_start", "text_end", "last_line_end",
    "boundary", "no_boundary", "word_start", "word_end", "keep",
]  # fmt: skip
GroupKind: TypeAlias = Literal[
    "capture", "plain", "atomic", "ahead", "not_ahead", "behind", "not_behind", "except"
]

# The members of each class within ASCII. The rest depends on the locale.
CLASSES = {
    "alpha": string.ascii_letters,
    "lower": string.ascii_lowercase,
    "upper": string.ascii_uppercase,
    "digit": string.digits,
    "xdigit": string.hexdigits,
    "alnum": string.ascii_letters + string.digits,
    "word": string.ascii_letters + string.digits + "_",
    "space": " \t\n\r\v\f",
    "blank": " \t",
    "punct": string.punctuation,
    "graph": "".join(map(chr, range(33, 127))),
    "print": "".join(map(chr, range(32, 127))),
    "cntrl": "".join(map(chr, (*range(32), 127))),
}


class Malformed(Exception):
    """The text is not a valid pattern, or uses something that is not understood."""


class Range(NamedTuple):
    """A single character has itself at both ends."""

    low: str
    high: str


class Class(NamedTuple):
    name: str  # A key of CLASSES.
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Node:
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Character(Node):
    character: str
    stray: bool = False  # Written `\d` or `\t` in a dialect that gives that no meaning.


@dataclass(frozen=True, slots=True)
class AnyCharacter(Node):
    pass


@dataclass(frozen=True, slots=True)
class Opaque(Node):
    """One of the shell's expansions. A quoted one matches its own text."""

    quoted: bool = False


@dataclass(frozen=True, slots=True)
class Set(Node):
    members: tuple[Range | Class, ...]
    negated: bool = False
    holes: tuple[Opaque, ...] = ()


@dataclass(frozen=True, slots=True)
class Anchor(Node):
    kind: AnchorKind


@dataclass(frozen=True, slots=True)
class Flags(Node):
    letters: str


@dataclass(frozen=True, slots=True)
class Backreference(Node):
    number: int


@dataclass(frozen=True, slots=True)
class Group(Node):
    body: Node
    kind: GroupKind
    number: int = 0
    name: str = ""


@dataclass(frozen=True, slots=True)
class Repeat(Node):
    body: Node
    least: int
    most: int | None
    manner: Literal["greedy", "lazy", "possessive"] = "greedy"


@dataclass(frozen=True, slots=True)
class Series(Node):
    items: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Alternation(Node):
    options: tuple[Series, ...]


@dataclass(frozen=True, slots=True)
class Regex:
    text: str
    root: Series | Alternation
    groups: int = 0
    perl: bool = False  # The first match wins, not the longest.


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Group(body=body) | Repeat(body=body):
            return (body,)
        case Series(items=nodes) | Alternation(options=nodes) | Set(holes=nodes):
            return nodes
    return ()


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in children(node):
        yield from walk(child)


def options(node: Node) -> tuple[Series, ...]:
    """The alternatives of a pattern or of a group's body: often only one."""
    if isinstance(node, Alternation):
        return node.options
    return (node,) if isinstance(node, Series) else (Series(node.start, node.end, (node,)),)


def either(found: list[Series]) -> Series | Alternation:
    return found[0] if len(found) == 1 else Alternation(found[0].start, found[-1].end, tuple(found))


def holds(node: Set, character: str, ignore_case: bool = False) -> bool:
    forms = {character, character.swapcase()} if ignore_case else {character}
    inside = any(
        member.low <= form <= member.high
        if isinstance(member, Range)
        else (form in CLASSES[member.name]) != member.negated
        for member in node.members
        for form in forms
    )
    return inside != node.negated
