"""Parses text that must be complete, valid Bash."""

from bash2com.errors import LimitError
from bash2com.shell.builder import Builder
from bash2com.shell.lexer import Fault, TooDeep
from bash2com.shell.scanner import Scanner, new_lexer
from bash2com.shell.tree import Body


def parse(source: str, start: int = 0, end: int | None = None) -> Body | None:
    """The tree of `source[start:end]`, with offsets into `source`; None if it is not valid.

    Raises `LimitError` past the nesting limit.
    """
    lexer = new_lexer(source, len(source) if end is None else min(end, len(source)))
    if start == 0 and lexer.at("\ufeff", 0):
        start = 1
    try:
        scan = Scanner(lexer, start).run(to_end=True)
    except TooDeep as fault:
        raise LimitError(fault.problem) from None
    except Fault:
        return None
    return Builder(lexer, scan).body
