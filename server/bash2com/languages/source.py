"""What every parser here is given."""

from typing import NamedTuple


class Program(NamedTuple):
    """A program as its interpreter receives it, so without the shell's quotes.

    Each of the shell's expansions stands as written, and its span is a hole: text that may be
    anything, and that a parser takes as one opaque piece. A node's offsets index `text`.
    """

    text: str
    holes: tuple[tuple[int, int], ...] = ()
