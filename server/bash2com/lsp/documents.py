"""The open documents, each a snapshot that background work can hold while editing goes on."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING
from urllib.parse import unquote

from lsprotocol import types
from pygls.uris import to_fs_path

from bash2com.errors import Bash2ComError
from bash2com.hosts.files import File, ScriptFile
from bash2com.hosts.kinds import kind_of
from bash2com.hosts.known import host_of, may_be_host
from bash2com.hosts.shells import Passage
from bash2com.ide import passages, sourced
from bash2com.ide.files import hosted
from bash2com.lsp.engine import IsCancelled
from bash2com.lsp.positions import Counting, Positions
from bash2com.phrasing.explanation import Explanation

if TYPE_CHECKING:
    from bash2com.ide.explainer import Explainer

_REMEMBERED_STATEMENTS = 256


class Answers:
    """What hovers on one version of a document have found, with one model."""

    def __init__(self) -> None:
        self._by_span: dict[tuple[int, int], Explanation] = {}
        self._is_current: Callable[[], bool] = lambda: True

    def covers(self, offset: int) -> bool:
        return any(start <= offset < end for start, end in list(self._by_span))

    def explanation(self, passage: Passage) -> Explanation | None:
        if not self._is_current():  # A file that the script sources has changed.
            self._by_span.clear()
        return self._by_span.get((passage.start, passage.end))

    def find(self, passage: Passage, explainer: "Explainer", cancelled: IsCancelled) -> Explanation:
        """Explain a statement, unless that has been done. This is for a worker to call."""
        from bash2com.ide import flows

        if known := self.explanation(passage):
            return known
        self._is_current = flows.flow_of(passage.shell.script).is_current
        stopgaps = explainer.stopgaps
        explanation = passages.explain(explainer, passage, cancelled)
        if explainer.stopgaps > stopgaps:
            return explanation
        # Two threads write here, and emptying is the one eviction that needs no lock.
        if len(self._by_span) >= _REMEMBERED_STATEMENTS:
            self._by_span.clear()
        self._by_span[passage.start, passage.end] = explanation
        return explanation


class Snapshot:
    """One version of a document that is within the limits."""

    def __init__(self, uri: str, version: int, file: File, positions: Positions) -> None:
        self.uri = uri
        self.version = version
        self.file = file
        self.positions = positions
        self.answers = Answers()
        self.outdated = False

    def remembered(self, offset: int) -> tuple[Passage, Explanation] | None:
        """A known answer. Finding a statement elsewhere may mean parsing a very long function."""
        passage = self.file.passage_at(offset) if self.answers.covers(offset) else None
        explanation = passage and self.answers.explanation(passage)
        return (passage, explanation) if passage and explanation else None

    def explained(
        self, offset: int, explainer: "Explainer", cancelled: IsCancelled
    ) -> tuple[Passage, Explanation] | None:
        passage = self.file.passage_at(offset)
        if passage is None:
            return None
        # Half-typed code is met with silence, but whole code that is not explained is told why.
        if passage.problem and not (passage.statement.declined or passage.risks):
            return None
        return passage, self.answers.find(passage, explainer, cancelled)


class Document:
    """Follows every edit, even while it is refused, so that it is served again once it can be."""

    def __init__(
        self, item: types.TextDocumentItem, counting: Counting, hosts_off: frozenset[str]
    ) -> None:
        self._uri = item.uri
        self._name = to_fs_path(item.uri) or unquote(item.uri.rpartition("/")[2].partition("?")[0])
        self._language_id: str = getattr(item.language_id, "value", item.language_id)
        self._counting = counting
        self._text = ""
        self._hosts_off = hosts_off
        self._file: File | None = None
        self.snapshot: Snapshot | None = None
        self.refusal: str | None = None
        # The line where the user was last seen.
        self.focus = 0
        self._replace(0, 0, item.text)
        self._publish(item.version)

    def change(self, version: int, changes: Sequence[types.TextDocumentContentChangeEvent]) -> None:
        self.close()
        for change in changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                ends = map(self._positions.offset, (change.range.start, change.range.end))
                start, end = sorted(ends)
                self.focus = change.range.start.line
                self._replace(start, end, change.text)
            else:
                self._file = None
                self._replace(0, len(self._text), change.text)
        self._publish(version)

    def turn_off(self, hosts: frozenset[str]) -> None:
        changes = self._host in hosts ^ self._hosts_off
        self._hosts_off = hosts
        if changes:
            self.close()
            self._publish(self._version)

    def close(self) -> None:
        if self.snapshot:
            self.snapshot.outdated = True
            if script := self.snapshot.file.script:
                sourced.unsaved.pop(script.path, None)
        self.snapshot = None

    def _replace(self, start: int, end: int, new_text: str) -> None:
        self._text = "".join((self._text[:start], new_text, self._text[end:]))
        kind = kind_of(self._name, self._text, self._language_id)
        self._host = host_of(kind, self._name, self._text)
        self.is_shell = kind.dialect is not None
        # Such a document has a language server of its own, which is not to be disturbed.
        self.is_foreign = bool(self._host) or may_be_host(kind)
        script = self._file.script if self._file else None
        try:
            if self._host:
                self._file = hosted(self._host, self._name, self._text)
            elif script is None or script.dialect != kind.dialect:
                self._file = ScriptFile(kind.script(self._name, self._text))
            else:
                self._file = ScriptFile(script.edited(start, end, new_text))
            self._text, self.refusal = self._file.text, None
        except Bash2ComError as error:
            self._file, self.refusal = None, str(error)
        self._positions = Positions(self._text, self._counting, self._file)

    def _publish(self, version: int) -> None:
        self._version = version
        if self._file is not None and self._host not in self._hosts_off:
            if script := self._file.script:
                sourced.unsaved[script.path] = script.text
            self.snapshot = Snapshot(self._uri, version, self._file, self._positions)
