"""What a whole file needs, does and hides. The network has no part in it."""

import re
from collections.abc import Callable

from bash2com.flow.project import Flow
from bash2com.flow.survey.whole import Survey
from bash2com.hosts.files import File
from bash2com.hosts.shells import Shell
from bash2com.ide.sourced import read_sourced
from bash2com.phrasing.overview import page
from bash2com.phrasing.overview.claims import Overview, Page
from bash2com.phrasing.overview.findings import Findings, Surveyed
from bash2com.shell.script import Script
from bash2com.text.prose import printable
from bash2com_model.errors import Cancelled

KEY = "numbers in brackets are lines"


class Sourced:
    """Reads sourced files, and can tell afterwards whether they have changed."""

    def __init__(self) -> None:
        self._texts: dict[str, str | None] = {}

    def read(self, path: str) -> str | None:
        text = self._texts[path] = read_sourced(path)
        return text

    def is_current(self) -> bool:
        return all(read_sourced(path) == text for path, text in self._texts.items())


class Overviewer:
    def __init__(self, file: File, cancelled: Callable[[], bool] = lambda: False) -> None:
        self._file, self._cancelled = file, cancelled
        self.sourced = Sourced()

    def in_full(self) -> Overview:
        return page.in_full(self._findings())

    def on_one_page(self) -> Page:
        return page.on_one_page(self._findings())

    def _findings(self) -> Findings:
        parts = [self._surveyed(shell) for shell in self._file.shells()]
        return Findings(parts, is_script=self._file.script is not None)

    def _surveyed(self, shell: Shell) -> Surveyed:
        def line_of(offset: int) -> int:
            return self._file.line_of(shell.in_file(offset, offset + 1)[0]) + 1

        passages = shell.passages_between(0, len(self._file.text)) if shell.region else ()
        risks = [(risk, passage.line) for passage in passages for risk in passage.risks]
        survey = Survey(Flow(_surely_shell(shell), self.sourced.read), self._pause)
        return Surveyed(survey, line_of, shell.restored, risks)

    def _pause(self) -> None:
        if self._cancelled():
            raise Cancelled


def _surely_shell(shell: Shell) -> Script:
    """Its script, with blanks in place of what may be no code, such as output in a document."""
    script = shell.script
    if not shell.region or not shell.region.doubtful:
        return script
    kept = {passage.statement.start for passage in shell.passages_between(0, len(shell.file_text))}
    text = list(script.text)
    for each in script.statements():
        if each.start not in kept and each.header is None:
            text[each.start : each.end] = ":" + re.sub(r".", " ", each.code[1:], flags=re.DOTALL)
    return Script("".join(text), script.dialect, script.path)


def as_plain_text(name: str, found: Page) -> str:
    lines = [f"{printable(name)} ({KEY})", *page.wrapped(found.summary, "")]
    for section in found.sections:
        lines += ["", section.title]
        lines += (line for row in section.rows for line in page.wrapped(row))
    return "\n".join(lines) + "\n"
