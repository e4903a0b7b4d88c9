"""Finds the statements of an SQL text that drop, delete or grant something."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?(?:\*/|\Z)|'[^']*(?:'|\Z)|(?P<word>(?:"[^"]*"|`[^`]*`|[\w$.{}])+|;)""", re.S
)
_HOLDS_DATA = ("DATABASE", "SCHEMA", "TABLE", "TABLESPACE", "OWNED", "USER", "ROLE")
_FILLERS = ("IF", "EXISTS", "ONLY", "TABLE", "FROM", "BY")


class Change(NamedTuple):
    kind: Literal["drop", "empty", "delete", "grant"]
    name: str  # Of the table or the like; for a grant, of who gets it.


def changes(text: str) -> Iterator[Change]:
    words: list[str] = []
    for token in _TOKEN.finditer(text + "\n;"):
        if token["word"] == ";":
            yield from _statement(words) if words[1:] else ()
            words = []
        elif token["word"]:
            words.append(token["word"])


def _statement(words: list[str]) -> Iterator[Change]:
    keys = [word.upper() for word in words]

    def name_after(index: int) -> str:
        return next((word for word in words[index + 1 :] if word.upper() not in _FILLERS), "")

    if keys[0] == "DROP" and keys[1] in _HOLDS_DATA:
        yield Change("drop", name_after(1))
    elif keys[0] == "TRUNCATE" or (keys[0] == "DELETE" and "WHERE" not in keys):
        yield Change("empty", name_after(0))
    elif keys[0] == "DELETE":
        yield Change("delete", name_after(0))
    elif keys[:2] == ["ALTER", "TABLE"] and " DROP COLUMN " in " ".join(keys):
        yield Change("delete", name_after(1))
    elif keys[:2] == ["GRANT", "ALL"] and "TO" in keys:
        yield Change("grant", name_after(keys.index("TO")))
    elif keys[0] in ("CREATE", "ALTER") and keys[1] in ("USER", "ROLE") and "SUPERUSER" in keys:
        yield Change("grant", name_after(1))
