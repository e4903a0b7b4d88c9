"""The syntax tree. Offsets count characters of the source that was parsed; ends are exclusive.

Nodes are named tuples, which are several times quicker than frozen dataclasses to define, to make
and to hash.
"""

import re
from typing import Literal, NamedTuple, TypeAlias

Dialect: TypeAlias = Literal["bash", "zsh", "ksh"]
SegmentKind: TypeAlias = Literal[
    "literal", "parameter", "command", "arithmetic", "process_in", "process_out"
]


class Word(NamedTuple):
    """A word, an operator or a keyword, as written. Only a word keeps its line continuations."""

    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Segment(NamedTuple):
    """A run of one word that the shell treats in one way."""

    kind: SegmentKind
    source: Word
    # A literal without its quotes and escapes. Otherwise what stands between the delimiters:
    # `x` for `$x`, `x:-y` for `${x:-y}`, `ls` for `$(ls)`; `inner_start` is its offset.
    inner: str
    inner_start: int
    quoted: bool
    in_this_shell: bool = False  # `${ commands; }` and `${| commands; }` start no subshell.
    gives_reply: bool = False  # `${| commands; }` gives `$REPLY`, and captures no output.


class Assignment(NamedTuple):
    word: Word
    name: str  # With its subscript, if any: `seen[$key]`.
    appends: bool
    value: Word
    elements: tuple[Word, ...] | None  # Those of `name=(...)`.


class Redirect(NamedTuple):
    start: int
    end: int
    descriptor: str  # `2`, `{fd}`, or empty.
    operator: str
    target: Word  # The delimiter, for a heredoc.
    body: Word | None = None  # A heredoc's lines, without the closing one.

    @property
    def descriptors(self) -> tuple[str, ...]:
        """Those that it redirects: two for `&>`."""
        both = self.operator.startswith("&") or (
            self.operator == ">&"
            and not self.descriptor
            and not re.fullmatch(r"[\d-]+|\"?\$.*", self.target.text)
        )
        default = "0" if self.operator.startswith("<") else "1"
        return ("1", "2") if both else (self.descriptor or default,)

    @property
    def duplicates(self) -> bool:
        return self.operator in (">&", "<&") and len(self.descriptors) == 1


class Simple(NamedTuple):
    """A command with its arguments. `[ ... ]` and declarations such as `local a=(1)` are too."""

    start: int
    end: int
    assignments: tuple[Assignment, ...]
    words: tuple[Word, ...]
    redirects: tuple[Redirect, ...]


class Conditional(NamedTuple):
    """`[[ ... ]]`. Operators and parentheses are words; the pattern after `=~` is one word."""

    start: int
    end: int
    words: tuple[Word, ...]
    redirects: tuple[Redirect, ...]


class Arithmetic(NamedTuple):
    """`(( ... ))`."""

    start: int
    end: int
    expression: Word
    redirects: tuple[Redirect, ...]


class Group(NamedTuple):
    start: int
    end: int
    subshell: bool
    body: "Body"
    redirects: tuple[Redirect, ...]


class Branch(NamedTuple):
    keyword: Word  # `if`, `elif` or `else`.
    condition: "Body"  # Empty for `else`.
    body: "Body"


class If(NamedTuple):
    start: int
    end: int
    branches: tuple[Branch, ...]
    redirects: tuple[Redirect, ...]


class While(NamedTuple):
    start: int
    end: int
    keyword: Word  # `while` or `until`.
    condition: "Body"
    body: "Body"
    redirects: tuple[Redirect, ...]


class For(NamedTuple):
    start: int
    end: int
    keyword: Word  # `for` or `select`.
    variable: Word
    items: tuple[Word, ...] | None  # None without `in`.
    body: "Body"
    redirects: tuple[Redirect, ...]


class CountingFor(NamedTuple):
    """`for (( ...; ...; ... ))`."""

    start: int
    end: int
    expression: Word
    body: "Body"
    redirects: tuple[Redirect, ...]


class Arm(NamedTuple):
    patterns: tuple[Word, ...]
    body: "Body"
    terminator: Word | None  # `;;`, `;&` or `;;&`.


class Case(NamedTuple):
    start: int
    end: int
    subject: Word
    arms: tuple[Arm, ...]
    redirects: tuple[Redirect, ...]


class Function(NamedTuple):
    start: int
    end: int
    name: Word
    body: "Command"


Command: TypeAlias = (
    Simple | Conditional | Arithmetic | Group | If | While | For | CountingFor | Case | Function
)


class Pipeline(NamedTuple):
    prefixes: tuple[Word, ...]  # `!`, `time`, its `-p`, `coproc`, and a coprocess's name.
    stages: tuple[Command, ...]
    pipes: tuple[Word, ...]  # `|` or `|&`, one fewer than the stages.


class AndOr(NamedTuple):
    start: int
    end: int  # Includes a trailing `&`, but no `;` and no heredoc body.
    pipelines: tuple[Pipeline, ...]
    operators: tuple[Word, ...]  # `&&` or `||`, one fewer than the pipelines.
    background: Word | None


Body: TypeAlias = tuple[AndOr, ...]
