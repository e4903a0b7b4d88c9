"""Comments a whole file as a maintainer would: functions, blocks and hard lines, and nothing plain.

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
from bash2com.phrasing.headlines.reading import read_headlined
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
from bash2com.shell.walk import Source, bodies
from bash2com.text.features import Feature, has, opens_with, word_count
from bash2com.text.forks import Path, only
from bash2com.text.prose import Text
from bash2com.text.wording import Wording, path, sentence
from bash2com_model.errors import Cancelled

if TYPE_CHECKING:
    from bash2com.ide.explainer import Explainer
    from bash2com.neural.network import CancelCheck

_LONGEST_CODE = 240
_MOST_COMMANDS = 30  # A longer function does too much for a sentence, and is slow to sum up.
_MOST_WORDS = 22
_MOST_WORDS_OF_A_HEADLINE = 14
_FOR_A_HEADLINE = 0.25  # Its loss beside the complete sentence.
_MOST_WORDINGS = 5
_LINES_OF_A_PARAGRAPH = range(4, 21)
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
        hard: list[Difficulty] = []
        if isinstance(statement.header, tree.Function) or passages.is_scheduled(passage):
            found.append(Candidate(passage, index, site_of(passage), statement, []))
            continue
        if len(statement.code) <= _LONGEST_CODE and may_be_hard(statement.code):
            statement, hard = _assessed(statement, passage.shell.script.function_names)
        if _weight(hard) >= HARD or _is_a_paragraph(statement):
            found.append(Candidate(passage, index, site_of(passage), statement, hard))
    return found


def _is_a_paragraph(statement: Statement) -> bool:
    """Whether it opens a short `while` loop. Other blocks' headlines are seldom worth keeping."""
    header = statement.header
    if not isinstance(header, tree.While):
        return False
    return statement.source.count("\n", header.start, header.end) + 1 in _LINES_OF_A_PARAGRAPH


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
    for number, candidate in enumerate(found, 1):
        passage, index, site, statement, hard = candidate
        if cancelled and cancelled():
            raise Cancelled
        if not site and not _bears_on(candidate, found[number : number + _MEMORY]):
            yield None
            continue
        lines: list[str] = []
        said: Text | None = None
        if isinstance(statement.header, tree.Function):
            # One that has a comment is read too, as its summary would serve its first lines.
            said, lines = _header(passage, statement.header)
            latest = index if said else latest
        elif passages.is_scheduled(passage):
            said = _whole(_read(passage, statement).wording) if site else None
        elif index - latest >= _GAP:
            # One that has a comment is read too, as it would take its turn if it had none.
            new = [each for each in hard if index - told.get(each.kind, -_MEMORY) >= _MEMORY]
            is_new = _weight(new) >= HARD or _weight(hard) < HARD
            if is_new and (
                said := _chosen(explainer, candidate._replace(difficulties=new), cancelled)
            ):
                latest = index
                told.update((each.kind, index) for each in hard)
        if said:
            lines.insert(0, passages.headline(said, passage).plain())
        if site and lines:
            site = replace(site, sections=None)
            text = "".join(comment_text(site, line, width) for line in lines)
            yield Edit(site.offset, site.offset, text)
        else:
            yield None


def _bears_on(candidate: Candidate, later: Iterable[Candidate]) -> bool:
    """Whether its comment could take the turn of a later one."""
    kinds = {each.kind for each in candidate.difficulties}
    return any(
        each.place - candidate.place < _GAP or any(d.kind in kinds for d in each.difficulties)
        for each in later
        if not isinstance(each.statement.header, tree.Function)
    )


def _chosen(explainer: "Explainer", candidate: Candidate, cancelled: "CancelCheck") -> Text | None:
    """Without a network, it is the complete sentence or nothing."""
    if not (found := wordings(candidate)):
        return None
    chosen = explainer.comment(found, code_of(candidate.statement), not found[0].loss, cancelled)
    return chosen and sentence(chosen.leaves)


def code_of(statement: Statement) -> str:
    """With its body, for a block or a function."""
    end = max(getattr(statement.header, "end", 0), statement.end - statement.offset)
    return statement.source[statement.start - statement.offset : end]


def wordings(candidate: Candidate) -> list[Path]:
    """The comments that a statement could get: whole, short, and free of code to work out."""
    passage, _, _, statement, hard = candidate
    flow = flow_of(passage.shell.script)
    reading = read_headlined(flow, statement, True, True, _MOST_WORDS_OF_A_HEADLINE)
    is_hard = _weight(hard) >= HARD
    found = [only(reading.wording)] if is_hard and reading.known else []
    shorter = reading.headlines if reading.known or not is_hard else ()
    found += (each._replace(loss=each.loss + _FOR_A_HEADLINE) for each in shorter)
    fitting = (
        each
        for each in found
        if _is_brief(each.leaves) and not has(each.leaves, Feature.MORE)
        if statement.header is None or not opens_with(each.leaves, Feature.OPENS)
        if not is_hard or _weight(_explained(each.leaves, hard)) >= HARD
    )
    distinct: dict[Text, Path] = {}
    for each in fitting:
        distinct.setdefault(sentence(each.leaves), each)
    return list(distinct.values())[:_MOST_WORDINGS]


def _header(passage: Passage, function: tree.Function) -> tuple[Text | None, list[str]]:
    """Its summary, if that is brief and certain, and the lines that tell its interface."""
    script, statement = passage.shell.script, passage.statement
    source, is_function = Source(statement.source), script.function_names.__contains__
    commands = list(islice(source.family(function.body), _MOST_COMMANDS + 1))
    simple = [each for each in commands if isinstance(each, tree.Simple)]
    # "Call this, then run that" tells a reader of the body nothing.
    if len(commands) > _MOST_COMMANDS or not all(is_known(each, is_function) for each in simple):
        return None, []
    hard = [d for body in bodies(function.body) for d in difficulties(source, body, is_function)]
    is_hard = _weight(hard) >= HARD
    if len(simple) < 2 and not is_hard:
        return None, []  # Its name and its one command say all that there is.
    if not headers.has_telling_summary(script, statement, is_hard):
        return None, []
    reading = _read(passage, statement)
    is_explained = not is_hard or _weight(_explained(reading.wording, hard)) >= HARD
    if not (reading.known and is_explained and _is_brief(reading.wording)):
        return None, []
    lines = headers.brief_interface(script, statement)
    return sentence(reading.wording), [passage.shell.restored(line) for line in lines]


def _read(passage: Passage, statement: Statement) -> Reading:
    return read_statement(flow_of(passage.shell.script), statement, whole_line=True, brief=True)


def _weight(hard: Iterable[Difficulty]) -> int:
    return sum(each.weight for each in hard)


def _quotes(wording: Wording) -> list[str]:
    return [leaf.text for leaf in path(wording) if not isinstance(leaf, str)]


def _whole(wording: Wording) -> Text | None:
    return None if any("…" in text for text in _quotes(wording)) else sentence(wording)


def _is_brief(wording: Wording) -> bool:
    quoted = _quotes(wording)
    return (
        len(quoted) <= _MOST_QUOTES
        and word_count(wording) <= _MOST_WORDS
        and not any(len(text) > _LONGEST_QUOTE or _OPAQUE.search(text) for text in quoted)
    )


def _explained(wording: Wording, hard: Iterable[Difficulty]) -> Iterator[Difficulty]:
    quoted = _quotes(wording)
    return (d for d in hard if not (d.cryptic and any(d.cryptic in text for text in quoted)))
