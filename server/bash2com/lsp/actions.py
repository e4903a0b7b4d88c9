"""The code actions: a comment, its other wordings, and comments for a whole file."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified, JsonRpcInvalidParams

from bash2com.hosts.shells import Passage
from bash2com.ide import passages
from bash2com.ide.comments import Edit, insertion
from bash2com.ide.sites import NO_PLACE, Target, has_no_place, left_alone, site_of
from bash2com.lsp.documents import Snapshot
from bash2com.lsp.engine import IsCancelled
from bash2com.lsp.progress import ProgressBars
from bash2com.lsp.session import Session
from bash2com.lsp.suggestions import Suggestions
from bash2com_model.errors import Cancelled

if TYPE_CHECKING:
    from bash2com.ide.explainer import Explainer

KIND = types.CodeActionKind.RefactorRewrite
FILE_KIND = "source.commentFile"
COMMENT_FILE = "bash2com.commentFile"
_GENERATE_TITLE = "Generate comment"
_FILE_TITLE = "Comment this file"
_KINDS = {_GENERATE_TITLE: KIND, _FILE_TITLE: FILE_KIND}
_NOTHING_TO_ADD = "There is nothing to add: a comment would only repeat the code."
# In a longer script, the light bulb leaves it to the chosen action to see if comments are safe.
_CHECKED_AT_ONCE_CHARS = 20_000


class Actions:
    def __init__(self, session: Session) -> None:
        self.progress = ProgressBars(session)
        self._session = session
        self._suggestions = Suggestions(session, KIND)
        resolved = session.capability("text_document.code_action.resolve_support.properties")
        self._can_resolve = "edit" in (resolved or ())

    async def offer(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        document = self._session.documents.get(params.text_document.uri)
        only = [getattr(kind, "value", kind) for kind in params.context.only or [""]]
        kinds = [
            kind
            for kind in (KIND.value, FILE_KIND)
            if any(not wanted or f"{kind}.".startswith(f"{wanted}.") for wanted in only)
        ]
        if document is None or not kinds:
            return []
        # Editors ask whenever the cursor moves. Only a request by the user is worth inference.
        invoked = params.context.trigger_kind != types.CodeActionTriggerKind.Automatic
        if document.snapshot:
            for_file = kinds == [FILE_KIND]
            actions = await self._offer(document.snapshot, params, invoked, for_file)
        else:
            actions = self._refused(document.refusal or "", invoked and not document.is_foreign)
        return [action for action in actions if action.kind in kinds]

    def _refused(self, reason: str, invoked: bool) -> list[types.CodeAction]:
        """Actions that only say why there are none, as a disabled one or by a message."""
        if not invoked:
            return []
        if not self._session.capability("text_document.code_action.disabled_support"):
            self._session.tell(reason)
            return []
        disabled = types.CodeActionDisabled(reason)
        return [types.CodeAction(title, kind, disabled=disabled) for title, kind in _KINDS.items()]

    async def _offer(
        self, snapshot: Snapshot, params: types.CodeActionParams, invoked: bool, for_file: bool
    ) -> list[types.CodeAction]:
        file = snapshot.file
        careful = invoked or not self._can_resolve or len(file.text) <= _CHECKED_AT_ONCE_CHARS
        if careful and (reason := await self._left_alone(snapshot)):
            return self._refused(reason, invoked)
        start, end = sorted(map(snapshot.positions.offset, (params.range.start, params.range.end)))
        if file.script is None and not for_file:
            placeless = await self._session.compute(
                snapshot, lambda *_: [*map(has_no_place, _selected(snapshot, start, end))]
            )
            # Outside the shell code, the host's own language server has the menu to itself.
            if not placeless or all(placeless):
                return self._refused(NO_PLACE, invoked and bool(placeless))
        job = partial(self._actions, snapshot, start, end, invoked)
        comments = await self._session.compute(snapshot, job) or []
        # A selection of several lines asks for comments on its statements.
        if file.line_of(start) != file.line_of(max(start, end - 1)):
            return comments
        return await self._suggestions.offer(snapshot, start, invoked) + comments

    async def _left_alone(self, snapshot: Snapshot) -> str | None:
        # No hover may wait behind the reading of a long script.
        bulk = len(snapshot.file.text) > _CHECKED_AT_ONCE_CHARS
        return await self._session.compute(
            snapshot, lambda *_: left_alone(snapshot.file), bulk=bulk
        )

    async def resolve(self, action: types.CodeAction) -> types.CodeAction:
        match action.data:
            case {"uri": str(uri), "version": int(version), "start": int(start), "end": int(end)}:
                snapshot = self._session.snapshot(uri)
            case _:
                return action
        if snapshot and snapshot.version == version:
            whole_file = action.kind == FILE_KIND
            edits = await self._comment(snapshot, start, end, None, whole_file=whole_file)
            if not snapshot.outdated:
                action.edit = self._session.workspace_edit(snapshot, edits) if edits else None
                return action
        raise JsonRpcContentModified("The document has changed. Ask for the action again.")

    async def execute(self, params: types.ExecuteCommandParams) -> None:
        match params.command, params.arguments:
            case command, [str(uri)] if command == COMMENT_FILE:
                document = self._session.documents.get(uri)
            case _:
                raise JsonRpcInvalidParams("A command is one that the server named, with a URI.")
        if document and document.refusal:
            self._session.tell(document.refusal, types.MessageType.Warning)
        if document is None or (snapshot := document.snapshot) is None:
            return
        size = len(snapshot.file.text)
        edits = await self._comment(snapshot, 0, size, params.work_done_token, whole_file=True)
        if snapshot.outdated:
            self._session.tell("The document changed meanwhile, so no comments were added.")
        elif edits:
            # One edit for all the comments is one undo step.
            edit = types.ApplyWorkspaceEditParams(
                self._session.workspace_edit(snapshot, edits), _FILE_TITLE
            )
            await self._session.protocol.send_request_async(types.WORKSPACE_APPLY_EDIT, edit)

    def _actions(
        self,
        snapshot: Snapshot,
        start: int,
        end: int,
        invoked: bool,
        explainer: "Explainer",
        cancelled: IsCancelled,
    ) -> list[types.CodeAction]:
        file = snapshot.file
        found = _targets(snapshot, start, end, cancelled, careful=invoked or not self._can_resolve)
        # Until an action is resolved, it matters only whether there are none, one or several.
        targets = list(islice(found, 2) if self._can_resolve else found)
        actions, width = [], self._session.settings.comment_width
        if targets and self._can_resolve:
            actions.append(_unresolved(_GENERATE_TITLE, snapshot, start, end))
        elif edits := self._edits(snapshot, targets, len(targets) > 1, explainer, cancelled):
            edit = self._session.workspace_edit(snapshot, edits)
            actions.append(types.CodeAction(_GENERATE_TITLE, KIND, edit=edit))

        if invoked and len(targets) == 1:
            for wording in passages.wordings(explainer, targets[0].passage, cancelled)[1:]:
                edits = [_text_edit(snapshot, insertion(targets[0].site, wording, width))]
                edit = self._session.workspace_edit(snapshot, edits)
                actions.append(types.CodeAction(f"Comment: {wording.plain()}", KIND, edit=edit))

        if targets or (invoked and any(_targets(snapshot, 0, len(file.text), cancelled))):
            if self._session.capability("workspace.apply_edit"):
                command = types.Command(_FILE_TITLE, COMMENT_FILE, arguments=[snapshot.uri])
                actions.append(types.CodeAction(_FILE_TITLE, FILE_KIND, command=command))
            elif self._can_resolve:
                actions.append(_unresolved(_FILE_TITLE, snapshot, 0, len(file.text)))
        return actions

    async def _comment(
        self,
        snapshot: Snapshot,
        start: int,
        end: int,
        token: types.ProgressToken | None,
        *,
        whole_file: bool = False,
    ) -> list[types.TextEdit] | None:
        """Comments for a span, with a progress bar when it holds several statements."""
        if reason := await self._left_alone(snapshot):
            self._session.tell(reason)
            return None
        compute = partial(self._session.compute, snapshot)
        if not whole_file:
            first = await compute(
                lambda _, stop: [*islice(_targets(snapshot, start, end, stop), 2)]
            )
            if not first or len(first) == 1:
                return await compute(partial(self._edits, snapshot, first or [], False))

        async with self.progress.show("Writing comments", token) as progress:

            def job(explainer: "Explainer", cancelled: IsCancelled) -> list[types.TextEdit]:
                def stopped() -> bool:
                    return progress.cancelled or cancelled()

                if whole_file:
                    return self._file_edits(snapshot, explainer, stopped, progress.advance)
                targets = list(_targets(snapshot, start, end, stopped))
                return self._edits(snapshot, targets, True, explainer, stopped, progress.advance)

            edits = await compute(job, bulk=True)
        if progress.cancelled:
            return None
        if edits == []:
            placeless = await compute(
                lambda *_: any(map(has_no_place, snapshot.file.passages_between(start, end))),
                bulk=True,
            )
            self._session.tell(NO_PLACE if placeless else _NOTHING_TO_ADD)
        return edits

    def _edits(
        self,
        snapshot: Snapshot,
        targets: list[Target],
        informative_only: bool,
        explainer: "Explainer",
        cancelled: IsCancelled,
        advance: Callable[[int, int], None] | None = None,
    ) -> list[types.TextEdit]:
        width = self._session.settings.comment_width
        written = (
            passages.all_comments(explainer, targets, width, cancelled)
            if informative_only
            else (
                insertion(site, passages.explain(explainer, one, cancelled, True).summary, width)
                for one, site in targets
            )
        )
        return _gathered(snapshot, written, len(targets), advance)

    def _file_edits(
        self,
        snapshot: Snapshot,
        explainer: "Explainer",
        cancelled: IsCancelled,
        advance: Callable[[int, int], None],
    ) -> list[types.TextEdit]:
        from bash2com.ide import choosing  # No hover needs it.

        found = choosing.candidates(snapshot.file.passages(), cancelled)
        width = self._session.settings.comment_width
        written = choosing.comments(explainer, found, width, cancelled)
        return _gathered(snapshot, written, len(found), advance)


def _gathered(
    snapshot: Snapshot,
    written: Iterable[Edit | None],
    total: int,
    advance: Callable[[int, int], None] | None,
) -> list[types.TextEdit]:
    edits = []
    for done, edit in enumerate(written, 1):
        if edit:
            edits.append(_text_edit(snapshot, edit))
        if advance:
            advance(done, total)
    return edits


def _text_edit(snapshot: Snapshot, edit: Edit) -> types.TextEdit:
    return types.TextEdit(snapshot.positions.range(edit.start, edit.end), edit.text)


def _unresolved(title: str, snapshot: Snapshot, start: int, end: int) -> types.CodeAction:
    data: dict[str, Any] = {"uri": snapshot.uri, "version": snapshot.version}
    return types.CodeAction(title, _KINDS[title], data=data | {"start": start, "end": end})


def _selected(snapshot: Snapshot, start: int, end: int) -> Iterable[Passage]:
    """The statements that a selection touches, or else the one that the cursor means."""
    file = snapshot.file
    if start < end:
        return file.passages_between(start, end)
    statement = file.passage_at(start)
    # A comment goes above the first statement of a line, and then speaks for all of that line.
    line = snapshot.positions.position(statement.start if statement else start).line
    line_start, line_end = snapshot.positions.line_span(line)
    return islice(file.passages_between(line_start, line_end), 1)


def _targets(
    snapshot: Snapshot, start: int, end: int, cancelled: IsCancelled, careful: bool = True
) -> Iterator[Target]:
    for statement in _selected(snapshot, start, end):
        if cancelled():
            raise Cancelled
        if not statement.problem and (site := site_of(statement, careful)):
            yield Target(statement, site)
