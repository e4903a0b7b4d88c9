"""Stale comments: their diagnostics, and the fix."""

import asyncio
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from lsprotocol import types

from bash2com.lsp.documents import Snapshot
from bash2com.lsp.engine import IsCancelled
from bash2com.lsp.session import Session

if TYPE_CHECKING:
    from bash2com.ide.explainer import Explainer
    from bash2com.ide.stale.finding import Stale

FIX_KIND = types.CodeActionKind.QuickFix
_QUIET_SECONDS = 0.5
# So many statements are one job, and other work may come between two jobs.
_SLICE = 100


class Diagnostics:
    """Checks each version of a document once, while the client is quiet."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._checks: dict[str, tuple[Snapshot, asyncio.Task[None]]] = {}
        self._marked: set[str] = set()
        self._quiet_at = 0.0

    def hold_back(self) -> None:
        self._quiet_at = asyncio.get_running_loop().time() + _QUIET_SECONDS

    def refresh(self) -> None:
        """Follow a change to the documents or the settings."""
        session = self._session
        is_on = session.settings.stale_comments and not session.protocol.stopped
        for uri in {*session.documents, *self._checks}:
            snapshot = session.snapshot(uri) if is_on else None
            if uri in self._checks and self._checks[uri][0] is not snapshot:
                self._checks.pop(uri)[1].cancel()
            if snapshot is None:
                self._publish(uri, None, [])
            elif uri not in self._checks:
                self.hold_back()
                self._checks[uri] = snapshot, session.spawn(self._check(snapshot))

    async def _check(self, snapshot: Snapshot) -> None:
        pending = _verdicts(snapshot)
        found: list[types.Diagnostic] = []
        while True:
            while (wait := self._quiet_at - asyncio.get_running_loop().time()) > 0:
                await asyncio.sleep(wait)
            some = await self._session.compute(
                snapshot, lambda *_: [*islice(pending, _SLICE)], bulk=True
            )
            found += filter(None, some or ())
            if not some:
                break
        if not snapshot.outdated:
            self._publish(snapshot.uri, snapshot.version, found)

    def _publish(self, uri: str, version: int | None, found: list[types.Diagnostic]) -> None:
        if found or uri in self._marked:
            (self._marked.add if found else self._marked.discard)(uri)
            params = types.PublishDiagnosticsParams(uri, found, version)
            self._session.protocol.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)

    async def offer(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        snapshot = self._session.snapshot(params.text_document.uri)
        is_wanted = not params.context.only or {"", FIX_KIND} & set(params.context.only)
        if not (snapshot and is_wanted and self._session.settings.stale_comments):
            return []
        start, end = snapshot.positions.line_span(params.range.start.line)
        if not snapshot.file.text[start:end].lstrip("\ufeff \t>").startswith("#"):
            return []
        job = partial(self._fixes, snapshot, end)
        return await self._session.compute(snapshot, job, bulk=True) or []

    def _fixes(
        self, snapshot: Snapshot, offset: int, explainer: "Explainer", cancelled: IsCancelled
    ) -> list[types.CodeAction]:
        from bash2com.ide.sites import left_alone
        from bash2com.ide.stale.finding import stale_at
        from bash2com.ide.stale.updating import update

        stale = stale_at(snapshot.file, offset)
        if stale is None or left_alone(snapshot.file):
            return []
        start, end, text = update(explainer, stale, self._session.settings.comment_width, cancelled)
        edits = [types.TextEdit(snapshot.positions.range(start, end), text)]
        fix = types.CodeAction("Update comment", FIX_KIND, [_diagnostic(snapshot, stale)], True)
        fix.edit = self._session.workspace_edit(snapshot, edits)
        return [fix]


def _verdicts(snapshot: Snapshot) -> Iterator[types.Diagnostic | None]:
    from bash2com.ide.stale.finding import verdicts  # On the worker, and not at start-up.

    for stale in verdicts(snapshot.file):
        yield _diagnostic(snapshot, stale) if stale else None


def _diagnostic(snapshot: Snapshot, stale: "Stale") -> types.Diagnostic:
    return types.Diagnostic(
        snapshot.positions.range(*stale.contradiction.span),
        stale.contradiction.reason,
        types.DiagnosticSeverity.Warning,
        code="stale-comment",
        source="bash2com",
    )
