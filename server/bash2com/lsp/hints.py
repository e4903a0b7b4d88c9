"""Inlay hints: each line's summary, shown at its end."""

from typing import TYPE_CHECKING

from lsprotocol import types

from bash2com.hosts.shells import Passage
from bash2com.ide import passages
from bash2com.lsp.documents import Snapshot
from bash2com.lsp.engine import IsCancelled

if TYPE_CHECKING:
    from bash2com.ide.explainer import Explainer

# Some editors ask for the whole document after every edit.
MOST_HINTS = 400


def inlay_hints(
    snapshot: Snapshot,
    span: types.Range,
    focus: int,
    explainer: "Explainer",
    cancelled: IsCancelled,
) -> list[types.InlayHint]:
    """Hints for the lines of `span`; where there are too many, for those nearest to `focus`."""
    positions = snapshot.positions
    start, _ = positions.line_span(span.start.line)
    _, end = positions.line_span(span.end.line)
    first_on_line: dict[int, Passage] = {}
    for statement in snapshot.file.passages_between(start, end):
        if start <= statement.start <= end:
            first_on_line.setdefault(statement.line, statement)
    nearest = sorted(first_on_line, key=lambda line: abs(line - 1 - focus))[:MOST_HINTS]
    statements = [first_on_line[line] for line in sorted(nearest)]

    summaries = passages.hints(explainer, statements, cancelled)
    hints = []
    for statement, summary in zip(statements, summaries, strict=True):
        if summary:
            _, line_end = positions.line_span(positions.position(statement.start).line)
            # Without the dash, a hint reads as more arguments of the command.
            label = f"— {summary.plain()}"
            hints.append(types.InlayHint(positions.position(line_end), label, padding_left=True))
    return hints
