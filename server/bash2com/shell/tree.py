"""The syntax tree. Offsets count characters of the source that was parsed; ends are exclusive."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

Dialect: TypeAlias = Literal["bash", "zsh", "ksh"]
SegmentKind: TypeAlias = Literal[
    "literal", "parameter", "command", "arithmetic", "process_in", "process_out"
]


@dataclass(frozen=True, slots=True)
class Word:
    """A word, an operator or a keyword, as written. Only a word keeps its line continuations."""

    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True, slots=True)
class Segment:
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


@dataclass(frozen=True, slots=True)
class Assignment:
    word: Word
    name: str  # With its subscript, if any: `seen[$key]`.
    appends: bool
    value: Word
    elements: tuple[Word, ...] | None  # Those of `name=(...)`.


@dataclass(frozen=True, slots=True)
class Redirect:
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


@dataclass(frozen=True, slots=True)
class Simple:
    """A command with its arguments. `[ ... ]` and declarations such as `local a=(1)` are too."""

    start: int
    end: int
    assignments: tuple[Assignment, ...]
    words: tuple[Word, ...]
    redirects: tuple[Redirect, ...]


@dataclass(frozen=True, slots=True)
class Conditional:
    """`[[ ... ]]`. Operators and parentheses are words; the pattern after `=~` is one word."""

    start: int
    end: int
    words: tuple[Word, ...]
    redirects: tuple[Redirect, ...]


@dataclass(frozen=True, slots=True)
class Arithmetic:
    """`(( ... ))`."""

    start: int
    end: int
    expression: Word
    redirects: tuple[Redirect, ...]


@dataclass(frozen=True, slots=True)
class Group:
    start: int
    end: int
    subshell: bool
    body: "Body"
    redirects: tuple[Redirect, ...]


@dataclass(frozen=True, slots=True)
class Branch:
    keyword: Word  # `if`, `elif` or `else`.
    condition: "Body"  # Empty for `else`.
    body: "Body"


@dataclass(frozen=True, slots=True)
class If:
    start: int
    end: int
    branches: tuple[Branch, ...]
    redirects: tuple[Redirect, ...]


@dataclass(frozen=True, slots=True)
class While:
    start: int
    end: int
    keyword: Word  # `while` or `until`.
    condition: "Body"
    body: "Body"
    redirects: tuple[Redirect, ...]


@dataclass(frozen=True, slots=True)
class For:
    start: int
    end: int
    keyword: Word  # `for` or `select`.
    variable: Word
    items: tuple[Word, ...] | None  # None without `in`.
    body: "Body"
    redirects: tuple[Redirect, ...]


@dataclass(frozen=True, slots=True)
class CountingFor:
    """`for (( ...; ...; ... ))`."""

    start: int
    end: int
    expression: Word
    body: "Body"
    redirects: tuple[Redirect, ...]


@dataclass(frozen=True, slots=True)
class Arm:
    patterns: tuple[Word, ...]
    body: "Body"
    terminator: Word | None  # `;;`, `;&` or `;;&`.


@dataclass(frozen=True, slots=True)
class Case:
    start: int
    end: int
    subject: Word
    arms: tuple[Arm, ...]
    redirects: tuple[Redirect, ...]


@dataclass(frozen=True, slots=True)
class Function:
    start: int
    end: int
    name: Word
    body: "Command"


Command: TypeAlias = (
    Simple | Conditional | Arithmetic | Group | If | While | For | CountingFor | Case | Function
)


@dataclass(frozen=True, slots=True)
class Pipeline:
    prefixes: tuple[Word, ...]  # `!`, `time`, its `-p`, `coproc`, and a coprocess's name.
    stages: tuple[Command, ...]
    pipes: tuple[Word, ...]  # `|` or `|&`, one fewer than the stages.


@dataclass(frozen=True, slots=True)
class AndOr:
    start: int
    end: int  # Includes a trailing `&`, but no `;` and no heredoc body.
    pipelines: tuple[Pipeline, ...]
    operators: tuple[Word, ...]  # `&&` or `||`, one fewer than the pipelines.
    background: Word | None


Body: TypeAlias = tuple[AndOr, ...]
