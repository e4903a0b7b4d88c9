"""The request that a comment makes, and where its command goes."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from bash2com.shell.script import Script
from bash2com.shell.trivia import Span, is_directive, line_begun_by, line_ending, prose
from bash2com.suggesting.words import word_list

# A line this long with no full stop was probably wrapped.
_WRAPPED = 64
_CONTINUES = re.compile(r"(\w+er|\w+ed|\w+ing|except|unless|older|between|after|before)\b")
_MOST_LINES = 8


@dataclass(frozen=True, slots=True)
class RequestSite:
    text: str
    offset: int  # The start of the line below the comment, or the end of the script.
    before: str
    after: str
    has_code_below: bool

    def insertion(self, code: str) -> str:
        return f"{self.before}{code}{self.after}"


def request_site(script: Script, line: int) -> RequestSite | None:
    """None unless the line, counted from 0, is a comment below which a command can stand."""
    lines = {line: _comment_on(script, line)}
    if not lines[line]:
        return None
    for step in (-1, 1):
        at = line
        while len(lines) < _MOST_LINES and (other := _comment_on(script, at + step)):
            if not _is_one_sentence(*(lines[at], other)[::step]):
                break
            at += step
            lines[at] = other
    text, last = script.text, max(lines)
    start, offset = script.line_start(last), script.line_start(last + 1)
    ending = line_ending(text, start)
    indentation = text[start : text.index("#", start)].lstrip("\ufeff")
    ends_line = text.endswith("\n", start, offset)
    below = text[offset : script.line_start(last + 2)].strip()
    site = RequestSite(
        " ".join(lines[number] for number in sorted(lines)),
        offset,
        indentation if ends_line else ending + indentation,
        ending if ends_line else "",
        has_code_below=bool(below) and not re.match(r"#|(fi|done|esac|else)\b|\}|;;", below),
    )
    return site if _takes_a_statement(script, site) else None


def _comment_on(script: Script, line: int) -> str:
    """What a line says, if it is all comment and not meant for a tool."""
    start, end = script.line_start(line), script.line_start(line + 1)
    found = re.compile(r"[\ufeff \t]*#").match(script.text, start, end) if line >= 0 else None
    if not found or found.end() > script.certain_end:
        return ""
    outline, offset = script.outline_at(found.end() - 1)
    at = found.end() - 1 - offset
    spans: list[Span] = outline.comments[: bisect_right(outline.comments, (at + 1,))][-1:]
    if not spans or spans[0][0] != at or line_begun_by(outline.source, at) is None:
        return ""
    comment = outline.source[slice(*spans[0])]
    return "" if is_directive(comment) or not prose(comment) else comment.strip("#\r").strip()


def _is_one_sentence(upper: str, lower: str) -> bool:
    """Half of a wrapped request must not be taken for the whole."""
    function = word_list("function")
    last, first = upper.split()[-1], lower.split()[0]
    if re.search(r"[^./]\.$|[!?]$", last):
        return False
    dangles = last in function or last.endswith(",") or len(upper) >= _WRAPPED
    depends = first in function - {"how", "what", "i", "please"} or bool(
        _CONTINUES.fullmatch(first)
    )
    return dangles or depends or not first[0].isalpha()


def _takes_a_statement(script: Script, site: RequestSite) -> bool:
    """Inside a pipeline, an array or a `case` header, a new line would change its neighbours."""
    trial = script.edited(site.offset, site.offset, site.insertion(":"))
    at = site.offset + len(site.before)
    statement = trial.statement_at(at)
    if not statement or statement.problem or (statement.start, statement.code) != (at, ":"):
        return False
    return _next_statement(script, site.offset) == _next_statement(trial, at + len(":\n"))


def _next_statement(script: Script, offset: int) -> tuple[str, str | None] | None:
    following = (
        s for s in script.statements_between(offset, len(script.text)) if s.start >= offset
    )
    return next(((statement.code, statement.problem) for statement in following), None)
