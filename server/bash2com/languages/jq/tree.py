"""The nodes of a jq filter."""

from dataclasses import dataclass

from bash2com.languages.parsing import Node


@dataclass
class Constant(Node):
    """A number, `true`, `false` or `null`."""

    text: str


@dataclass
class String(Node):
    # Decoded text, the shell's expansions as holes, and each `\(...)` as a group.
    parts: tuple[str | Node, ...]
    format: str = ""  # As in `@uri "..."`.


@dataclass
class Variable(Node):
    name: str  # With its `$`.


@dataclass
class Call(Node):
    """A function, a format such as `@csv`, or `..`."""

    name: str
    arguments: tuple[Node, ...] = ()


@dataclass
class Group(Node):
    inner: Node


@dataclass
class Key(Node):
    """A bare name, as in `.name` and `{name: 1}`."""

    name: str


@dataclass
class Index(Node):
    key: Node


@dataclass
class Slice(Node):
    first: Node | None
    stop: Node | None


@dataclass
class Each(Node):
    """`[]`."""


@dataclass
class Quiet(Node):
    """`?`."""


@dataclass
class Path(Node):
    """Steps into a value, which is the input if there is no base. `.` has neither."""

    base: Node | None
    steps: tuple[Index | Slice | Each | Quiet, ...]


@dataclass
class Array(Node):
    items: Node | None


@dataclass
class Entry(Node):
    key: Node
    value: Node | None


@dataclass
class Object(Node):
    entries: tuple[Entry, ...]


@dataclass
class Negate(Node):
    operand: Node


@dataclass
class Binary(Node):
    operator: str
    left: Node
    right: Node


@dataclass
class Comma(Node):
    items: tuple[Node, ...]


@dataclass
class Pipe(Node):
    """A binding, a definition, a label or an import is a step that passes its input on."""

    steps: tuple[Node, ...]


@dataclass
class Bind(Node):
    source: Node
    patterns: tuple[Node, ...]  # The alternatives that `?//` separates.


@dataclass
class Define(Node):
    name: str
    parameters: tuple[str, ...]
    body: Node


@dataclass
class Label(Node):
    word: str  # `label` or `break`
    name: str


@dataclass
class Import(Node):
    module: Node


@dataclass
class Branch(Node):
    condition: Node | None  # None for `else`.
    result: Node


@dataclass
class If(Node):
    branches: tuple[Branch, ...]


@dataclass
class Try(Node):
    body: Node
    handler: Node | None


@dataclass
class Fold(Node):
    word: str  # `reduce` or `foreach`
    binding: Bind
    first: Node
    update: Node
    extract: Node | None


IDENTITY = Path(None, ())
ASSIGNMENTS = ("=", "|=", "+=", "-=", "*=", "/=", "%=", "//=")
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
