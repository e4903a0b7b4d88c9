"""The code action that turns a comment into a command."""

import re
from functools import partial
from typing import TYPE_CHECKING

from lsprotocol import types

from bash2com.errors import LimitError
from bash2com.ide.comments import left_alone
from bash2com.lsp.documents import Snapshot
from bash2com.lsp.engine import IsCancelled
from bash2com.lsp.session import Session, versioned_edit
from bash2com.shell.script import Script

if TYPE_CHECKING:
    from bash2com.ide.explainer import Explainer
    from bash2com.suggesting.sites import RequestSite
    from bash2com.suggesting.suggester import Suggester, Suggestion

_TITLE = "Generate command"


class Suggestions:
    def __init__(self, session: Session, kind: types.CodeActionKind) -> None:
        self._session, self._kind = session, kind
        self._suggester: Suggester | None = None
        self._has_snippets = session.capability(
            "workspace.workspace_edit.snippet_edit_support"
        ) and session.capability("workspace.workspace_edit.document_changes")

    async def offer(self, snapshot: Snapshot, offset: int, invoked: bool) -> list[types.CodeAction]:
        line = snapshot.file.line_of(offset)
        start, end = (snapshot.file.line_start(line + step) for step in (0, 1))
        script = snapshot.file.script
        if script is None or not script.text[start:end].lstrip("\ufeff \t").startswith("#"):
            return []
        # The first request loads a network, which no hover should wait for.
        job = partial(self._actions, snapshot, script, line, invoked)
        return await self._session.compute(snapshot, job, bulk=True) or []

    def _actions(
        self,
        snapshot: Snapshot,
        script: Script,
        line: int,
        invoked: bool,
        explainer: "Explainer",
        cancelled: IsCancelled,
    ) -> list[types.CodeAction]:
        from bash2com.suggesting.sites import request_site
        from bash2com.suggesting.suggester import Suggester

        site = request_site(script, line)
        # An editor asks whenever the cursor moves, and a comment above code has its command.
        if site is None or (site.has_code_below and not invoked):
            return []
        if left_alone(script):
            return []
        if self._suggester is None or self._suggester.explainer is not explainer:
            self._suggester = Suggester(explainer)
        try:
            found, reason = self._suggester.suggest(site.text, cancelled), "No suggestion."
        except LimitError as error:
            found, reason = [], str(error)
        if (
            not found
            and invoked
            and self._session.capability("text_document.code_action.disabled_support")
        ):
            return [types.CodeAction(_TITLE, self._kind, disabled=types.CodeActionDisabled(reason))]
        return [
            types.CodeAction(_title(each), self._kind, edit=self._edit(snapshot, site, each.code))
            for each in found
        ]

    def _edit(self, snapshot: Snapshot, site: "RequestSite", code: str) -> types.WorkspaceEdit:
        place, text = snapshot.positions.range(site.offset, site.offset), site.insertion(code)
        snippet = _snippet(text) if self._has_snippets else None
        if snippet is None:
            return self._session.workspace_edit(snapshot, [types.TextEdit(place, text)])
        return versioned_edit(snapshot, [types.SnippetTextEdit(place, types.StringValue(snippet))])


def _title(suggestion: "Suggestion") -> str:
    """A menu has one line for each, and may cut it short, so the risk comes before the summary."""
    explanation = suggestion.explanation
    risks = [f"Risk: {risk.plain()}" for risk in explanation.risks]
    return " \N{EM DASH} ".join(
        [f"{_TITLE}: {suggestion.code}", *risks, explanation.summary.plain()]
    )


def _snippet(text: str) -> str | None:
    """The text with a tab stop on each placeholder, which stays until it is typed over."""
    from bash2com.suggesting.operands import PLACEHOLDER

    stops: dict[str, int] = {}
    snippet, position = "", 0
    for found in PLACEHOLDER.finditer(text):
        stop = stops.setdefault(found[0], len(stops) + 1)
        snippet += f"{_escaped(text[position : found.start()])}${{{stop}:{_escaped(found[0])}}}"
        position = found.end()
    return snippet + _escaped(text[position:]) if stops else None


def _escaped(text: str) -> str:
    return re.sub(r"[$}\\]", r"\\\g<0>", text)
