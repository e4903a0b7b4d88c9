"""The overview of a whole script: the shebang's hover, and the action that shows it as a page."""

import contextlib
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote
from weakref import WeakKeyDictionary

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from bash2com.lsp.documents import Snapshot
from bash2com.lsp.engine import IsCancelled
from bash2com.lsp.session import Session
from bash2com.phrasing.overview.claims import Page
from bash2com.text.prose import Text

if TYPE_CHECKING:
    from bash2com.ide.explainer import Explainer

OVERVIEW_KIND = "source.explainScript"
EXPLAIN_SCRIPT = "bash2com.explainScript"
_TITLE = "Explain this script"
_SHEBANG = re.compile(r"\ufeff?#![^\r\n]*")


class _Remembered(NamedTuple):
    page: Page
    is_current: Callable[[], bool]


class Overviews:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._known: WeakKeyDictionary[Snapshot, _Remembered] = WeakKeyDictionary()

    async def hover(self, snapshot: Snapshot, kind: types.MarkupKind) -> types.Hover | None:
        page = await self._page(snapshot)
        if page is None:
            return None
        markdown = kind is types.MarkupKind.Markdown
        render = Text.markdown if markdown else Text.plain
        blocks = [render(page.summary)]
        for section in page.sections:
            if section.warns or self._session.settings.hover_detail == "full":
                blocks.append(f"**{section.title}**" if markdown else section.title)
                blocks.append("\n".join(f"- {render(row)}" for row in section.rows))
        span = snapshot.positions.range(0, shebang_end(snapshot))
        return types.Hover(types.MarkupContent(kind, "\n\n".join(blocks)), span)

    async def offer(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        """Unless source actions are asked for, it is only on a shebang or an opening comment."""
        snapshot = self._session.snapshot(params.text_document.uri)
        only = [getattr(kind, "value", kind) for kind in params.context.only or ()]
        if snapshot is None:
            return []
        if not only:
            on_top = params.range.start.line == 0 and snapshot.file.text.startswith(
                ("#", "\ufeff#")
            )
            wanted = on_top and snapshot.file.script is not None
        elif wanted := any(f"{OVERVIEW_KIND}.".startswith(f"{kind}.") for kind in only):
            wanted = bool(await self._session.compute(snapshot, lambda *_: _has_shell(snapshot)))
        command = types.Command(_TITLE, EXPLAIN_SCRIPT, arguments=[snapshot.uri])
        return [types.CodeAction(_TITLE, OVERVIEW_KIND, command=command)] if wanted else []

    async def execute(self, params: types.ExecuteCommandParams) -> str | None:
        """Show the page, and return it too, for a client that has a better place for it."""
        match params.arguments:
            case [str(uri)]:
                document = self._session.documents.get(uri)
            case _:
                raise JsonRpcInvalidParams(f"{EXPLAIN_SCRIPT} takes a URI.")
        if document and document.refusal:
            self._session.tell(document.refusal, types.MessageType.Warning)
        if document is None or (snapshot := document.snapshot) is None:
            return None
        if (page := await self._page(snapshot)) is None:
            if snapshot.outdated:
                self._session.tell("The document changed meanwhile. Ask again.")
            return None
        from bash2com.ide.overview import as_plain_text

        name = unquote(uri.rpartition("/")[2].partition("?")[0])
        text = as_plain_text(name, page)
        if not await self._opened(name, text):
            self._session.tell(text)
        return text

    async def _opened(self, name: str, text: str) -> bool:
        """The protocol can show a document only by its URI, so the page is given a file."""
        if not self._session.capability("window.show_document.support"):
            return False
        with contextlib.suppress(JsonRpcException, OSError):
            # Each page has a folder, so that no editor takes it for a change to an earlier one.
            folder = Path(mkdtemp(dir=self._folder.name))
            path = folder / (re.sub(r"[^\w.-]", "_", name)[:100] + ".overview.txt")
            path.write_text(text, encoding="utf-8")
            result = await self._session.protocol.send_request_async(
                types.WINDOW_SHOW_DOCUMENT, types.ShowDocumentParams(path.as_uri(), take_focus=True)
            )
            return bool(result and result.success)
        return False

    @cached_property
    def _folder(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="bash2com-", ignore_cleanup_errors=True)

    def clear_away(self) -> None:
        if "_folder" in vars(self):
            self._folder.cleanup()

    async def _page(self, snapshot: Snapshot) -> Page | None:
        def remembered() -> Page | None:
            known = self._known.get(snapshot)
            return known.page if known and known.is_current() else None

        def job(_: "Explainer", cancelled: IsCancelled) -> Page:
            from bash2com.ide.overview import Overviewer

            if page := remembered():  # An earlier request was ahead of this one in the queue.
                return page
            overviewer = Overviewer(snapshot.file, cancelled)
            page = overviewer.on_one_page()
            self._known[snapshot] = _Remembered(page, overviewer.sourced.is_current)
            return page

        return remembered() or await self._session.compute(snapshot, job, bulk=True)


def shebang_end(snapshot: Snapshot) -> int:
    """0 if it has none."""
    found = _SHEBANG.match(snapshot.file.text) if snapshot.file.script else None
    return found.end() if found else 0


def _has_shell(snapshot: Snapshot) -> bool:
    return next(snapshot.file.shells(), None) is not None
