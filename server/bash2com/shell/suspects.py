"""Spots the quotes and brackets that may have been closed by another one's partner."""

import re

from bash2com.shell.lexer import Lexer

# What follows a real closing quote: the end of the word, or the next quoted part of it.
_AFTER_A_STRING = re.compile(r"""[ \t\r\n;&|<>)'`]|"[$'")\\]|\Z""")
_OPENS_A_BLOCK = re.compile(r"[$<>]?\(+[ \t]*(?:[#\n\\]|\r\n)")


def suspects(lexer: Lexer) -> list[int]:
    """Where they start, among the multi-line constructs that the lexer has just read.

    One missing quote turns every later one inside out, so only the first of a chain counts.
    """
    text = lexer.text
    found = []
    chain_end = -1
    for start, end in sorted(lexer.multiline):
        if text[end - 1] in ")]}":
            if _is_odd_bracket(lexer, start, end):
                found.append(start)
        elif 0 <= chain_end <= start and text.find("\n", chain_end, start) < 0:
            chain_end = end
        elif _looks_like_an_opener(text, end - 1):
            found.append(start)
            chain_end = end
    return found


def _is_odd_bracket(lexer: Lexer, start: int, end: int) -> bool:
    if _OPENS_A_BLOCK.match(lexer.text, start):
        return lexer.indentation(end - 1) < lexer.indentation(start)
    if lexer.at(("${", "("), start) or lexer.begins_line(end - 1):
        return True
    return lexer.indentation(end - 1) < lexer.indentation(start)


def _looks_like_an_opener(text: str, quote: int) -> bool:
    before = text[text.rfind("\n", 0, quote) : quote]
    if before[-1] in " \t=(" and not before.isspace():
        return True
    return not _AFTER_A_STRING.match(text, quote + 1)
