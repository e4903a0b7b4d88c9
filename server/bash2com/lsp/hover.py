"""Laying out an explanation as a hover."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from bash2com.phrasing.explanation import Explanation, Part
from bash2com.text.prose import Code, Text

_MOST_PARTS = 10
_LONGEST_PART = 48
_DEEPEST_INDENT = 3
# Clients that show a hover's first line in Emacs's echo area. No capability tells of that.
_SHOW_ONE_LINE = ("Eglot",)

_Row: TypeAlias = tuple[int, Part]  # With its depth.


def hover_text(
    explanation: Explanation, cursor: int, *, markdown: bool, parts: bool, client: str = ""
) -> str:
    """Summary, detail, risks, then the parts. `cursor` counts from the statement's start."""
    render = Text.markdown if markdown else Text.plain
    label = "**Risk:**" if markdown else "Risk:"
    blocks = [render(explanation.summary)]
    blocks += [f"{label} {render(risk)}" for risk in explanation.risks]
    if explanation.risks and client in _SHOW_ONE_LINE:
        # The worst risk leads, since the end of a long line may be cut off too.
        blocks[:2] = [f"{blocks[1]} — {blocks[0]}"]
    if explanation.detail:
        blocks.insert(1, render(explanation.detail))
    if parts and explanation.example:
        blocks.append(f"Example: {render(explanation.example.told())}")
    if parts and (listed := explanation.listed_parts()):
        blocks.append("\n".join(_lines(listed, cursor, markdown)))
    return "\n\n".join(blocks)


def _lines(parts: Sequence[Part], cursor: int, markdown: bool) -> list[str]:
    """Within a part that has pieces, they take the place of the other parts."""
    under = _under(parts, cursor)
    if under is None or not under.pieces:
        return _window(list(_nested(parts)), cursor, markdown)
    heading, *rows = under.outline()
    if len(rows) > _MOST_PARTS:
        rows = list(_towards(under, cursor, 1))
    on_a_piece = _under([piece for _, piece in rows], cursor) is not None
    return [_line(heading, not on_a_piece, markdown), *_window(rows, cursor, markdown)]


def _under(parts: Sequence[Part], cursor: int) -> Part | None:
    holders = [part for part in parts if part.start <= cursor < part.end]
    return min(holders, key=lambda part: (part.end - part.start, not part.pieces), default=None)


def _nested(parts: Sequence[Part]) -> Iterator[_Row]:
    enclosing: list[Part] = []
    for part in parts:
        while enclosing and not _holds(enclosing[-1], part):
            enclosing.pop()
        yield len(enclosing), part
        enclosing.append(part)


def _towards(part: Part, cursor: int, depth: int) -> Iterator[_Row]:
    """Its pieces, of which only the one at the cursor is opened."""
    for piece in part.pieces:
        if piece.start <= cursor < piece.end:
            yield depth, piece
            yield from _towards(piece, cursor, depth + 1)
        elif piece.pieces:
            yield depth, replace(piece, meaning=Text((*piece.told().pieces, " …")))
        else:
            yield depth, piece


def _window(rows: Sequence[_Row], cursor: int, markdown: bool) -> list[str]:
    parts = [part for _, part in rows]
    marked = _under(parts, cursor)
    before = sum(part.start < cursor for part in parts)
    centre = next((index for index, part in enumerate(parts) if part is marked), before)
    first = max(0, min(centre - _MOST_PARTS // 2, len(rows) - _MOST_PARTS))
    shown = rows[first : first + _MOST_PARTS]
    margin = rows[0][0]
    lines = [f"{'  ' * margin}- … {first} more"] if first else []
    # Markdown nests a list only one level at a time.
    depth = margin - (not first)
    for wanted, part in shown:
        depth = min(wanted, depth + 1)
        lines.append(_line((depth, part), part is marked, markdown))
    if after := len(rows) - first - len(shown):
        lines.append(f"{'  ' * margin}- … {after} more")
    return lines


def _line(row: _Row, marked: bool, markdown: bool) -> str:
    depth, part = row
    text = _described(part).markdown() if markdown else _described(part).plain()
    if marked:
        text = f"**{text}** ◀" if markdown else f"{text} ◀"
    return f"{'  ' * min(depth, _DEEPEST_INDENT)}- {text}"


def _holds(outer: Part, inner: Part) -> bool:
    inside = outer.start <= inner.start and inner.end <= outer.end
    return inside and (outer.start, outer.end) != (inner.start, inner.end)


def _described(part: Part) -> Text:
    label = part.label
    text = label if len(label) <= _LONGEST_PART else label[: _LONGEST_PART - 1] + "…"
    return Text((Code(text), " — ", *part.told().pieces))
