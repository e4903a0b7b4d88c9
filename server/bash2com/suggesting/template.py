"""The network's output: a command cut into tokens, with slots and blanks where operands go."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from bash2com.glossary import entries

# The style tags that begin a source. The corpus's habits, such as `| xargs rm`, stay under its own.
STYLES = HOUSE, CORPUS = ("<house>", "<corpus>")
# The whole output for a text that asks for no command.
NOTHING = "<nothing>"
# `§1` stands for the request's first literal, and `¿file` for something that it leaves open.
MARK = re.compile(r"§\d+|¿\w+")
_GLUE = "¬"
_PIECE = re.compile(
    r"^--?[A-Za-z][A-Za-z0-9-]*|^-[0-9]$|^[a-z]+(?:-[a-z]+)+$|[A-Za-z_]+|\d+|[^A-Za-z_\d]+"
)
_BUNDLE = re.compile(r"-[A-Za-z]{2,5}")


def tokens_of(command: str) -> list[str]:
    """Cut up a command in which each mark stands between braces, as in `'*.{§1}'`."""
    tokens: list[str] = []
    for word in command.split(" "):
        pieces = [piece for piece in _pieces(word) if piece]
        # Glue goes on a mark's neighbours, so that a mark is the same token wherever it stands.
        glued = pieces[:1]
        for before, piece in pairwise(pieces):
            if not MARK.fullmatch(piece):
                glued.append(_GLUE + piece)
            elif MARK.fullmatch(before):
                glued += [_GLUE, piece]
            else:
                glued[-1:] = [glued[-1] + _GLUE, piece]
        tokens += glued
    return tokens


def _pieces(word: str) -> Iterator[str]:
    if _BUNDLE.fullmatch(word) and word not in entries.load("find").options:
        yield from (word[:2], *word[2:])
    elif word in entries.names():
        yield word
    else:
        for index, run in enumerate(re.split(rf"\{{({MARK.pattern})\}}", word)):
            yield from [run] if index % 2 else _PIECE.findall(run)


def runs_of(tokens: Sequence[str]) -> list[str]:
    """Join tokens again: text and marks in turn, beginning and ending with text."""
    runs = re.split(f"({MARK.pattern})", " ".join(tokens))
    return [re.sub(f" ?{_GLUE} ?", "", run) for run in runs]
