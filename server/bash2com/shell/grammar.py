"""The states of the scanner, and which keyword may follow which."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

# No enumeration, as looking up a member is slow and each token needs several.
Expect: TypeAlias = Literal[
    "list",  # A new and-or list, or a keyword that ends the lists so far.
    "pipeline",  # After `&&`, `||`, `!` or `time`.
    "stage",  # After `|` or `coproc`.
    "body",  # After a function's name.
    "operator",  # After a command.
]

# An open compound is in the state named by its latest keyword. `loop` is `while` or `until`.
# This maps a state and a word that may come next to the state after it; None closes the compound.
TRANSITIONS: dict[tuple[str, str], str | None] = {
    ("if", "then"): "then",
    ("then", "elif"): "if",
    ("then", "else"): "else",
    ("then", "fi"): None,
    ("else", "fi"): None,
    ("loop", "do"): "do",
    ("for", "do"): "do",
    ("for", "{"): "for {",
    ("do", "done"): None,
    ("for {", "}"): None,
    ("{", "}"): None,
    ("(", ")"): None,
    ("arm", ";;"): "case",
    ("arm", ";&"): "case",
    ("arm", ";;&"): "case",
    ("arm", "esac"): None,
    ("case", "esac"): None,
}
OPENED_STATES = {"if": "if", "while": "loop", "until": "loop", "{": "{", "(": "("}
MAY_BE_EMPTY = ("for", "case", "arm")


@dataclass(slots=True)
class Frame:
    """A compound command that is still open."""

    state: str
    opener: int  # The index of its first token.
    latest: int  # The index of its latest keyword.
    first_break: tuple[int, int] | None = None  # Token count and offset, a line after `latest`.
