"""The template and condition languages of glossary entries. docs/glossary.md describes them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

from bash2com.text.prose import Code


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    filter: str
    argument: str


@dataclass(frozen=True, slots=True)
class PhraseName:
    name: str


@dataclass(frozen=True, slots=True)
class Alternatives:
    options: tuple["Template", ...]


Template: TypeAlias = tuple[str | Code | Field | PhraseName | Alternatives, ...]

_PIECE = re.compile(
    r"\\(?P<escaped>.)|`(?P<code>[^`]*)`|\{(?P<field>[^{}]*)\}|<(?P<phrase>[\w-]+)>"
    r"|(?P<mark>[(|)])|(?P<text>[^\\`{<(|)]+|.)",
    re.DOTALL,
)


@cache
def template(text: str) -> Template:
    pieces = _PIECE.finditer(text)
    options, closed = _alternatives(pieces)
    if closed or len(options) > 1:
        raise ValueError(f"a `)` or `|` stands outside parentheses in {text!r}")
    return options[0]


def _alternatives(pieces: Iterator[re.Match[str]]) -> tuple[list[Template], bool]:
    """Read up to the closing parenthesis, and say whether there was one."""
    options: list[Template] = [()]
    for piece in pieces:
        if piece["mark"] == ")":
            return options, True
        if piece["mark"] == "|":
            options.append(())
        elif piece["mark"] == "(":
            inner, closed = _alternatives(pieces)
            if not closed:
                raise ValueError(f"a `(` is not closed in {piece.string!r}")
            options[-1] += (Alternatives(tuple(inner)),) if inner[1:] else ("(", *inner[0], ")")
        elif piece["code"] is not None:
            options[-1] += (Code(piece["code"]),)
        elif piece["field"] is not None:
            name, _, rest = piece["field"].partition(":")
            filter_name, _, argument = rest.partition(" ")
            options[-1] += (Field(name, filter_name, argument),)
        elif piece["phrase"]:
            options[-1] += (PhraseName(piece["phrase"]),)
        else:
            options[-1] += (piece["escaped"] or piece["text"],)
    return options, False


class Term(NamedTuple):
    negated: bool
    names: tuple[str, ...]
    relation: Literal["", "=", "~", ">"]
    argument: str


# A name may end in `=`, as dd's do, when the term ends or another relation follows.
_TERM = re.compile(r"(!?)((?:[^=~>]|=(?=$|[=~|]))+)(?:([=~>])(.*))?")


@cache
def condition(text: str) -> tuple[Term, ...]:
    terms = []
    for word in text.split():
        found = _TERM.fullmatch(word)
        if not found:
            raise ValueError(f"{word!r} is not a term of a condition")
        negated, names, relation, argument = found.groups("")
        terms.append(Term(bool(negated), tuple(names.split("|")), relation, argument))  # type: ignore[arg-type]
    return tuple(terms)
