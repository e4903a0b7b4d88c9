"""Reads the commands that hold no other command: simple ones and `[[ ... ]]`."""

import re

from bash2com.shell.lexer import (
    BLANKS,
    FLAT_PIECE,
    NAME,
    SPLICE,
    Fault,
    Lexer,
    TooDeep,
    joined,
    one_of,
)
from bash2com.shell.limits import MAX_NESTING
from bash2com.shell.tree import Redirect, Word

_REDIRECT = re.compile(
    rf"(?:([0-9]++|\{{{NAME}(?:\[[^\s;&|<>]+\])?\}}){SPLICE})?"
    rf"({one_of('<<< <<- << <> <& >& >> >|')}|[<>](?!\())|()({one_of('&>> &>')})"
)
# Most words are flat, and then one match finds both the word and the blanks after it.
_FLAT_WORD = re.compile(rf"(?!#|{NAME}\[|\{{)((?>(?:{FLAT_PIECE})+))(?=[ \t\n;|)]|\Z){BLANKS}")
_ASSIGNMENT = re.compile(rf"{NAME}(?:\[.*\])?\+?=", re.DOTALL)
_TEST_OPERATOR = re.compile(rf"{one_of('&& ||')}|[()]|[<>](?!\()|!(?=\()")
_TEST_SYNTAX = re.compile(r"\]\]|&&|\|\||[=!]=|=~|-[A-Za-z]{1,2}")
_UNARY_TEST = re.compile(r"-[a-hknoprstuvwxzGLNORS]")
_BINARY_TEST = re.compile(r"==?|!=|=~|[<>]|-(?:eq|ne|lt|le|gt|ge|nt|ot|ef)")


def read_word(lexer: Lexer, start: int, depth: int, may_assign: bool = False) -> Word | None:
    end = lexer.word_end(start, depth, may_assign)
    return Word(lexer.text[start:end], start) if end > start else None


def read_redirect(lexer: Lexer, start: int, depth: int) -> Redirect | None:
    match = _REDIRECT.match(lexer.text, start, lexer.end)
    if not match:
        return None
    operator = joined(match[2] or match[4])
    target = read_word(lexer, lexer.skip_blanks(match.end()), depth)
    if not target:
        raise Fault(start, f"Nothing follows `{operator}`.")
    return Redirect(start, target.end, match[1] or "", operator, target)


def read_simple(lexer: Lexer, start: int, depth: int) -> tuple[list[Word], list[Redirect], int]:
    """The words of a simple command, assignments included, its redirects, and its end."""
    words: list[Word] = []
    redirects: list[Redirect] = []
    end = position = start
    may_assign = True
    while True:
        word: Word | None
        if flat := _FLAT_WORD.match(lexer.text, position, lexer.end):
            word, end, position = Word(flat[1], position), flat.end(1), flat.end()
        elif redirect := read_redirect(lexer, position, depth):
            redirects.append(redirect)
            end, position = redirect.end, lexer.skip_blanks(redirect.end)
            continue
        elif word := read_word(lexer, position, depth, may_assign):
            end, position = word.end, lexer.skip_blanks(word.end)
        else:
            return words, redirects, end
        words.append(word)
        may_assign = may_assign and bool(_ASSIGNMENT.match(word.text))


def read_conditional(lexer: Lexer, start: int, depth: int) -> tuple[tuple[Word, ...], int]:
    """The words between `[[` and `]]`, and the end of the latter."""
    words: list[Word] = []
    test: list[str] = []  # The words since the last connective.
    open_groups = 0
    position = lexer.text.index("[", start + 1) + 1
    while True:
        position = lexer.skip_blanks(position)
        if not test or _is_whole(test):
            position = lexer.skip_lines(position)
        if len(test) == 2 and test[1] == "=~":
            end = lexer.regex_end(position, depth)
        elif (end := lexer.skip(_TEST_OPERATOR, position)) == position or (
            test and lexer.at("!", position)
        ):
            end = lexer.word_end(position, depth)
        word = lexer.text[position:end]
        if _TEST_SYNTAX.fullmatch(whole := joined(word)):
            word = whole
        if word == "]]" and _is_whole(test) and not open_groups:
            return tuple(words), end
        if word in ("&&", "||") and _is_whole(test):
            test = []
        elif word == ")" and _is_whole(test) and open_groups:
            open_groups -= 1
            test = ["", "=", ""]  # A closed group takes no more words, like a whole comparison.
        elif word in ("(", "!") and not test:
            open_groups += word == "("
            if depth + open_groups > MAX_NESTING:
                raise TooDeep(start)
        elif word in ("", "]]", "&&", "||", "(", ")") or len(test) == 3:
            raise Fault(start, "This `[[ ... ]]` test is not complete.", position)
        else:
            test.append(word)
        words.append(Word(word, position))
        position = end


def _is_whole(test: list[str]) -> bool:
    if len(test) == 3:
        return bool(_BINARY_TEST.fullmatch(test[1]))
    return bool(test) and bool(_UNARY_TEST.fullmatch(test[0])) == (len(test) == 2)
