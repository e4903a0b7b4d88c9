"""Prose with quoted code in it, kept apart so that a script's text stays text in every medium."""

import re

from bash2com.records import record

_MARKDOWN_ACTIVE = re.compile(r"[\\`*_\[\]<>&~|#!$]|(?<=\w):(?=//)|(?<=www)\.|@")


def printable(text: str) -> str:
    """Spell out what could end a line, reorder it or drive a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else _spelled(c) for c in text)


def _spelled(char: str) -> str:
    # A byte that is not UTF-8 was read as a surrogate.
    return f"\\x{ord(char) & 0xFF:02x}" if "\udc80" <= char <= "\udcff" else ascii(char)[1:-1]


def code_span(code: str) -> str:
    """Quote code between more backticks than it holds, as Markdown does."""
    code = printable(code)
    if "`" not in code:
        return f"`{code}`"
    fence = "`" * (1 + max(map(len, re.findall("`+", code))))
    padding = " " if code.startswith("`") or code.endswith("`") else ""
    return f"{fence}{padding}{code}{padding}{fence}"


@record
class Code:
    text: str


@record
class Text:
    pieces: tuple[str | Code, ...]

    def plain(self) -> str:
        """One printable line, with code between backticks."""
        return "".join(
            code_span(piece.text) if isinstance(piece, Code) else printable(piece)
            for piece in self.pieces
        )

    def markdown(self) -> str:
        """One line of Markdown in which nothing is active but the code spans."""
        return "".join(
            code_span(piece.text)
            if isinstance(piece, Code)
            else _MARKDOWN_ACTIVE.sub(r"\\\g<0>", printable(piece))
            for piece in self.pieces
        )
