"""Makes a stale comment true, and keeps as much of the author's as it can."""

from typing import TYPE_CHECKING

from bash2com.hosts.files import File
from bash2com.ide import passages
from bash2com.ide.comments import Edit, Site, comment_text
from bash2com.ide.stale.finding import Stale, blanked, stale_comments
from bash2com.shell.trivia import line_ending

if TYPE_CHECKING:
    from bash2com.ide.explainer import Explainer
    from bash2com.neural.writer import CancelCheck


def update(
    explainer: "Explainer", stale: Stale, width: int, cancelled: "CancelCheck" = None
) -> Edit:
    """A wrong number or name is replaced. Otherwise the sentence gives way to a summary."""
    passage, text = stale.passage, stale.passage.shell.file_text
    (start, end), _, mend = stale.contradiction
    if mend is not None and "\n" not in text[start:end]:
        return Edit(start, end, mend)
    first, last = stale.lines[0][0], stale.lines[-1][1]
    start, end = (stale.claim.start, stale.claim.sentence_end) if stale.claim else (first, last)
    lines = [line for line in stale.lines if line[1] > start and line[0] < end]
    words = blanked(text, lines)
    before, after = words[: max(start - lines[0][0], 0)], words[end - lines[0][0] :]
    summary = passages.explain(explainer, passage, cancelled, whole_line=True).summary.plain()
    if after.strip() or text[end - 1] == ".":
        summary += "."
    region = passage.shell.region
    line = text.rfind("\n", 0, lines[0][0]) + 1
    site = Site(line, text[line : lines[0][0]], line_ending(text, line), region and region.inert)
    sentences = " ".join([*before.split(), summary, *after.split()])
    return Edit(
        lines[0][0],
        lines[-1][1],
        comment_text(site, sentences, width)[len(site.indentation) :].rstrip("\r\n"),
    )


def updates(explainer: "Explainer", file: File, width: int) -> list[Edit]:
    return [update(explainer, stale, width) for stale in stale_comments(file)]
