"""Laying out an explanation as a hover."""

from collections.abc import Sequence

from bash2com.phrasing.explanation import Explanation, Part
from bash2com.text.prose import Code, Text

_MOST_PARTS = 10
_LONGEST_PART = 48
_DEEPEST_INDENT = 2


def hover_text(explanation: Explanation, cursor: int, *, markdown: bool, parts: bool) -> str:
    """The summary, any risk, then the parts. `cursor` counts from the statement's start."""
    render = Text.markdown if markdown else Text.plain
    label = "**Risk:**" if markdown else "Risk:"
    blocks = [render(explanation.summary)]
    blocks += [f"{label} {render(risk)}" for risk in explanation.risks]
    if parts and (listed := explanation.listed_parts()):
        blocks.append("\n".join(_part_lines(listed, cursor, markdown)))
    return "\n\n".join(blocks)


def _part_lines(parts: Sequence[Part], cursor: int, markdown: bool) -> list[str]:
    under_cursor = [i for i, part in enumerate(parts) if part.start <= cursor < part.end]
    marked = min(under_cursor, key=lambda i: parts[i].end - parts[i].start, default=None)
    centre = sum(part.start < cursor for part in parts) if marked is None else marked
    first = max(0, min(centre - _MOST_PARTS // 2, len(parts) - _MOST_PARTS))
    shown = parts[first : first + _MOST_PARTS]

    lines = [f"- … {first} more"] if first else []
    enclosing: list[Part] = []
    for index, part in enumerate(shown, first):
        while enclosing and not _holds(enclosing[-1], part):
            enclosing.pop()
        text = _described(part).markdown() if markdown else _described(part).plain()
        if index == marked:
            text = f"**{text}** ◀" if markdown else f"{text} ◀"
        lines.append(f"{'  ' * min(len(enclosing), _DEEPEST_INDENT)}- {text}")
        enclosing.append(part)
    if after := len(parts) - first - len(shown):
        lines.append(f"- … {after} more")
    return lines


def _holds(outer: Part, inner: Part) -> bool:
    inside = outer.start <= inner.start and inner.end <= outer.end
    return inside and (outer.start, outer.end) != (inner.start, inner.end)


def _described(part: Part) -> Text:
    text = part.text if len(part.text) <= _LONGEST_PART else part.text[: _LONGEST_PART - 1] + "…"
    return Text((Code(text), " — ", *(part.meaning.pieces if part.meaning else ["not known"])))
