"""Explaining the statements near the cursor before they are hovered."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from bash2com.lsp.documents import Answers, Snapshot
from bash2com.lsp.engine import IsCancelled
from bash2com.lsp.session import Session

if TYPE_CHECKING:
    from bash2com.ide.explainer import Explainer

# Longer than the gap between keystrokes, so that typing costs no inference.
_QUIET_SECONDS = 0.25
_LINES_EACH_WAY = 12
_MOST_STATEMENTS = 8


class Prefetcher:
    """Works only while the client is quiet, and only once for each time that it was not."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._pending: asyncio.TimerHandle | asyncio.Task[None] | None = None

    def stop(self) -> None:
        if self._pending:
            self._pending.cancel()
            self._pending = None

    def schedule(self, uri: str) -> None:
        self.stop()
        self._pending = asyncio.get_running_loop().call_later(_QUIET_SECONDS, self._start, uri)

    def _start(self, uri: str) -> None:
        document = self._session.documents.get(uri)
        if document and document.snapshot:
            self._pending = self._session.spawn(self._run(document.snapshot, document.focus))

    async def _run(self, snapshot: Snapshot, line: int) -> None:
        job = partial(_explain_around, snapshot, snapshot.answers, line)
        await self._session.compute(snapshot, job, bulk=True)


def _explain_around(
    snapshot: Snapshot, answers: Answers, line: int, explainer: "Explainer", cancelled: IsCancelled
) -> None:
    start, _ = snapshot.positions.line_span(max(0, line - _LINES_EACH_WAY))
    _, end = snapshot.positions.line_span(line + _LINES_EACH_WAY)
    nearby = [each for each in snapshot.file.passages_between(start, end) if not each.problem]
    nearby.sort(key=lambda passage: abs(passage.line - 1 - line))
    for passage in nearby[:_MOST_STATEMENTS]:
        answers.find(passage, explainer, cancelled)
