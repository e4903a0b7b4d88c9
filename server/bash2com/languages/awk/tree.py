"""The nodes of an awk program. An expression may stand as a statement."""

from dataclasses import dataclass

from bash2com.languages.parsing import Hole, Node


@dataclass
class Number(Node):
    text: str


@dataclass
class String(Node):
    parts: tuple[str | Hole, ...]  # With escapes decoded. The empty string has none.


@dataclass
class Regex(Node):
    text: str  # Between the slashes.


@dataclass
class Name(Node):
    name: str


@dataclass
class Field(Node):
    index: Node


@dataclass
class Element(Node):
    array: Node
    keys: tuple[Node, ...]


@dataclass
class Group(Node):
    """Parentheses. Several items are the keys before `in`."""

    items: tuple[Node, ...]


@dataclass
class Call(Node):
    name: str
    arguments: tuple[Node, ...]


@dataclass
class Unary(Node):
    operator: str
    operand: Node


@dataclass
class Step(Node):
    """`++` or `--`."""

    operator: str
    target: Node
    prefix: bool


@dataclass
class Binary(Node):
    operator: str
    left: Node
    right: Node


@dataclass
class Joined(Node):
    items: tuple[Node, ...]


@dataclass
class Conditional(Node):
    condition: Node
    then: Node
    otherwise: Node


@dataclass
class Assign(Node):
    operator: str
    target: Node
    value: Node


@dataclass
class Getline(Node):
    command: Node | None
    target: Node | None
    file: Node | None


@dataclass
class Redirect(Node):
    operator: str
    target: Node


@dataclass
class Print(Node):
    keyword: str  # `print` or `printf`
    items: tuple[Node, ...]
    redirect: Redirect | None = None


@dataclass
class Keyword(Node):
    """`next`, `nextfile`, `break`, `continue`, `exit`, `return` or `delete`."""

    word: str
    operand: Node | None = None


@dataclass
class Block(Node):
    statements: tuple[Node, ...]


@dataclass
class If(Node):
    condition: Node
    then: Node
    otherwise: Node | None = None


@dataclass
class While(Node):
    condition: Node
    body: Node


@dataclass
class Do(Node):
    body: Node
    condition: Node


@dataclass
class For(Node):
    first: Node | None
    condition: Node | None
    step: Node | None
    body: Node


@dataclass
class ForIn(Node):
    key: Name
    array: Node
    body: Node


@dataclass
class Case(Node):
    label: Node | None  # None for `default`.
    statements: tuple[Node, ...]


@dataclass
class Switch(Node):
    subject: Node
    cases: tuple[Case, ...]


@dataclass
class Phase(Node):
    """`BEGIN`, `END`, `BEGINFILE` or `ENDFILE`."""

    word: str


@dataclass
class Range(Node):
    first: Node
    last: Node


@dataclass
class Rule(Node):
    pattern: Node | None
    action: Block | None


@dataclass
class Function(Node):
    name: str
    parameters: tuple[Name, ...]
    body: Block


@dataclass
class Directive(Node):
    """gawk's `@include`, `@load` or `@namespace`."""

    word: str
    operand: Node


@dataclass
class Script(Node):
    items: tuple[Rule | Function | Directive, ...]


def written(node: Node) -> Node | None:
    """The variable, field or array that a node itself changes."""
    line = Field(Number("0"))
    match node:
        case Assign(_, target, _) | Step(_, target, _) | ForIn(target, _, _):
            return target
        case Getline(_, variable, _):
            return variable or line
        case Keyword("delete", operand):
            return operand
        case Call("sub" | "gsub", arguments):
            return arguments[2] if arguments[2:] else line
        case Call("split" | "patsplit", (_, array, *_)) | Call("match", (_, _, array)):
            return array
        case Call("asort" | "asorti", (_, array, *_) | (array,)):
            return array
    return None
