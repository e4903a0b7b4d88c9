"""Splits words into the runs that the shell treats differently."""

import re
from functools import lru_cache

from bash2com.errors import LimitError
from bash2com.shell.escapes import ansi_decoded
from bash2com.shell.lexer import (
    BLANKS,
    CONTINUATION,
    FLAT_PARAMETER,
    FLAT_QUOTE,
    IN_THIS_SHELL,
    SPLICE,
    Fault,
    TooDeep,
    joined,
)
from bash2com.shell.limits import MAX_HEREDOC_EXPANSIONS
from bash2com.shell.scanner import new_lexer
from bash2com.shell.tree import Assignment, Redirect, Segment, SegmentKind, Word

_NAME = rf"[A-Za-z_](?:{SPLICE}[A-Za-z0-9_])*+"
_EXPANSION = (
    rf"(?P<continuation>{CONTINUATION})|(?P<variable>\${SPLICE}(?:{_NAME}|[0-9@*#?$!-]))"
    rf"|(?P<flat>{FLAT_PARAMETER})|(?P<nested>\$[({{\[]|`)"
)
_UNQUOTED = re.compile(
    rf"""{_EXPANSION}|(?P<escape>\\[\s\S])|(?P<flat_quote>{FLAT_QUOTE})|(?P<quote>\$?['"])|(?P<process>[<>]\()"""
)
_DOUBLE_QUOTED = re.compile(rf"""{_EXPANSION}|(?P<escape>\\[$`"\\])""")
_HEREDOC = re.compile(rf"{_EXPANSION}|(?P<escape>\\[$`\\])")
_PLAIN = re.compile(r"""[^$`'"\\<>\r]+""")
_LONE_VARIABLE = re.compile(r"""("?)(\$(?:[A-Za-z_]\w*|[0-9@]|\{\w+\}))\1""", re.ASCII)
# What stands between `${` and `}`.
PARAMETER = re.compile(
    r"(?P<prefix>[!#](?=[\w@*]))?(?P<name>\w+|[@*#?$!-])(?:\[(?P<index>(?:[^\[\]]|\[[^\[\]]*\])*)\])?"
    r"(?P<operator>:?[-=?+]|##?|%%?|/[/#%]?|\^\^?|,,?|@|:|)(?P<rest>.*)",
    re.DOTALL,
)
_LONGEST_REMEMBERED = 400
_OPENS_AN_ARRAY = re.compile(rf"{BLANKS}\(")
_ASSIGNED_NAME = re.compile(rf"{_NAME}{SPLICE}(?=\[|\+?=)")


def segments(word: Word) -> tuple[Segment, ...]:
    """The runs of a word, in order. A quote or expansion that is not closed stays literal.

    The source of a run between double quotes leaves the quotes out, unless it is all they hold.
    """
    if _PLAIN.fullmatch(word.text):
        return (Segment("literal", word, word.text, word.start, False),)
    return _remembered(word) if len(word.text) <= _LONGEST_REMEMBERED else _split(word)


def heredoc_segments(body: Word) -> tuple[Segment, ...]:
    """The runs of the body of a heredoc whose delimiter is not quoted.

    Past the limit, all of it is one substitution whose commands cannot be read.
    """
    if expands_too_much(body):
        return (Segment("command", body, "(", body.start, True),)
    return _split(body, _HEREDOC)


def expands(heredoc: Redirect) -> bool:
    """Whether a heredoc's lines are expanded, which any quote in its delimiter prevents."""
    return not re.search(r"['\"\\]", heredoc.target.text)


def expands_too_much(body: Word) -> bool:
    return body.text.count("$") + body.text.count("`") > MAX_HEREDOC_EXPANSIONS


def assignment(word: Word) -> Assignment | None:
    """The assignment that a word spells, if it does."""
    text = word.text
    name = "=" in text and _ASSIGNED_NAME.match(text)
    if not name:
        return None
    name_end, elements = name.end(), None
    try:
        if text.startswith("[", name_end):
            name_end = new_lexer(text, len(text)).bracket_end(name_end + 1, "]", 0)
        if not text.startswith(("=", "+="), name_end):
            return None
        value = text.index("=", name_end) + 1
        if opener := _OPENS_AN_ARRAY.match(text, value):
            spans, end = new_lexer(text, len(text)).array(opener.end() - 1, 0)
            if end == len(text):
                elements = tuple(_part(word, *span) for span in spans)
    except Fault:
        return None
    appends = text[name_end] == "+"
    return Assignment(
        word, joined(text[:name_end]), appends, _part(word, value, len(text)), elements
    )


def _part(word: Word, start: int, end: int) -> Word:
    return Word(word.text[start:end], word.start + start)


def _split(word: Word, special: re.Pattern[str] = _UNQUOTED) -> tuple[Segment, ...]:
    text, quoted = word.text, special is not _UNQUOTED
    if not quoted and (lone := _LONE_VARIABLE.fullmatch(text)):  # The commonest by far.
        return (_expansion(_part(word, *lone.span(2)), False, bool(lone[1])),)
    lexer = None  # Most words nest nothing.
    found: list[Segment] = []
    position = 0
    while match := special.search(text, position):
        start, end = match.span()
        kind, is_arithmetic = match.lastgroup, False
        if kind in ("nested", "quote", "process"):
            lexer = lexer or new_lexer(text, len(text))
            try:
                end = lexer.nested_end(start, 0)
                is_arithmetic = lexer.at("$((", start) and bool(lexer.arithmetic_end(start + 1, 0))
            except TooDeep as fault:
                raise LimitError(fault.problem) from None
            except Fault:
                break
        if start > position:
            found.append(_literal(_part(word, position, start), 0, 0, quoted))
        source = _part(word, start, end)
        if kind == "escape":
            found.append(_literal(source, 1, 0, True))
        elif kind == "quote" or kind == "flat_quote":
            found += _quoted(source, match[0] if kind == "quote" else text[start])
        elif kind != "continuation":
            found.append(_expansion(source, is_arithmetic, quoted))
        position = end
    if position < len(text):
        found.append(_literal(_part(word, position, len(text)), 0, 0, quoted))
    return tuple(found)


# The graph, the flow and the wording of a command each ask about its words.
_remembered = lru_cache(maxsize=4096)(_split)


def _literal(source: Word, opener: int, closer: int, quoted: bool) -> Segment:
    inner = source.text[opener : len(source.text) - closer].replace("\r\n", "\n")
    return Segment("literal", source, inner, source.start + opener, quoted)


def _quoted(source: Word, opener: str) -> tuple[Segment, ...]:
    if opener[-1] == "'":
        whole = _literal(source, len(opener), 1, True)
        return (whole if opener == "'" else whole._replace(inner=ansi_decoded(whole.inner)),)
    inside = _split(_part(source, len(opener), len(source.text) - 1), _DOUBLE_QUOTED)
    if len(inside) > 1 or (inside and inside[0].kind != "literal"):
        return inside
    inner = inside[0].inner if inside else ""
    return (Segment("literal", source, inner, source.start + len(opener), True),)


def _expansion(source: Word, is_arithmetic: bool, quoted: bool) -> Segment:
    text = source.text
    kind: SegmentKind
    if text[0] == "`":
        kind, opener, closer = "command", 1, 1
    elif text[0] != "$":
        kind, opener, closer = "process_in" if text[0] == "<" else "process_out", 2, 1
    elif is_arithmetic:
        kind, opener, closer = "arithmetic", 3, 2
    elif text.startswith(IN_THIS_SHELL):
        opener = 3 if text[2] == "|" else 2
        inner, inner_start = text[opener:-1], source.start + opener
        return Segment("command", source, inner, inner_start, quoted, True, opener == 3)
    elif text.startswith("$("):
        kind, opener, closer = "command", 2, 1
    elif text[1] in "{[":
        kind, opener, closer = "parameter" if text[1] == "{" else "arithmetic", 2, 1
    else:
        return Segment("parameter", source, joined(text[1:]), source.start + 1, quoted)
    return Segment(kind, source, text[opener : len(text) - closer], source.start + opener, quoted)
