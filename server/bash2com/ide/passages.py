"""Explains statements as their file has them: in its spelling, with its own syntax and hazards."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING

from bash2com.hosts.shells import Passage, Shell
from bash2com.ide.comments import Edit, insertion
from bash2com.ide.sites import Target
from bash2com.phrasing.explanation import Explanation, Part, Role
from bash2com.shell.script import Statement
from bash2com.text.prose import Text
from bash2com.text.wording import Wording, marked_up, phrase, sentence

if TYPE_CHECKING:
    from bash2com.hosts.regions import Note
    from bash2com.ide.explainer import Explainer
    from bash2com.neural.network import CancelCheck


def explain(
    explainer: "Explainer",
    passage: Passage,
    cancelled: "CancelCheck" = None,
    whole_line: bool = False,
) -> Explanation:
    found = explainer.explain(passage.shell.script, passage.statement, cancelled, whole_line)
    return _in_place(found, passage)


def explain_many(
    explainer: "Explainer", passages: Iterable[Passage], cancelled: "CancelCheck" = None
) -> Iterator[Explanation]:
    for shell, some, statements in _by_shell(passages):
        yield from map(_in_place, explainer.explain_many(shell.script, statements, cancelled), some)


def comments(
    explainer: "Explainer", passages: Iterable[Passage], cancelled: "CancelCheck" = None
) -> Iterator[Text | None]:
    """The complete sentence of each statement's line; None where it only repeats the code."""
    for shell, some, statements in _by_shell(passages):
        summaries = explainer.comments(shell.script, statements, cancelled)
        for passage, summary in zip(some, summaries, strict=True):
            if summary is None and _when(passage) and not passage.problem:
                summary = explainer.explain(
                    shell.script, passage.statement, cancelled, True
                ).complete
            yield summary and headline(summary, passage)


def hints(
    explainer: "Explainer", passages: Iterable[Passage], cancelled: "CancelCheck" = None
) -> Iterator[Text | None]:
    """The headline of each statement's line, or None where it would only repeat the code."""
    for shell, some, statements in _by_shell(passages):
        found = explainer.explain_many(shell.script, statements, cancelled, briefly=True)
        for passage, each in zip(some, found, strict=True):
            is_worth_it = each.informative or (_when(passage) and not passage.problem)
            yield headline(each.summary, passage) if is_worth_it else None


def all_comments(
    explainer: "Explainer", targets: Sequence[Target], width: int, cancelled: "CancelCheck" = None
) -> Iterator[Edit | None]:
    """One answer for each target."""
    summaries = comments(explainer, [target.passage for target in targets], cancelled)
    for (_, site), summary in zip(targets, summaries, strict=True):
        yield insertion(site, summary, width) if summary else None


def wordings(
    explainer: "Explainer", passage: Passage, cancelled: "CancelCheck" = None
) -> list[Text]:
    found = explainer.wordings(passage.shell.script, passage.statement, cancelled)
    return [headline(text, passage) for text in found]


def _by_shell(
    passages: Iterable[Passage],
) -> Iterator[tuple[Shell, list[Passage], list[Statement]]]:
    for shell, group in groupby(passages, lambda passage: passage.shell):
        some = list(group)
        yield shell, some, [passage.statement for passage in some]


def _in_place(explanation: Explanation, passage: Passage) -> Explanation:
    if passage.shell.region is None:
        return explanation
    parts = [
        *(_note_part(note, passage, "keyword") for note in passage.notes),
        *(_moved(part, passage) for part in explanation.parts),
    ]
    expressions = [
        _note_part(note, passage, "expansion")
        for note in passage.expressions
        if note.end <= passage.end  # The others are in a heredoc.
    ]
    spans = {(part.start, part.end) for part in expressions}
    parts = [p for p in parts if p.role != "expansion" or (p.start, p.end) not in spans]
    restored = passage.shell.restored(replace(explanation, parts=()))
    return replace(
        restored,
        code=passage.code,
        summary=headline(explanation.summary, passage),
        detail=explanation.detail and headline(explanation.detail, passage),
        parts=tuple(sorted([*parts, *expressions], key=lambda part: (part.start, -part.end))),
        risks=(*(sentence(marked_up(risk)) for risk in passage.risks), *restored.risks),
    )


def headline(summary: Text, passage: Passage) -> Text:
    summary = passage.shell.restored(summary)
    when = _when(passage)
    if when is None or passage.problem:
        return summary
    first, *rest = summary.pieces
    first = first[:1].lower() + first[1:] if isinstance(first, str) else first
    return Text((*sentence((when, ": ")).pieces, " ", first, *rest))


def is_scheduled(passage: Passage) -> bool:
    return _when(passage) is not None


def _when(passage: Passage) -> Wording | None:
    schedule = next((note for note in passage.notes if note.language == "cron"), None)
    return schedule and _schedule(schedule, passage)[0]


def _schedule(note: "Note", passage: Passage) -> tuple[Wording | None, tuple[Part, ...]]:
    from bash2com.phrasing.pieces import cron
    from bash2com.semantics.values import Value

    start, end = note.start - passage.start, note.end - passage.start
    value = replace(Value.of(passage.code[start:end], start, end), text_start=start)
    pieces = tuple(
        Part(at.text, at.start, at.end, "operand", phrase(meaning))
        for at, meaning, _ in cron.pieces(value)
    )
    return cron.described(value), pieces


def _note_part(note: "Note", passage: Passage, role: Role) -> Part:
    start, end = _within(passage, note.start, note.end)
    when, pieces = _schedule(note, passage) if note.language == "cron" else (None, ())
    meaning = phrase((marked_up(note.meaning), (": ", when) if when else ()))
    return Part(passage.shell.file_text[note.start : note.end], start, end, role, meaning, pieces)


def _moved(part: Part, passage: Passage, is_piece: bool = False) -> Part:
    shell, offset = passage.shell, passage.statement.start
    span = offset + part.start, offset + part.end
    start, end = _within(passage, *shell.in_file(*span))
    written = passage.code[start:end]
    as_written = part.text == shell.script.text[slice(*span)] and written and "\n" not in written
    for note in passage.expressions if is_piece else ():
        # It is the host that pastes this in, and not the shell.
        if (note.start, note.end) == (passage.start + start, passage.start + end):
            return _note_part(note, passage, part.role)
    return replace(
        part,
        text=written if as_written else shell.restored(part.text),
        start=start,
        end=end,
        meaning=shell.restored(part.meaning),
        pieces=tuple(_moved(piece, passage, True) for piece in part.pieces),
    )


def _within(passage: Passage, start: int, end: int) -> tuple[int, int]:
    size = len(passage.code)
    return min(max(start - passage.start, 0), size), min(max(end - passage.start, 0), size)
