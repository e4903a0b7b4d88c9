"""The few headlines of a statement that are worth choosing between, the rules' best first."""

from dataclasses import replace
from itertools import islice

from bash2com.flow.functions.steps import sole_command
from bash2com.flow.project import Flow
from bash2com.phrasing.clause import Clause, Reading
from bash2com.phrasing.context import Context
from bash2com.phrasing.headlines import commands, gists, statements
from bash2com.phrasing.headlines.abridging import abridged
from bash2com.phrasing.reader import Reader, read_whole, read_with_clause
from bash2com.shell import tree, walk
from bash2com.shell.script import Statement
from bash2com.text.forks import MOST_WORDS, Grammar, Room, best, fork
from bash2com.text.wording import Quote

MOST_HEADLINES = 6
_LONG_LINE = 60
_FOR_ONLY_THE_OPENING = 3.2
_MARGIN = 1.8
_WORDS_OF_A_DEFINITION = 2
# A larger block is told by its first line. It does too much for ten words, and is slow to read.
_MOST_COMMANDS = 40
_LONGEST_CODE = 4000
_LONGEST_SEARCHED = 20_000  # For deletions.


def read_headlined(
    flow: Flow,
    statement: Statement,
    whole_line: bool = False,
    brief: bool = False,
    most_words: int = MOST_WORDS,
) -> Reading:
    reading, clause, reader = read_with_clause(flow, statement, whole_line, brief)
    assert statement.node is not None
    nodes = (statement.node, *statement.followers) if whole_line else (statement.node,)
    return _with_headlines(reading, reader, clause, nodes, statement.header, most_words)


def read_code_headlined(code: str) -> Reading | None:
    """Read a piece of code whole. None unless it is complete, valid Bash."""
    if (found := read_whole(code)) is None:
        return None
    reading, clause, reader, body = found
    only = sole_command(body)
    header = only if isinstance(only, tree.Function) else None
    return _with_headlines(reading, reader, clause, body, header, MOST_WORDS)


def _with_headlines(
    reading: Reading,
    reader: Reader,
    clause: Clause,
    nodes: tree.Body,
    header: tree.Command | tree.Branch | tree.Arm | None,
    most_words: int,
) -> Reading:
    """`clause` is the complete reading, which for a block is that of its first line."""
    size = nodes[-1].end - nodes[0].start
    if header is None and size > _LONGEST_CODE:
        return reading
    reader.brief, reader.headers_only, reader.alone = True, False, None
    grammar: Grammar
    if isinstance(header, tree.Function):
        grammar = _function(reader, header, clause)
        most_words += 0 if reader.for_comment else _WORDS_OF_A_DEFINITION
    elif isinstance(header, tree.Branch | tree.Arm):
        grammar = _branch(reader, header, clause)
    elif (header is None or _is_first(header, nodes[0])) and _is_small(reader, nodes):
        found = statements.body(reader, nodes)
        is_cut = header is not None and "\n" in reader.source[header.start : header.end]
        is_cut &= not any(commands.may_delete_unseen(reader, c) for c in reader.walked(nodes))
        opening = _opening(reader, header, clause, found) if header and is_cut else None
        # A comment stands right above that line.
        loss = _FOR_ONLY_THE_OPENING * (2 if reader.for_comment else 1)
        grammar = fork((found.words, 0), *([(opening, loss)] if opening else ()))
    elif header is None:
        return reading
    else:
        deletions = gists.deeds_of(reader, header).deletions if size <= _LONGEST_SEARCHED else ()
        grammar = gists.owning_up(abridged(clause.action(), exact=True), deletions)
    # Words that are longer than a long line of code are seldom easier to read.
    line = reader.source[nodes[0].start : nodes[0].start + min(size, _LONGEST_CODE)]
    shown = size if header is None else len(line.partition("\n")[0])
    is_long = shown > _LONG_LINE and most_words == MOST_WORDS
    is_long &= not isinstance(header, tree.Branch | tree.Arm)
    room = Room(most_words, shown) if is_long else Room(most_words)
    return replace(reading, headlines=best(grammar, MOST_HEADLINES, _MARGIN, room))


def _opening(context: Context, header: tree.Command, clause: Clause, found: gists.Gist) -> Grammar:
    """A block by its first line. An edit may be what deletes some data."""
    edits = any(each.rule.how == "edit" for each in gists.deeds_of(context, header).changes)
    words = (abridged(clause.action()), "; may edit files" if edits and not found.deletes else ())
    return gists.owning_up(words, found.deletes)


def _is_first(header: tree.Command, node: tree.AndOr) -> bool:
    """Whether it is the list's first block, under which the list has its headline."""
    blocks = (s for s in walk.stages((node,)) if walk.bodies(s))
    return next(blocks, None) is header


def _is_small(context: Context, nodes: tree.Body) -> bool:
    if not nodes or nodes[-1].end - nodes[0].start > _LONGEST_CODE:
        return False
    return next(islice(context.walked(nodes), _MOST_COMMANDS, None), None) is None


def _branch(context: Context, header: tree.Branch | tree.Arm, clause: Clause) -> Grammar:
    own = abridged(clause.action(), exact=True)
    if isinstance(header, tree.Branch) or not _is_small(context, header.body):
        return own
    done = statements.body(context, header.body)
    patterns = "|".join(word.text.strip("\"'") or '""' for word in header.patterns)
    opening = "otherwise, " if patterns == "*" else ("for ", Quote(patterns), ", ")
    is_whole = clause.compound
    return fork(((opening, done.words), 0), *([(own, 0.0)] if is_whole else []))


def _function(context: Context, node: tree.Function, clause: Clause) -> Grammar:
    """One of its steps would pass for its purpose, so only its account is abridged."""
    deletions = gists.Deeds(*context.view.effects_inside(node)).deletions if context.view else ()
    return gists.owning_up(abridged(clause.action(), exact=bool(deletions)), deletions)
