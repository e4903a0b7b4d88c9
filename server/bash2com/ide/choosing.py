"""Comments a whole file as a maintainer would: its functions, its hard lines, and nothing plain.

What is chosen depends on the code alone, and comments can only take from it. So a second run adds
nothing. Only the statements that their trees put forward are read.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from bash2com.hosts.shells import Passage
from bash2com.ide import headers, passages
from bash2com.ide.comments import Edit, Site, comment_text
from bash2com.ide.flows import flow_of
from bash2com.ide.sites import site_of
from bash2com.phrasing.clause import Reading
from bash2com.phrasing.reader import read_statement
from bash2com.semantics.difficulties import (
    HARD,
    Difficulty,
    difficulties,
    idiom_of,
    is_known,
    may_be_hard,
)
from bash2com.shell import tree
from bash2com.shell.script import Statement
from bash2com.shell.walk import Source
from bash2com.text.features import word_count
from bash2com.text.wording import Wording, path
from bash2com_model.errors import Cancelled

if TYPE_CHECKING:
    from bash2com.ide.explainer import Explainer
    from bash2com.neural.network import CancelCheck

_LONGEST_CODE = 240
_MOST_COMMANDS = 30  # A longer function does too much for a sentence, and is slow to sum up.
_MOST_WORDS = 22
_MOST_QUOTES = 5
_LONGEST_QUOTE = 40
# In statements: a comment also serves those right below it, and a trick is told once in a while.
_GAP = 3
_MEMORY = 150
# A quote with any of these is code that the reader must still work out.
_OPAQUE = re.compile(
    r"…|⏎| -\w|\$\(|\$\{[#!]|\$\{\w+[^\w}]|\\[(\w]..|\.[*+]|\[[\^\[]|\]\S| \| |%\w.*%\w"
)


class Candidate(NamedTuple):
    passage: Passage
    place: int  # Among the file's statements.
    site: Site | None
    statement: Statement  # To be read: for a block that is an idiom, all of it.
    difficulties: list[Difficulty]


def candidates(statements: Iterable[Passage], cancelled: "CancelCheck" = None) -> list[Candidate]:
    found: list[Candidate] = []
    for index, passage in enumerate(statements):
        if cancelled and cancelled():
            raise Cancelled
        statement, last = passage.statement, found[-1] if found else None
        is_told = (
            last and last.passage.shell is passage.shell and statement.start < last.statement.end
        )
        if statement.node is None or is_told:
            continue
        if isinstance(statement.header, tree.Function) or passages.is_scheduled(passage):
            found.append(Candidate(passage, index, site_of(passage), statement, []))
        elif len(statement.code) <= _LONGEST_CODE and may_be_hard(statement.code):
            statement, hard = _assessed(statement, passage.shell.script.function_names)
            if _weight(hard) >= HARD:
                found.append(Candidate(passage, index, site_of(passage), statement, hard))
    return found


def _assessed(
    statement: Statement, functions: Collection[str]
) -> tuple[Statement, list[Difficulty]]:
    node, source = statement.node, Source(statement.source)
    assert node is not None
    start = statement.start - statement.offset
    is_block = isinstance(statement.header, tree.If | tree.While | tree.For | tree.Case)
    if is_block and (hard := list(idiom_of(source, (node,), functions.__contains__))):
        statement = replace(statement, header=None, end=statement.offset + node.end)
    else:
        hard = difficulties(source, statement.own_lists, functions.__contains__)
    # The reading of a call is long, and the function has a comment of its own.
    line_end = source.text.find("\n", statement.end - statement.offset) if hard else start
    words = re.findall(r"[\w:.-]+", source.text[start : line_end if line_end >= 0 else None])
    return statement, [] if any(word in functions for word in words) else hard


def comments(
    explainer: "Explainer", found: Sequence[Candidate], width: int, cancelled: "CancelCheck" = None
) -> Iterator[Edit | None]:
    """One answer for each candidate."""
    latest = -_GAP
    told: dict[str, int] = {}
    for passage, index, site, statement, hard in found:
        if cancelled and cancelled():
            raise Cancelled
        reading: Reading | None = None
        lines: list[str] = []
        new = [each for each in hard if index - told.get(each.kind, -_MEMORY) >= _MEMORY]
        if site and isinstance(statement.header, tree.Function):
            reading, lines = _header(passage, statement.header)
        elif site and not hard:
            reading = _read(passage, statement)
            reading = None if any("…" in text for text in _quotes(reading.wording)) else reading
        elif index - latest >= _GAP and _weight(new) >= HARD:
            # One that has a comment is read too, as it would take its turn if it had none.
            reading = _read(passage, statement)
            if _is_brief(reading) and _weight(_explained(reading, new)) >= HARD:
                latest = index
                told.update((each.kind, index) for each in hard)
            else:
                reading = None
        if site and reading:
            summary = explainer.explain_readings([("", reading)], cancelled)[0].summary
            lines.insert(0, passages.headline(summary, passage).plain())
        if site and lines:
            site = replace(site, sections=None)
            text = "".join(comment_text(site, line, width) for line in lines)
            yield Edit(site.offset, site.offset, text)
        else:
            yield None


def _header(passage: Passage, function: tree.Function) -> tuple[Reading | None, list[str]]:
    """Its summary, if that is brief and certain, and the lines that tell its interface."""
    script, statement = passage.shell.script, passage.statement
    body = statement.source[function.body.start : function.body.end]
    commands = list(islice(Source(statement.source).family(function.body), _MOST_COMMANDS + 1))
    simple = [each for each in commands if isinstance(each, tree.Simple)]
    if len(simple) < 2 and not (may_be_hard(body) and "\n" in body):
        return None, []  # Its name and its one command say all that there is.
    # "Call this, then run that" tells a reader of the body nothing.
    can_be_told = all(is_known(each, script.function_names.__contains__) for each in simple)
    reading = _read(passage, statement) if can_be_told and len(commands) <= _MOST_COMMANDS else None
    if reading and not (headers.has_telling_summary(script, statement) and _is_brief(reading)):
        reading = None
    lines = headers.brief_interface(script, statement, is_alone=reading is None)
    return reading, [passage.shell.restored(line) for line in lines]


def _read(passage: Passage, statement: Statement) -> Reading:
    return read_statement(flow_of(passage.shell.script), statement, whole_line=True, brief=True)


def _weight(hard: Iterable[Difficulty]) -> int:
    return sum(each.weight for each in hard)


def _quotes(wording: Wording) -> list[str]:
    return [leaf.text for leaf in path(wording) if not isinstance(leaf, str)]


def _is_brief(reading: Reading) -> bool:
    """Whether it is whole, short, and free of code that the reader must still work out."""
    quoted = _quotes(reading.wording)
    return (
        reading.known
        and len(quoted) <= _MOST_QUOTES
        and word_count(reading.wording) <= _MOST_WORDS
        and not any(len(text) > _LONGEST_QUOTE or _OPAQUE.search(text) for text in quoted)
    )


def _explained(reading: Reading, hard: Iterable[Difficulty]) -> Iterator[Difficulty]:
    quoted = _quotes(reading.wording)
    return (d for d in hard if not (d.cryptic and any(d.cryptic in text for text in quoted)))
