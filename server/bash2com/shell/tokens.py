"""What the scanner hands to tree-sitter and to the tree builder."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bash2com.shell.tree import Redirect, Word

# The stand-ins for what holds words. Keywords and operators stand for themselves.
LEAF = "c"
FOR = "for v ;"
CASE = "case w in"
PATTERN = "p )"


@dataclass(slots=True)
class Token:
    """A piece of the skeleton, and the span of the source that it stands for."""

    skeleton: str
    start: int
    end: int
    # Of a leaf: its kind and parts. Of `for`, `case` and patterns: their words.
    parts: tuple[Any, ...] = ()
    prefixes: tuple[Word, ...] = ()
    function: tuple[int, Word] | None = None  # Start and name of the function that it begins.
    redirects: tuple[Redirect, ...] = ()


class Heredoc(NamedTuple):
    redirect: int  # Where its redirect starts.
    start: int
    body_end: int
    end: int  # Of the closing line.


class Damage(NamedTuple):
    start: int
    end: int
    problem: str


@dataclass(slots=True)
class Scan:
    """One top-level command line, with all that it holds."""

    end: int = 0
    tokens: list[Token] = field(default_factory=list)
    heredocs: list[Heredoc] = field(default_factory=list)
    comments: list[tuple[int, int]] = field(default_factory=list)
    functions: list[tuple[int, Word]] = field(default_factory=list)
    damage: list[Damage] = field(default_factory=list)
    # After each command line that stands in one compound only: the token count and the offset.
    inner_lines: list[tuple[int, int]] = field(default_factory=list)
    compounds: int = 0  # Those that stand in no other.
    outdented: bool = False  # Whether a keyword stands further left than its compound.
    # Where a repair first had to guess what is code and what is quoted text.
    guessed_at: int | None = None
