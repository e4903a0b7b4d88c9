"""Splits words into the runs that the shell treats differently."""

import re

from bash2com.errors import LimitError
from bash2com.shell.escapes import ansi_decoded
from bash2com.shell.lexer import CONTINUATION, IN_THIS_SHELL, SPLICE, Fault, Lexer, TooDeep, joined
from bash2com.shell.scanner import new_lexer
from bash2com.shell.tree import Assignment, Segment, SegmentKind, Word

_NAME = rf"[A-Za-z_](?:{SPLICE}[A-Za-z0-9_])*+"
_EXPANSION = (
    rf"(?P<continuation>{CONTINUATION})|(?P<variable>\${SPLICE}(?:{_NAME}|[0-9@*#?$!-]))"
    r"|(?P<nested>\$[({\[]|`)"
)
_UNQUOTED = re.compile(
    rf"""{_EXPANSION}|(?P<escape>\\[\s\S])|(?P<quote>\$?['"])|(?P<process>[<>]\()"""
)
_DOUBLE_QUOTED = re.compile(rf"""{_EXPANSION}|(?P<escape>\\[$`"\\])""")
_HEREDOC = re.compile(rf"{_EXPANSION}|(?P<escape>\\[$`\\])")
_PLAIN = re.compile(r"""[^$`'"\\<>\r]+""")
# What stands between `${` and `}`.
PARAMETER = re.compile(
    r"(?P<prefix>[!#](?=[\w@*]))?(?P<name>\w+|[@*#?$!-])(?:\[(?P<index>(?:[^\[\]]|\[[^\[\]]*\])*)\])?"
    r"(?P<operator>:?[-=?+]|##?|%%?|/[/#%]?|\^\^?|,,?|@|:|)(?P<rest>.*)",
    re.DOTALL,
)
_ASSIGNED_NAME = re.compile(rf"{_NAME}{SPLICE}(?=\[|\+?=)")


def segments(word: Word) -> tuple[Segment, ...]:
    """The runs of a word, in order. A quote or expansion that is not closed stays literal.

    The source of a run between double quotes leaves the quotes out, unless it is all they hold.
    """
    if _PLAIN.fullmatch(word.text):
        return (Segment("literal", word, word.text, word.start, False),)
    return tuple(_split(word, _UNQUOTED))


def heredoc_segments(body: Word) -> tuple[Segment, ...]:
    """The runs of the body of a heredoc whose delimiter is not quoted."""
    return tuple(_split(body, _HEREDOC))


def assignment(word: Word) -> Assignment | None:
    """The assignment that a word spells, if it does."""
    text = word.text
    name = _ASSIGNED_NAME.match(text)
    if not name:
        return None
    lexer = new_lexer(text, len(text))
    name_end, elements = name.end(), None
    try:
        if lexer.at("[", name_end):
            name_end = lexer.bracket_end(name_end + 1, "]", 0)
        if not lexer.at(("=", "+="), name_end):
            return None
        value = text.index("=", name_end) + 1
        if lexer.at("(", opener := lexer.skip_blanks(value)):
            spans, end = lexer.array(opener, 0)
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


def _split(word: Word, special: re.Pattern[str]) -> list[Segment]:
    text, quoted = word.text, special is not _UNQUOTED
    lexer = new_lexer(text, len(text))
    found: list[Segment] = []
    position = 0
    while match := special.search(text, position):
        start, end = match.span()
        if match.lastgroup in ("nested", "quote", "process"):
            try:
                end = lexer.nested_end(start, 0)
            except TooDeep as fault:
                raise LimitError(fault.problem) from None
            except Fault:
                break
        if start > position:
            found.append(_literal(_part(word, position, start), 0, 0, quoted))
        source = _part(word, start, end)
        if match.lastgroup == "escape":
            found.append(_literal(source, 1, 0, True))
        elif match.lastgroup == "quote":
            found += _quoted(source, match[0])
        elif match.lastgroup != "continuation":
            found.append(_expansion(source, lexer, start, quoted))
        position = end
    if position < len(text):
        found.append(_literal(_part(word, position, len(text)), 0, 0, quoted))
    return found


def _literal(source: Word, opener: int, closer: int, quoted: bool) -> Segment:
    inner = source.text[opener : len(source.text) - closer].replace("\r\n", "\n")
    return Segment("literal", source, inner, source.start + opener, quoted)


def _quoted(source: Word, opener: str) -> list[Segment]:
    whole = _literal(source, len(opener), 1, True)
    if opener == "'":
        return [whole]
    if opener == "$'":
        decoded = ansi_decoded(whole.inner)
        return [Segment("literal", source, decoded, whole.inner_start, True)]
    inside = _split(_part(source, len(opener), len(source.text) - 1), _DOUBLE_QUOTED)
    if len(inside) > 1 or (inside and inside[0].kind != "literal"):
        return inside
    return [Segment("literal", source, inside[0].inner if inside else "", whole.inner_start, True)]


def _expansion(source: Word, lexer: Lexer, start: int, quoted: bool) -> Segment:
    text = source.text
    kind: SegmentKind
    if text[0] == "`":
        kind, opener, closer = "command", 1, 1
    elif text[0] != "$":
        kind, opener, closer = "process_in" if text[0] == "<" else "process_out", 2, 1
    elif text.startswith("$((") and lexer.arithmetic_end(start + 1, 0):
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
