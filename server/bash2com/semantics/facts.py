"""What a command does. A missing fact means unknown, never harmless."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bash2com.glossary.effects import Kind, Rule
from bash2com.semantics import terms
from bash2com.semantics.arguments import Call
from bash2com.semantics.terms import Term, Unknown
from bash2com.semantics.values import Value

# Stand-ins for targets that no word names.
ITEMS = Unknown("{}", marks=frozenset({terms.ITEM}))
FOUND = Unknown("/{}", marks=frozenset({terms.FOUND}))
FOUND_OR_START = Unknown("/{}", marks=frozenset({terms.FOUND, "start"}))

UNKNOWN_PROGRAM = Rule("unknown", how="program")
UNKNOWN_OPTION = Rule("unknown", how="option")
UNDECLARED = Rule("unknown", how="undeclared")  # The glossary has the program, but no effects.


class Place(NamedTuple):
    """Somewhere other than this machine."""

    kind: str  # `host` or `container`.
    name: Term | None


class Spot(NamedTuple):
    """Where a command stands."""

    path: str
    offset: int
    function: str  # Empty outside functions.


class Effect(NamedTuple):
    rule: Rule
    target: Term | None = None
    # A certain effect happens whenever its command runs and nothing fails.
    certain: bool = True
    written: str = ""  # The target as the command spells it, where that differs.
    content: Term = ()  # What is written, sent or run, as far as it is known.
    place: Place | None = None
    elevated: bool = False
    # Why it may not happen: `option` for an unknown one, `wrapper` for an unknown program that
    # may not run its arguments, `value` for a variable that may hold something else, or `dry run`.
    doubt: str = ""
    later: str = ""  # `trap` or `job`, if it does not happen at once.
    # Flow adds these.
    spot: Spot | None = None
    through: tuple[Spot, ...] = ()  # The calls that gave it its target.
    words: tuple[Term, ...] = ()  # Of a command that only a call's arguments will complete.

    @property
    def kind(self) -> Kind:
        return self.rule.does


class Nested(NamedTuple):
    """Code that a command runs. With no words, that is its standard input."""

    rule: Rule
    words: Sequence[Value]
    place: Place | None = None
    gets_input: bool = True
    certain: bool = True
    doubt: str = ""


@dataclass(slots=True)
class Facts:
    call: Call | None = None  # None if the glossary lacks the program.
    effects: list[Effect] = field(default_factory=list)
    nested: list[Nested] = field(default_factory=list)
    ignores_input: bool = False  # It is known not to read its standard input.
    prints_secret: bool = False


def effect_on(rule: Rule, value: Value, certain: bool = True) -> Effect:
    return Effect(rule, terms.bare(value.term), certain and not rule.possible, value.written)
