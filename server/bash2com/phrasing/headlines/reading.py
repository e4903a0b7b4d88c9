"""The few headlines of a statement that are worth choosing between, the rules' best first."""

from itertools import islice

from bash2com.phrasing.clause import Clause
from bash2com.phrasing.context import Context
from bash2com.phrasing.headlines import gists, sequences, statements
from bash2com.phrasing.headlines.abridging import abridged
from bash2com.shell import tree, walk
from bash2com.shell.script import Statement
from bash2com.text.forks import Grammar, Path, Way, best, fork
from bash2com.text.wording import Quote

MOST_HEADLINES = 6
_MARGIN = 2.2
# A larger block is told by its first line. It does too much for ten words, and is slow to read.
_MOST_COMMANDS = 40
_LONGEST_CODE = 4000


def headlines(
    context: Context, statement: Statement, clause: Clause, whole_line: bool, most_words: int
) -> list[Path]:
    """`clause` is the complete reading, which for a block is that of its first line."""
    node, header = statement.node, statement.header
    assert node is not None
    nodes = (node, *statement.followers) if whole_line else (node,)
    grammar: Grammar
    if isinstance(header, tree.Function):
        grammar = _function(context, header, clause, whole_line)
    elif isinstance(header, tree.Branch | tree.Arm):
        grammar = _branch(context, header, clause)
    elif header is not None and not _is_first(header, node):
        grammar = abridged(clause.action(), exact=True)
    elif _is_small(context, nodes):
        grammar = statements.body(context, nodes).words
    else:
        grammar = abridged(clause.action(), exact=True)
    return best(grammar, MOST_HEADLINES, _MARGIN, most_words)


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


def _function(context: Context, node: tree.Function, clause: Clause, as_comment: bool) -> Grammar:
    ways: list[Way] = [(abridged(clause.action()), 0 if clause.known else 2.5)]
    inner = node.body.body if isinstance(node.body, tree.Group) else ()
    deletions = gists.Deeds(*context.view.effects_inside(node)).deletions if context.view else []
    if _is_small(context, inner) and not node.body.redirects and clause.known is not None:
        found = statements.body(context, inner)
        if found.role in ("work", "note", "check") and found.rank:
            name = Quote(node.name.text)
            opening = () if as_comment else ("define ", name, " to ")
            hedge = "may " if as_comment else ("define ", name, ", which may ")
            is_hedged = found.core is not None and found.role == "work"
            ways.append(((hedge, found.core or ()) if is_hedged else (opening, found.words), 1.0))
    return gists.owning_up(fork(*ways), deletions)
