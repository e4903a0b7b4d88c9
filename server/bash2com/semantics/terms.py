"""Text that is partly known: what a word, a variable or a command's output may hold."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

_BARE_VARIABLE = re.compile(r"\$[A-Za-z_]\w*")
_IN_A_NAME = re.compile(r"\w")

Marks: TypeAlias = frozenset[str]
NO_MARKS: Marks = frozenset()
# Where bytes came from. These pass to whatever is made from them.
DOWNLOADED = "downloaded"
DECODED = "decoded"
SECRET = "secret"
CREDENTIAL = "credential"  # Printed by a program that keeps keys or passwords.
_LASTING = frozenset({DOWNLOADED, DECODED, SECRET, CREDENTIAL})
# What a value is.
TEMPORARY = "temporary"  # The name of a file that the script has just made for itself.
NOT_EMPTY = "not empty"
STREAM = "stream"  # The name by which a process substitution is read.
ITEM = "item"  # What xargs and its like pass on.
FOUND = "found"  # After a start point, the path to what find finds there.
_MOST_SOURCES = 8


class Unknown(NamedTuple):
    """A stretch that is only known when the script runs."""

    shown: str  # As the script writes it: `$dir`.
    # The variable that will fill it: a name, `@` for the arguments, `<` for standard input.
    symbol: str = ""
    marks: Marks = NO_MARKS
    splits: bool = False  # It is not quoted.
    item: int = 0  # Which of that variable's items, from 0.
    spread: bool = False  # It stands for that item and all later ones.
    operation: "tuple[str, Term] | None" = None  # The rest of `${x:-a}`, still to be applied.
    sources: "tuple[Unknown, ...]" = ()  # The symbols and files that it is made from.
    file: "Term | None" = None  # The path, if it is a file's content.
    # What is known of it: ("script", path), ("folder", path) or ("program", name).
    known: tuple[str, str] | None = None


Term: TypeAlias = tuple[str | Unknown, ...]


def joined(pieces: Iterable[str | Unknown]) -> Term:
    """A term in its normal form: no empty text, and no two texts side by side."""
    term: list[str | Unknown] = []
    for piece in pieces:
        if isinstance(piece, str) and term and isinstance(term[-1], str):
            term[-1] += piece
        elif piece:
            term.append(piece)
    return tuple(term)


def shown(term: Term) -> str:
    if len(term) == 1:
        return term[0] if isinstance(term[0], str) else term[0].shown
    texts = [piece if isinstance(piece, str) else piece.shown for piece in term]
    for at in range(len(term) - 1):
        runs_on = not isinstance(term[at], str) and _IN_A_NAME.match(texts[at + 1])
        if runs_on and _BARE_VARIABLE.fullmatch(texts[at]):
            texts[at] = f"${{{texts[at][1:]}}}"
    return "".join(texts)


def literal(term: Term) -> str | None:
    """The text, if all of it is known."""
    if not term:
        return ""
    return term[0] if len(term) == 1 and isinstance(term[0], str) else None


def lone(term: Term | None) -> Unknown | None:
    """The unknown that is all of a term, if one is."""
    return term[0] if term and len(term) == 1 and not isinstance(term[0], str) else None


def is_many(piece: str | Unknown) -> bool:
    """Whether it may become several fields, or none."""
    return not isinstance(piece, str) and (piece.spread or piece.splits)


def whole(text: Term) -> Unknown | None:
    """The unknown that is all of a text but for white space, if one is."""
    return lone(joined(piece.strip() if isinstance(piece, str) else piece for piece in text))


def unknowns(term: Term) -> Iterator[Unknown]:
    """A term's unknown stretches, and those that they are made from."""
    for piece in term:
        if not isinstance(piece, str):
            yield piece
            yield from piece.sources


def marks(term: Term) -> Marks:
    return NO_MARKS.union(*[piece.marks for piece in term if not isinstance(piece, str)])


def files(term: Term) -> list[Term]:
    """The files whose content goes into a term."""
    return [piece.file for piece in unknowns(term) if piece.file is not None]


def symbols(term: Term) -> set[str]:
    found = set()
    for whole in term:
        for piece in () if isinstance(whole, str) else (whole, *whole.sources):
            if piece.symbol:
                found.add(piece.symbol)
            if inner := piece.file or (piece.operation and piece.operation[1]):
                found |= symbols(inner)
    return found


def content_of(path: Term) -> Unknown:
    stream = lone(path)
    if stream and STREAM in stream.marks:
        return derived("", [path])
    return Unknown("", file=bare(path))


def derived(label: str, inputs: Iterable[Term], added: Marks = NO_MARKS) -> Unknown:
    """Something made from the inputs, which keeps only where they came from."""
    sources: dict[Unknown, None] = {}
    for piece in (piece for term in inputs for piece in unknowns(term)):
        added |= piece.marks & _LASTING
        if piece.symbol:
            sources[Unknown("", piece.symbol, item=piece.item, spread=piece.spread)] = None
        elif piece.file is not None:
            sources[Unknown("", file=piece.file)] = None
    return Unknown(label, marks=added, sources=tuple(sources)[:_MOST_SOURCES])


def bare(term: Term) -> Term:
    """A name, for which it makes no difference what its unknown stretches are made from."""
    return tuple(
        piece._replace(sources=()) if not isinstance(piece, str) and piece.sources else piece
        for piece in term
    )


def any_of(alternatives: Sequence[Term]) -> Term:
    return alternatives[0] if len(alternatives) == 1 else (derived("", alternatives),)
