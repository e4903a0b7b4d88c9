"""A progress bar in the client, with its cancel button."""

import asyncio
import contextlib
import uuid
from collections.abc import AsyncIterator

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from bash2com.lsp.session import Session


class Progress:
    """One bar. Without a token, the client shows none and nothing is sent."""

    def __init__(self, session: Session, token: types.ProgressToken | None) -> None:
        self.cancelled = False
        self._session = session
        self._token = token
        self._loop = asyncio.get_running_loop()
        self._percentage = 0

    def advance(self, done: int, total: int) -> None:
        """May be called from a worker."""
        percentage = 100 * done // total
        if percentage > self._percentage:
            self._percentage = percentage
            report = types.WorkDoneProgressReport(
                message=f"{done} of {total} statements", percentage=percentage, cancellable=True
            )
            self._loop.call_soon_threadsafe(self.send, report)

    def send(self, value: object) -> None:
        if self._token is not None:
            self._session.protocol.notify(types.PROGRESS, types.ProgressParams(self._token, value))
        if isinstance(value, types.WorkDoneProgressEnd):
            self._token = None  # A worker that has been told to stop may still report.


class ProgressBars:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._shown: dict[types.ProgressToken | None, Progress] = {}

    def cancel(self, token: types.ProgressToken) -> None:
        if progress := self._shown.get(token):
            progress.cancelled = True

    @contextlib.asynccontextmanager
    async def show(self, title: str, token: types.ProgressToken | None) -> AsyncIterator[Progress]:
        """Use the client's `token`, or ask it for a new bar."""
        if token is None and self._session.capability("window.work_done_progress"):
            with contextlib.suppress(JsonRpcException):
                request = types.WorkDoneProgressCreateParams(f"bash2com-{uuid.uuid4()}")
                await self._session.protocol.send_request_async(
                    types.WINDOW_WORK_DONE_PROGRESS_CREATE, request
                )
                token = request.token
        progress = self._shown[token] = Progress(self._session, token)
        progress.send(types.WorkDoneProgressBegin(title, cancellable=True, percentage=0))
        try:
            yield progress
        finally:
            self._shown.pop(token, None)
            progress.send(types.WorkDoneProgressEnd())
