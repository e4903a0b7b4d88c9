"""Finds the statements of an SQL text that drop, delete, overwrite or grant something."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?(?:\*/|\Z)"""
    r"""|(?P<word>(?:'[^']*(?:'|\Z)|"[^"]*"|`[^`]*`|[\w$.{}@%*\\])+|[;(),=])""",
    re.S,
)
_HOLDS_DATA = ("DATABASE", "SCHEMA", "TABLE", "TABLESPACE", "OWNED", "KEYSPACE")
_ACCOUNTS = ("USER", "ROLE", "LOGIN")
_FILLERS = ("IF", "NOT", "EXISTS", "ONLY", "TABLE", "FROM", "BY", "CONCURRENTLY", "VIEW", "IGNORE")
_NO_COLUMNS = ("CONSTRAINT", "INDEX", "KEY", "PRIMARY", "FOREIGN", "DEFAULT", "NOT", "CHECK")
_ALWAYS = (["TRUE"], ["1"], ["1", "=", "1"])
_VERBS = ("SELECT", "INSERT", "UPDATE", "DELETE")
_MOST_DEPTH = 8
Kind: TypeAlias = Literal[
    "drop",
    "remove",
    "empty",
    "delete",
    "overwrite",
    "grant",
    "publish",
    "password",
    "unguard",
    "logs",
]


class Change(NamedTuple):
    kind: Kind
    name: str  # Of the table or the like; for a grant, of who gets it.


def changes(text: str) -> Iterator[Change]:
    """Those of rows are left out if their transaction is rolled back."""
    pending: list[Change] | None = None
    for words in _statements(text):
        keys = [word.upper() for word in words]
        found = list(_statement(words))
        if keys[0] == "BEGIN" or keys[:2] == ["START", "TRANSACTION"]:
            yield from pending or ()
            pending = []
        elif keys[0] == "ROLLBACK" and "TO" not in keys:
            pending = None
        elif pending is not None and keys[0] in (*_VERBS, "WITH", "EXPLAIN"):
            pending += found
        else:
            # In MySQL, most other statements commit.
            yield from (*(pending or ()), *found)
            pending = None
    yield from pending or ()


def _statements(text: str) -> Iterator[list[str]]:
    words: list[str] = []
    for token in _TOKEN.finditer(text):
        if token["word"] == ";":
            yield from [words] if words else ()
            words = []
        elif token["word"]:
            words.append(token["word"])
    yield from [words] if words else ()


def _parted(words: list[str]) -> tuple[list[str], list[list[str]]]:
    """The words outside parentheses, and those inside each outermost pair."""
    outside: list[str] = []
    groups: list[list[str]] = []
    depth = 0
    for word in words:
        depth -= word == ")" and depth > 0
        if depth:
            groups[-1].append(word)
        elif word == "(":
            groups.append([])
        else:
            outside.append(word)
        depth += word == "("
    return outside, groups


def _statement(every: list[str], depth: int = 0) -> Iterator[Change]:
    words, groups = _parted(every)
    keys = [word.upper() for word in words]
    if len(keys) < 2 or depth > _MOST_DEPTH:
        return
    if keys[0] in ("EXPLAIN", "WITH"):
        start = next((i for i, key in enumerate(keys) if key in (*_VERBS, "WITH") and i), None)
        asked = {*keys[:start], *(word.upper() for group in groups[:1] for word in group)}
        if keys[0] == "WITH" or not asked.isdisjoint(("ANALYZE", "ANALYSE")):
            for inner in (*groups, words[start:] if start else []):
                yield from _statement(inner, depth + 1)
    else:
        yield from _plain(words, keys)


def _plain(words: list[str], keys: list[str]) -> Iterator[Change]:
    def names_after(index: int) -> list[str]:
        rest = [word for word in words[index + 1 :] if word.upper() not in _FILLERS]
        count = next((i for i, word in enumerate(rest[1::2]) if word != ","), len(rest)) + 1
        return rest[::2][:count]

    def each(kind: Kind, index: int) -> Iterator[Change]:
        return (Change(kind, name) for name in names_after(index))

    verb, text = keys[0], f" {' '.join(keys)} "
    condition = keys[keys.index("WHERE") + 1 :] if "WHERE" in keys else ["TRUE"]
    all_rows = condition in _ALWAYS and {"LIMIT", "JOIN", "USING", "TOP"}.isdisjoint(keys)
    if verb == "DROP" and keys[1] != "TEMPORARY":
        yield from each("drop" if keys[1] in _HOLDS_DATA else "remove", 1)
    elif verb == "TRUNCATE":
        yield from each("empty", 0)
    elif verb == "DELETE":
        yield from each("empty" if all_rows else "delete", 0)
    elif verb == "UPDATE" and all_rows and "SET" in keys:
        yield from each("overwrite", 0)
    elif keys[:2] == ["ALTER", "TABLE"]:
        dropped = re.findall(r" (?:DROP|TRUNCATE|DELETE) (\S+)", text)
        if any(word not in _NO_COLUMNS for word in dropped):
            yield from each("delete", 1)
        if re.search(" DISABLE (ROW LEVEL SECURITY|TRIGGER) ", text):
            yield from each("unguard", 1)
    elif verb == "GRANT" and "TO" in keys:
        to = keys.index("TO")
        if keys[to + 1 : to + 2] == ["PUBLIC"]:
            yield Change("publish", "")
        elif keys[1] in ("ALL", "SUPER", "DBA", "SYSDBA", "POSTGRES", "RDS_SUPERUSER"):
            yield from each("grant", to)
    elif verb in ("CREATE", "ALTER") and keys[1] in _ACCOUNTS and "SUPERUSER" in keys:
        yield from each("grant", 1)
    elif verb == "ALTER" and keys[1] in _ACCOUNTS and re.search(" (PASSWORD ['$N]|BY )", text):
        yield from each("password", 1)
    elif re.match(" (RESET MASTER|RESET BINARY LOGS|PURGE (BINARY|MASTER) LOGS) ", text):
        yield Change("logs", "")
    elif keys[:3] == ["SET", "PASSWORD", "FOR"]:
        yield from each("password", 2)
