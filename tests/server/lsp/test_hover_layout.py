from dataclasses import replace

import pytest

from bash2com.lsp.hover import hover_text
from bash2com.phrasing.explanation import Explanation, Part
from bash2com.text.prose import Code, Text


def part(text, start, meaning=None):
    role = "option" if text.startswith("-") else "operand"
    return Part(text, start, start + len(text), role, meaning and Text((meaning,)))


def explanation(*parts):
    summary = Text(("Delete ", Code("$d/*"), " <now>"))
    return Explanation("", summary, "composed", parts, (Text(("Gone for good",)),), True)


REMOVE = explanation(
    part("rm", 0, "delete"),
    part("-Q", 3),
    part("$d/*", 6, "what"),
    part("$d", 6, "a variable"),
    part("plain", 11),
)
HEAD = "Delete `$d/*` \\<now\\>\n\n**Risk:** Gone for good"


@pytest.mark.parametrize(
    ("cursor", "parts"),
    [
        (0, "- **`rm` — delete** ◀\n- `-Q` — not known\n- `$d/*` — what\n  - `$d` — a variable"),
        (2, "- `rm` — delete\n- `-Q` — not known\n- `$d/*` — what\n  - `$d` — a variable"),
        (7, "- `rm` — delete\n- `-Q` — not known\n- `$d/*` — what\n  - **`$d` — a variable** ◀"),
        (8, "- `rm` — delete\n- `-Q` — not known\n- **`$d/*` — what** ◀\n  - `$d` — a variable"),
    ],
)
def test_the_innermost_part_under_the_cursor_is_marked(cursor, parts):
    assert hover_text(REMOVE, cursor, markdown=True, parts=True) == f"{HEAD}\n\n{parts}"


def test_plain_text():
    assert hover_text(REMOVE, 3, markdown=False, parts=True) == (
        "Delete `$d/*` <now>\n\nRisk: Gone for good\n\n"
        "- `rm` — delete\n- `-Q` — not known ◀\n- `$d/*` — what\n  - `$d` — a variable"
    )


def test_a_summary_keeps_its_risks():
    assert hover_text(REMOVE, 0, markdown=True, parts=False) == HEAD


@pytest.mark.parametrize(
    ("client", "risks", "text"),
    [
        ("Eglot", [], "Go"),
        ("Eglot", ["Worst", "Lesser"], "Risk: Worst — Go\n\nRisk: Lesser"),
        ("helix", ["Worst"], "Go\n\nRisk: Worst"),
    ],
)
def test_the_worst_risk_leads_where_one_line_is_shown(client, risks, text):
    told = replace(REMOVE, summary=Text(("Go",)), risks=tuple(Text((each,)) for each in risks))
    assert hover_text(told, 0, markdown=False, parts=False, client=client) == text


def test_parts_are_left_out_when_none_is_known():
    assert hover_text(explanation(part("-Q", 0)), 0, markdown=True, parts=True) == HEAD


@pytest.mark.parametrize(
    ("cursor", "first", "last"),
    [
        (0, "- `0` — x ◀", "- … 20 more"),
        (45, "- … 10 more", "- … 10 more"),
        (87, "- … 20 more", "- `29` — x ◀"),
    ],
)
def test_a_long_list_is_cut_around_the_cursor(cursor, first, last):
    many = explanation(*(part(str(n), 3 * n, "x") for n in range(30)))
    text = hover_text(many, cursor, markdown=False, parts=True)
    lines = text.split("\n\n")[-1].splitlines()
    assert (lines[0], lines[-1], text.count("◀")) == (first, last, 1)


def test_a_long_part_is_shortened():
    text = hover_text(explanation(part("a" * 500, 0, "x")), 600, markdown=True, parts=True)
    assert text.endswith(f"\n- `{'a' * 47}…` — x")
