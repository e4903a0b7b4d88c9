"""Puts an overview together: in full, or as one page."""

import textwrap
from collections.abc import Iterator

from bash2com.flow.functions.printing import only_logs
from bash2com.phrasing import functions
from bash2com.phrasing.overview import effects, needs, warnings
from bash2com.phrasing.overview.claims import FunctionClaim, Overview, Page, Section, in_order
from bash2com.phrasing.overview.findings import Findings
from bash2com.phrasing.overview.folding import Row, cited, some
from bash2com.phrasing.overview.summary import summary
from bash2com.text.prose import Text
from bash2com.text.wording import Quote, listed, phrase, sentence

WIDTH = 100
_HEIGHT = 60
_MOST_FUNCTIONS = 7
_TOPICS_ROOM = 52
_RISKS, _UNSEEN = "Risks, worst first", "What could not be seen"
_HERE, _ELSEWHERE = "What it can do", "On other machines and in containers"
_FUNCTIONS = "Main functions"
_SHARES = {
    "Inputs": 9,
    "Programs": 2,
    _HERE: 16,
    _ELSEWHERE: 5,
    _RISKS: 9,
    _FUNCTIONS: 4,
    _UNSEEN: 10,
}


def in_full(findings: Findings) -> Overview:
    groups = effects.grouped(findings)
    defined = [
        FunctionClaim(
            each.name,
            part.line_of(each.spot.offset),
            part.restored(sentence(functions.summary(each))),
        )
        for each, part in findings.functions
    ]
    return Overview(
        summary(findings, groups),
        list(needs.input_claims(findings)),
        list(needs.program_claims(findings)),
        list(effects.claims(groups)),
        list(warnings.risk_claims(findings)),
        sorted(defined, key=lambda each: each.line),
        list(warnings.unseen_claims(findings)),
    )


def on_one_page(findings: Findings) -> Page:
    groups = effects.grouped(findings)
    rows = {
        "Inputs": list(needs.input_rows(findings)),
        "Programs": list(needs.program_rows(findings)),
        _HERE: list(effects.rows(findings, groups, elsewhere=False)),
        _ELSEWHERE: list(effects.rows(findings, groups, elsewhere=True)),
        _RISKS: list(warnings.risk_rows(findings)),
        _FUNCTIONS: list(_function_rows(findings)),
        _UNSEEN: list(warnings.unseen_rows(findings)),
    }
    headline = summary(findings, groups)
    rows = {title: found for title, found in rows.items() if found}
    # The title and the summary, and for each section a blank line and a heading.
    room = _HEIGHT - 1 - len(wrapped(headline, "")) - 2 * len(rows)
    left_out = _lightest(rows, room)
    if gone := left_out.pop(_FUNCTIONS, None):  # These were a choice among many already.
        rows[_FUNCTIONS] = [row for at, row in enumerate(rows[_FUNCTIONS]) if at not in gone]
    sections = [
        Section(title, _texts(found, left_out.get(title, set())), warns=title in (_RISKS, _UNSEEN))
        for title, found in rows.items()
    ]
    return Page(headline, sections)


def _function_rows(findings: Findings) -> Iterator[Row]:
    told: set[str] = set()
    for each, part in findings.functions:
        if len(told) == _MOST_FUNCTIONS:
            return
        if each.name not in told and not only_logs(each):
            told.add(each.name)
            said = Quote(each.name), ": ", part.restored(phrase(functions.summary(each))).pieces
            yield Row(said, (part.line_of(each.spot.offset),))


def _text(row: Row) -> Text:
    return phrase((row.wording, cited(row.lines)))


def wrapped(text: Text, bullet: str = "- ", width: int = WIDTH) -> list[str]:
    line = text.plain()
    if line == line.strip() and 0 < len(line) <= width - len(bullet):
        return [bullet + line]
    return textwrap.wrap(
        line,
        width,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _lightest(rows: dict[str, list[Row]], room: int) -> dict[str, set[int]]:
    """The rows that must go for the rest to fit. Sections take turns, each by its share."""
    waiting = {
        title: sorted(range(len(found)), key=lambda index: (found[index].weight, -index))
        for title, found in rows.items()
    }
    used = dict.fromkeys(rows, 0)
    growing = list(rows)
    room -= len(rows)  # For the lines that say what is left out.
    while growing:
        title = min(growing, key=lambda each: used[each] / _SHARES[each])
        queue = waiting[title]
        height = len(wrapped(_text(rows[title][queue[-1]]))) - (len(queue) == 1)
        fits = height <= room or not used[title]
        if fits:
            room, used[title] = room - height, used[title] + max(height, 1)
            queue.pop()
        if not (fits and queue):
            growing.remove(title)
    return {title: set(queue) for title, queue in waiting.items()}


def _texts(rows: list[Row], left_out: set[int]) -> list[Text]:
    kept = [_text(row) for index, row in enumerate(rows) if index not in left_out]
    lines = in_order(line for index in left_out for line in rows[index].lines)
    topics = dict.fromkeys(rows[index].topic for index in sorted(left_out) if rows[index].topic)
    about = (", on ", listed(some(topics, _TOPICS_ROOM))) if topics else ()
    rest = phrase((f"and {len(left_out):,} more", about, cited(lines, 2)))
    return [*kept, rest] if left_out else kept
