"""The few headlines of a statement that are worth choosing between, the rules' best first."""

from dataclasses import replace
from itertools import islice

from bash2com.flow.project import Flow
from bash2com.phrasing.clause import Clause, Reading
from bash2com.phrasing.context import Context
from bash2com.phrasing.headlines import gists, statements
from bash2com.phrasing.headlines.abridging import abridged
from bash2com.phrasing.reader import read_with_clause
from bash2com.shell import tree, walk
from bash2com.shell.script import Statement
from bash2com.text.forks import MOST_WORDS, Grammar, Path, Room, best, fork
from bash2com.text.wording import Quote

MOST_HEADLINES = 6
_LONG_LINE = 60
_MARGIN = 1.8
_WORDS_OF_A_DEFINITION = 2
# A larger block is told by its first line. It does too much for ten words, and is slow to read.
_MOST_COMMANDS = 40
_LONGEST_CODE = 4000


def read_headlined(
    flow: Flow,
    statement: Statement,
    whole_line: bool = False,
    brief: bool = False,
    most_words: int = MOST_WORDS,
) -> Reading:
    reading, clause, reader = read_with_clause(flow, statement, whole_line, brief)
    reader.brief, reader.headers_only, reader.alone = True, False, None
    return replace(reading, headlines=_headlines(reader, statement, clause, whole_line, most_words))


def _headlines(
    context: Context, statement: Statement, clause: Clause, whole_line: bool, most_words: int
) -> list[Path]:
    """`clause` is the complete reading, which for a block is that of its first line."""
    node, header = statement.node, statement.header
    assert node is not None
    nodes = (node, *statement.followers) if whole_line else (node,)
    grammar: Grammar
    if isinstance(header, tree.Function):
        grammar = _function(context, header, clause)
        most_words += 0 if whole_line else _WORDS_OF_A_DEFINITION
    elif isinstance(header, tree.Branch | tree.Arm):
        grammar = _branch(context, header, clause)
    elif header is not None and not _is_first(header, node):
        grammar = abridged(clause.action(), exact=True)
    elif _is_small(context, nodes):
        found = statements.body(context, nodes)
        is_cut = header is not None and "\n" in context.source[header.start : header.end]
        opening = gists.owning_up(abridged(clause.action()), found.deletes) if is_cut else None
        grammar = fork((found.words, 0), *([(opening, 3.2)] if opening else ()))
    else:
        grammar = abridged(clause.action(), exact=True)
    # Words that are longer than a long line of code are seldom easier to read.
    size = node.end - node.start
    is_long = header is None and size > _LONG_LINE and most_words == MOST_WORDS
    room = Room(most_words, size) if is_long else Room(most_words)
    return best(grammar, MOST_HEADLINES, _MARGIN, room)


def _is_first(header: tree.Command, node: tree.AndOr) -> bool:
    """Whether it is the list's first block, under which the list has its headline."""
    blocks = (s for s in walk.stages((node,)) if walk.bodies(s))
    return next(blocks, None) is header


def _is_small(context: Context, nodes: tree.Body) -> bool:
    if not nodes or nodes[-1].end - nodes[0].start > _LONGEST_CODE:
        return False
    return next(islice(context.commands(nodes), _MOST_COMMANDS, None), None) is None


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
