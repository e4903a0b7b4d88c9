"""`bash2com comment`."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Literal

from bash2com.cli.diff import unified_diff
from bash2com.cli.drafts import Plan, drafts
from bash2com.cli.files import replace_text
from bash2com.cli.terminal import complain, write_exactly
from bash2com.errors import Bash2ComError
from bash2com.ide.comments import applied
from bash2com.ide.explainer import Explainer


def comment(
    explainer: Explainer, names: Sequence[str], output: Literal["text", "diff", "write"], plan: Plan
) -> int:
    """Comment each file. One that fails gets a message, and the others go on."""
    status = 0
    separator = ""
    seen: set[Path] = set()
    with closing(drafts(explainer, names, plan)) as pending:
        for name, drafted in zip(names, pending, strict=True):
            try:
                draft = drafted()
                path = Path(name).resolve()
                if output == "diff" and path in seen:
                    continue  # A patch that changes a file twice does not apply.
                seen.add(path)
                for remark in draft.remarks:
                    complain(f"{name}: {remark}")
                if output == "diff":
                    write_exactly(unified_diff(_patch_name(path), draft.text, draft.edits))
                elif output == "text" and draft.text:
                    write_exactly(separator + applied(draft.text, draft.edits))
                    separator = "" if draft.text.endswith("\n") else "\n"
                elif draft.edits:
                    replace_text(name, draft.text, applied(draft.text, draft.edits))
            except Bash2ComError as error:
                complain(f"{name}: {error}")
                status = 1
    return status


def _patch_name(path: Path) -> str:
    """Patch tools follow neither symbolic links nor `..`, so name the real file."""
    here = Path.cwd()
    return path.relative_to(here if path.is_relative_to(here) else path.anchor).as_posix()
