"""The variables that stand for a host's expressions in shell code, and the way back from them."""

import re
from dataclasses import fields, is_dataclass, replace
from itertools import count
from typing import Any, TypeVar

from bash2com.hosts.traced import Expression, Traced
from bash2com.shell.walk import Source, readable, words
from bash2com.shell.words import segments

T = TypeVar("T")
_LONGEST_HINT = 12


class StandIns:
    """A name ends in its expression's words, which tell as much as a variable's: `$(GOFLAGS)`."""

    def __init__(self, shell: Traced) -> None:
        self.places: list[tuple[int, int, Expression]] = []  # In the host's text.
        self.shell = shell
        self._shown: list[tuple[str, bool]] = []
        found = list(shell.opaque())
        if not found:
            return
        taken = set(re.findall(r"(?=_(\d+)_)", shell.text))
        self._prefix = next(f"_{number}_" for number in count() if str(number) not in taken)
        quoted = _single_quoted(shell.text)
        numbers: dict[tuple[str, bool], int] = {}
        changes = []
        for offset, expression in found:
            self.places.append((shell.starts[offset], shell.ends[offset], expression))
            # After `$` or `\`, the pasted text would be read in some other way.
            joined = shell.text[offset - 1 : offset]
            joined = joined if joined in "$\\" and offset not in quoted else ""
            joined = "" if joined and shell.text.endswith("\\", 0, offset - 1) else joined
            shown = joined + re.sub(r"\\?\n\s*", " ", expression.shown)
            name = f"{self._prefix}{numbers.setdefault((shown, offset in quoted), len(numbers))}_"
            hint = "_".join(re.findall("[A-Za-z]+", shown))[-_LONGEST_HINT:]
            text = name if expression.is_name else f"${{{name}{hint}}}"
            # The host pastes into single quotes too.
            changes.append(
                (offset - len(joined), offset + 1, f"'\"{text}\"'" if offset in quoted else text)
            )
        self.shell, self._shown = shell.replaced(changes), list(numbers)
        name = rf"{self._prefix}(\d+)_[A-Za-z_]*"
        cut_short = r"""(?:'")?\$\{?_[\d_]*[A-Za-z_]*(?=…)"""
        self._names = re.compile(rf"""{cut_short}|('")?(?:\$\{{{name}\}}|\$?{name})("'|"(?=…))?""")

    def restored(self, value: T) -> T:
        """Text, or plain data that holds text, in the host's own spelling."""
        return self._restored(value) if self._shown else value

    def _restored(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._names.sub(self._spelling, value)
        if isinstance(value, tuple | list | frozenset):
            items = map(self._restored, value)
            return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
        if is_dataclass(value) and not isinstance(value, type):
            names = (field.name for field in fields(value))
            return replace(value, **{name: self._restored(getattr(value, name)) for name in names})
        return value

    def _spelling(self, found: re.Match[str]) -> str:
        number = found[2] or found[3]
        if number is None:  # A long quotation was cut short in the middle of a name.
            return ""
        if int(number) >= len(self._shown):
            return found[0]
        shown, quoted = self._shown[int(number)]
        return shown if quoted else f"{found[1] or ''}{shown}{found[4] or ''}"


def _single_quoted(text: str) -> set[int]:
    body = readable(text) if "'" in text else None
    return {
        offset
        for command in Source(text).walk(body or ())
        for word in (*words(command), *(r.target for r in getattr(command, "redirects", ())))
        if "'" in word.text
        for segment in segments(word)
        if segment.source.text.startswith("'") and segment.inner_start > segment.source.start
        for offset in range(segment.source.start, segment.source.end)
    }
