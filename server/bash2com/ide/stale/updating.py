"""Makes a stale comment true, and keeps as much of the author's as it can."""

import re
from functools import cached_property
from typing import TYPE_CHECKING

from bash2com.hosts.files import File
from bash2com.ide import passages
from bash2com.ide.comments import Edit, Site, comment_text
from bash2com.ide.stale.claims import Claim, Contradiction
from bash2com.ide.stale.finding import Stale, blanked, contradiction_in, stale_comments
from bash2com.shell.trivia import line_ending

if TYPE_CHECKING:
    from bash2com.ide.explainer import Explainer
    from bash2com.neural.network import CancelCheck

_MOST_MENDS = 8


def updates(explainer: "Explainer", file: File, width: int) -> list[Edit]:
    return [update(explainer, stale, width) for stale in stale_comments(file)]


def update(
    explainer: "Explainer", stale: Stale, width: int, cancelled: "CancelCheck" = None
) -> Edit:
    """A wrong number, name or entry is mended. Any other wrong sentence gives way to a summary."""
    editor = _Editor(explainer, stale, width, cancelled)
    comment = stale.evidence.passage.shell.file_text[slice(*stale.span)]
    for _ in range(_MOST_MENDS):
        found = contradiction_in(blanked(comment), 0, stale.evidence)
        if found is None:
            return Edit(*stale.span, comment)
        comment = editor.mended(comment, *found)
    return Edit(*stale.span, editor.wrapped(editor.summary))


class _Editor:
    """Works on a comment from its first `#` to its last character."""

    def __init__(
        self, explainer: "Explainer", stale: Stale, width: int, cancelled: "CancelCheck"
    ) -> None:
        self._explainer, self._width, self._cancelled = explainer, width, cancelled
        self._passage = stale.evidence.passage
        text, region, start = (
            self._passage.shell.file_text,
            self._passage.shell.region,
            stale.span[0],
        )
        line = text.rfind("\n", 0, start) + 1
        margin = text[line:start].removeprefix("\ufeff")
        self._site = Site(line, margin, line_ending(text, line), region.inert if region else None)

    @cached_property
    def summary(self) -> str:
        found = passages.explain(self._explainer, self._passage, self._cancelled, whole_line=True)
        return found.summary.plain()

    def wrapped(self, sentences: str) -> str:
        lines = comment_text(self._site, sentences, self._width)
        return lines.removeprefix(self._site.indentation).rstrip("\r\n")

    def mended(self, comment: str, wrong: Contradiction, claim: Claim | None) -> str:
        (start, end), _, mend = wrong
        if claim is None:
            return self._with_entry_mended(comment, wrong)
        if mend is not None and "\n" not in comment[start:end]:
            return comment[:start] + mend + comment[end:]
        words = blanked(comment)
        first = comment.index("#", comment.rfind("\n", 0, claim.start) + 1)
        last = _line_end(comment, claim.sentence_end)
        before, after = words[first : claim.start].split(), words[claim.sentence_end : last].split()
        stop = "." if after or comment[claim.sentence_end - 1] == "." else ""
        said = [] if self.summary in " ".join(words.split()) else [self.summary + stop]
        sentences = " ".join([*before, *said, *after])
        return comment[:first] + (self.wrapped(sentences) or "#") + comment[last:]

    def _with_entry_mended(self, comment: str, wrong: Contradiction) -> str:
        (start, end), _, mend = wrong
        joint = self._site.line_ending + self._site.indentation
        lines = [line[line.index("#") :].rstrip("\r") for line in comment.split("\n")]
        index = comment.count("\n", 0, start)
        below = index + 1
        while below < len(lines) and _depth(lines[below]) > _depth(lines[index]):
            below += 1
        if mend:  # The section at `index` lacks it.
            if re.search(r"(?i)\bnone\.?$", lines[below - 1]):
                lines[below - 1] = re.sub(r"(?i)none\.?$", lambda _: mend, lines[below - 1])
            elif below == index + 1 and not lines[index].endswith(":"):
                lines[index] += f", {mend}"
            else:
                lines.insert(below, "#" + " " * _depth(lines[index + 1]) + mend)
            return joint.join(lines)
        line_start = comment.rfind("\n", 0, start) + 1
        rest = comment[end : _line_end(comment, end)]
        if re.search(r"[\w$]", comment[line_start:start]) or re.search(r"\$\d|^,", rest):
            # It shares its line with other entries.
            entry = re.compile(r"[^,;\r\n]*[,;]? *").match(comment, end)
            kept = comment[:start].removesuffix("`"), comment[entry.end() if entry else end :]
            is_last = kept[1][:1] in ("", "\r", "\n")
            head = kept[0].rstrip(",; ") if is_last else kept[0]
            return head + " None" * (is_last and head.endswith(":")) + kept[1]
        is_alone = index > 0 and lines[index - 1].endswith(":")
        is_alone &= below == len(lines) or _depth(lines[below]) < _depth(lines[index])
        del lines[index - is_alone : below]
        return joint.join(lines) or self.wrapped(self.summary)


def _depth(line: str) -> int:
    return len(line) - 1 - len(line[1:].lstrip()) if line[1:].strip() else 0


def _line_end(comment: str, offset: int) -> int:
    return offset + len(re.split(r"\r?\n", comment[offset:], maxsplit=1)[0])
