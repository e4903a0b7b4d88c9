"""The handlers, one for each message of the protocol.

Messages are handled in order on the event loop. A request takes the document's snapshot at once
and does its slow work on a worker; if the document changes meanwhile, it answers with nothing.
"""

import asyncio
import contextlib
import threading
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, BinaryIO

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInternalError
from pygls.server import JsonRPCServer

from bash2com import __version__
from bash2com.lsp import faults
from bash2com.lsp.actions import COMMENT_FILE, FILE_KIND, KIND, Actions
from bash2com.lsp.diagnostics import FIX_KIND, Diagnostics
from bash2com.lsp.documents import Document
from bash2com.lsp.engine import Status
from bash2com.lsp.hints import inlay_hints
from bash2com.lsp.hover import hover_text
from bash2com.lsp.overview import EXPLAIN_SCRIPT, OVERVIEW_KIND, Overviews, shebang_end
from bash2com.lsp.prefetch import Prefetcher
from bash2com.lsp.session import STATUS, Session
from bash2com.lsp.settings import SECTION
from bash2com.lsp.transport import Protocol, tolerant_converter


class Server(JsonRPCServer):
    protocol: Protocol

    def __init__(self) -> None:
        super().__init__(Protocol, tolerant_converter)
        self._stop = threading.Event()
        requests: dict[str, Callable[[Any], Awaitable[Any]]] = {
            types.INITIALIZE: self._initialize,
            types.SHUTDOWN: self._shut_down,
            types.TEXT_DOCUMENT_HOVER: self._hover,
            types.TEXT_DOCUMENT_CODE_ACTION: self._code_action,
            types.CODE_ACTION_RESOLVE: lambda action: self._actions.resolve(action),
            types.WORKSPACE_EXECUTE_COMMAND: self._execute,
            types.TEXT_DOCUMENT_INLAY_HINT: self._inlay_hints,
            STATUS: self._status,
        }
        notifications: dict[str, Callable[[Any], None]] = {
            types.INITIALIZED: lambda _: self._fetch_settings(),
            types.EXIT: lambda _: self._stop.set(),
            types.TEXT_DOCUMENT_DID_OPEN: self._did_open,
            types.TEXT_DOCUMENT_DID_CHANGE: self._did_change,
            types.TEXT_DOCUMENT_DID_CLOSE: self._did_close,
            types.WORKSPACE_DID_CHANGE_CONFIGURATION: self._did_change_configuration,
            types.WINDOW_WORK_DONE_PROGRESS_CANCEL: self._cancel_progress,
        }
        for method, request in requests.items():
            self.feature(method)(partial(self._answer, request))
        for method, notification in notifications.items():
            self.feature(method)(partial(self._heed, notification))

    def serve(self, source: int, output: BinaryIO) -> int:
        """Serve until told to exit, and return the exit status that the protocol asks for."""
        with contextlib.suppress(KeyboardInterrupt):
            asyncio.run(self.protocol.run(source, output, self._stop))
        return 0 if self.protocol.stopped else 1

    async def _answer(self, handler: Callable[[Any], Awaitable[Any]], params: Any) -> Any:
        """A fault costs one request, and its message, which may quote the script, goes nowhere."""
        if self.protocol.started:
            self._prefetcher.stop()
            self._diagnostics.hold_back()
        try:
            return await handler(params)
        except JsonRpcException:
            raise
        except Exception as error:
            faults.log(error)
            message = f"bash2com: internal error ({type(error).__name__}); see the server's log."
            raise JsonRpcInternalError(message) from None

    def _heed(self, handler: Callable[[Any], None], params: Any) -> None:
        try:
            handler(params)
            if self.protocol.started:
                self._diagnostics.refresh()
        except Exception as error:
            faults.log(error)

    async def _initialize(self, params: types.InitializeParams) -> types.InitializeResult:
        self._session = Session(self.protocol, params)
        self._actions = Actions(self._session)
        self._overviews = Overviews(self._session)
        self._diagnostics = Diagnostics(self._session)
        self._prefetcher = Prefetcher(self._session)
        self._session.configure(None)
        self.protocol.started = True
        capabilities = types.ServerCapabilities(
            position_encoding=self._session.counting.encoding,
            text_document_sync=types.TextDocumentSyncOptions(
                open_close=True, change=types.TextDocumentSyncKind.Incremental
            ),
            hover_provider=True,
            code_action_provider=types.CodeActionOptions(
                [KIND, FILE_KIND, OVERVIEW_KIND, FIX_KIND], resolve_provider=True
            ),
            execute_command_provider=types.ExecuteCommandOptions(
                [COMMENT_FILE, EXPLAIN_SCRIPT], work_done_progress=True
            ),
            inlay_hint_provider=True,
        )
        return types.InitializeResult(capabilities, types.ServerInfo("bash2com", __version__))

    async def _shut_down(self, _: None) -> None:
        self.protocol.stopped = True
        self._overviews.clear_away()
        for document in self._session.documents.values():
            document.close()

    async def _status(self, _: None) -> Status:
        return self._session.engine.status

    def _did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        uri = params.text_document.uri
        if earlier := self._session.documents.get(uri):
            earlier.close()
        document = Document(
            params.text_document, self._session.counting, self._session.settings.hosts_off
        )
        self._session.documents[uri] = document
        if document.refusal and document.is_shell:
            self._session.tell(document.refusal, types.MessageType.Warning)
        self._prefetcher.schedule(uri)

    def _did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        uri = params.text_document.uri
        # An edit that fails leaves the text unknown, so the document returns only on success.
        if document := self._session.documents.pop(uri, None):
            refused_before = document.refusal
            document.change(params.text_document.version, params.content_changes)
            self._session.documents[uri] = document
            if document.refusal and document.is_shell and not refused_before:
                self._session.tell(document.refusal, types.MessageType.Warning)
            self._prefetcher.schedule(uri)

    def _did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        if document := self._session.documents.pop(params.text_document.uri, None):
            document.close()

    def _did_change_configuration(self, params: types.DidChangeConfigurationParams) -> None:
        if isinstance(params.settings, dict) and SECTION in params.settings:
            self._session.configure(params.settings)
        elif self._session.capability("workspace.configuration"):
            self._fetch_settings()
        elif isinstance(params.settings, dict):
            self._session.configure(params.settings)

    def _fetch_settings(self) -> None:
        async def fetch() -> None:
            request = types.ConfigurationParams([types.ConfigurationItem(section=SECTION)])
            with contextlib.suppress(JsonRpcException):
                sections = await self.protocol.send_request_async(
                    types.WORKSPACE_CONFIGURATION, request
                )
                self._session.configure(sections[0] if sections else None)
                self._diagnostics.refresh()

        if self._session.capability("workspace.configuration"):
            self._session.spawn(fetch())

    def _cancel_progress(self, params: types.WorkDoneProgressCancelParams) -> None:
        self._actions.progress.cancel(params.token)

    async def _hover(self, params: types.HoverParams) -> types.Hover | None:
        session = self._session
        document = session.documents.get(params.text_document.uri)
        if document is None or (snapshot := document.snapshot) is None:
            return None
        document.focus = params.position.line
        offset = snapshot.positions.offset(params.position)
        # A client that names no formats gets Markdown, as it did before the protocol had a choice.
        formats = session.capability("text_document.hover.content_format")
        known = (each for each in formats or () if isinstance(each, types.MarkupKind))
        kind = next(known, types.MarkupKind.PlainText if formats else types.MarkupKind.Markdown)
        if offset < shebang_end(snapshot):
            return await self._overviews.hover(snapshot, kind)
        found = snapshot.remembered(offset) or await session.compute(
            snapshot, partial(snapshot.explained, offset)
        )
        self._prefetcher.schedule(snapshot.uri)
        if found is None:
            return None
        passage, explanation = found

        text = hover_text(
            explanation,
            offset - passage.start,
            markdown=kind is types.MarkupKind.Markdown,
            parts=session.settings.hover_detail == "full",
            client=session.client,
        )
        span = snapshot.positions.range(passage.start, passage.end)
        return types.Hover(types.MarkupContent(kind, text), span)

    async def _code_action(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        if document := self._session.documents.get(params.text_document.uri):
            document.focus = params.range.start.line
        actions = await self._diagnostics.offer(params)
        actions += await self._actions.offer(params) + await self._overviews.offer(params)
        self._prefetcher.schedule(params.text_document.uri)
        return actions

    async def _execute(self, params: types.ExecuteCommandParams) -> str | None:
        if params.command == EXPLAIN_SCRIPT:
            return await self._overviews.execute(params)
        await self._actions.execute(params)
        return None

    async def _inlay_hints(self, params: types.InlayHintParams) -> list[types.InlayHint] | None:
        document = self._session.documents.get(params.text_document.uri)
        if document is None or (snapshot := document.snapshot) is None:
            return None
        hints: list[types.InlayHint] | None = []
        if self._session.settings.inlay_hints:
            job = partial(inlay_hints, snapshot, params.range, document.focus)
            hints = await self._session.compute(snapshot, job, bulk=True)
        self._prefetcher.schedule(snapshot.uri)
        return hints
