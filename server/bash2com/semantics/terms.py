"""Text that is partly known: what a word, a variable or a command's output may hold."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

Marks: TypeAlias = frozenset[str]
NO_MARKS: Marks = frozenset()
# Where bytes came from.
DOWNLOADED = "downloaded"
DECODED = "decoded"
SECRET = "secret"
TEMPORARY = "temporary"  # The name of a file that the script has just made for itself.


class Unknown(NamedTuple):
    """A stretch that is only known when the script runs."""

    shown: str  # As the script writes it: `$dir`.
    # In a function, the argument (`1`, `@`, `@2`) or global that a call will fill it with.
    symbol: str = ""
    marks: Marks = NO_MARKS
    splits: bool = False  # It may become any number of words.
    # The rest of `${x:-a}` or `${x%/*}`, applied when the symbol is filled.
    operation: tuple[str, "Term"] | None = None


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
    return "".join([piece if isinstance(piece, str) else piece.shown for piece in term])


def literal(term: Term) -> str | None:
    """The text, if all of it is known."""
    if not term:
        return ""
    return term[0] if len(term) == 1 and isinstance(term[0], str) else None


def marks(term: Term) -> Marks:
    return NO_MARKS.union(*[piece.marks for piece in term if not isinstance(piece, str)])


def is_symbolic(term: Term) -> bool:
    return any(not isinstance(piece, str) and piece.symbol for piece in term)
