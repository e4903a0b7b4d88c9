"""The template and condition languages of glossary entries. docs/glossary.md describes them."""

import re
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

from bash2com.records import record
from bash2com.text.prose import Code


@record
class Field:
    name: str
    filter: str
    argument: str


@record
class PhraseName:
    name: str


Piece: TypeAlias = str | Code | Field | PhraseName
Template: TypeAlias = tuple[Piece, ...]

_PIECE = re.compile(
    r"\\(?P<escaped>.)|`(?P<code>[^`]*)`|\{(?P<field>[^{}]*)\}|<(?P<phrase>[\w-]+)>"
    r"|(?P<text>[^\\`{<]+|.)",
    re.DOTALL,
)


@cache
def template(text: str) -> Template:
    return tuple(map(_piece, _PIECE.finditer(text)))


def _piece(found: re.Match[str]) -> Piece:
    if found["code"] is not None:
        return Code(found["code"])
    if found["field"] is not None:
        name, _, rest = found["field"].partition(":")
        filter_name, _, argument = rest.partition(" ")
        return Field(name, filter_name, argument)
    if found["phrase"]:
        return PhraseName(found["phrase"])
    return found["escaped"] or found["text"]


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
