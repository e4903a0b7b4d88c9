"""What every feature needs: the client, its documents and settings, and the engine."""

import asyncio
from collections.abc import Coroutine, Sequence
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.uris import to_fs_path

from bash2com.errors import Bash2ComError
from bash2com.lsp.documents import Answers, Document, Snapshot
from bash2com.lsp.engine import Engine, Job, Status
from bash2com.lsp.positions import Counting
from bash2com.lsp.settings import Settings, read_settings
from bash2com.lsp.transport import Protocol
from bash2com_model.errors import Cancelled, ModelError

T = TypeVar("T")
STATUS = "bash2com/status"


class Session:
    def __init__(self, protocol: Protocol, params: types.InitializeParams) -> None:
        self.protocol = protocol
        self.counting = Counting.of(params)
        self.client = params.client_info.name if params.client_info else ""
        self.documents: dict[str, Document] = {}
        self.settings = Settings()
        self.engine = Engine(self.warn, self._announce)
        self._params = params
        self._warned: set[str] = set()
        self._setting_problems: list[str] = []
        self._tasks: set[asyncio.Task[None]] = set()
        folder = params.workspace_folders[0].uri if params.workspace_folders else params.root_uri
        root = to_fs_path(folder) if folder else None
        self._root = Path(root) if root else None

    def capability(self, path: str) -> Any:
        """A client capability by its dotted name, or None where any step is absent."""
        value: Any = self._params.capabilities
        for name in path.split("."):
            value = value.get(name) if isinstance(value, dict) else getattr(value, name, None)
        return value

    def snapshot(self, uri: str) -> Snapshot | None:
        document = self.documents.get(uri)
        return document.snapshot if document else None

    def configure(self, workspace_settings: object) -> None:
        """Apply the workspace's settings on top of the initialisation options."""
        before = self.settings
        self.settings, problems = read_settings(
            self._params.initialization_options, workspace_settings, root=self._root
        )
        for problem in problems:
            if problem not in self._setting_problems:
                self.tell(problem, types.MessageType.Warning)
        self._setting_problems = problems

        for document in self.documents.values():
            document.turn_off(self.settings.hosts_off)
        reloading = self.engine.choose(self.settings.model, self.settings.device)
        if reloading:
            self._warned.clear()
            for document in self.documents.values():
                if document.snapshot:
                    document.snapshot.answers = Answers()
            if self.protocol.started:
                self._announce(self.engine.status)
        answers_change = reloading or before.hosts_off != self.settings.hosts_off
        hints_changed = before.inlay_hints != self.settings.inlay_hints or (
            answers_change and self.settings.inlay_hints
        )
        can_refresh = self.capability("workspace.inlay_hint.refresh_support")
        if hints_changed and can_refresh and self.protocol.started:
            self.protocol.send_request(types.WORKSPACE_INLAY_HINT_REFRESH)

    async def compute(self, snapshot: Snapshot, job: Job[T], *, bulk: bool = False) -> T | None:
        """The result of `job`, or None if it failed, was stopped, or the document has changed."""
        try:
            result = await self.engine.run(job, lambda: snapshot.outdated, bulk=bulk)
        except Cancelled:
            return None
        except (Bash2ComError, ModelError) as error:
            self.warn(str(error))
            return None
        return None if snapshot.outdated else result

    def workspace_edit(
        self, snapshot: Snapshot, edits: list[types.TextEdit]
    ) -> types.WorkspaceEdit:
        if self.capability("workspace.workspace_edit.document_changes"):
            return versioned_edit(snapshot, edits)
        return types.WorkspaceEdit(changes={snapshot.uri: edits})

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Start a task and keep it alive, as the loop holds tasks only weakly."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def tell(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.protocol.notify(
            types.WINDOW_SHOW_MESSAGE, types.ShowMessageParams(kind, f"bash2com: {message}")
        )

    def warn(self, message: str) -> None:
        """Show a problem once, however many requests run into it."""
        if message not in self._warned:
            self._warned.add(message)
            self.tell(message, types.MessageType.Warning)

    def _announce(self, status: Status) -> None:
        # Some editors complain of a notification that they do not know.
        if self.capability("experimental.bash2comStatus"):
            self.protocol.notify(STATUS, status)


def versioned_edit(
    snapshot: Snapshot, edits: Sequence[types.TextEdit | types.SnippetTextEdit]
) -> types.WorkspaceEdit:
    document = types.OptionalVersionedTextDocumentIdentifier(snapshot.uri, snapshot.version)
    return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(document, edits)])
