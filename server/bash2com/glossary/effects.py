"""The effects that glossary entries declare. docs/effects.md describes each key."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal[
    "read",
    "write",
    "delete",
    "permissions",
    "download",
    "upload",
    "install",
    "uninstall",
    "process",
    "configure",
    "privilege",
    "decode",
    "run",
    # The rest come from the shell itself, and no entry declares them.
    "call",
    "print",
    "exit",
    "unknown",
]
# Worst first.
Harm: TypeAlias = Literal[
    "disk", "code", "secret", "access", "protection", "startup", "loss", "outage", "removal"
]
STANDARD_INPUT = "stdin"
HOWS: dict[str, tuple[str, ...]] = {
    "write": ("", "append", "edit", "create"),
    "delete": ("", "empty", "moved"),
    "run": ("command", "script", "file", "sql", "code"),
}
_ON_PATHS = ("read", "write", "delete", "permissions")


@dataclass(frozen=True, eq=False)
class Rule:
    does: Kind
    target: str = ""
    operands: str | None = None
    when: str = ""
    match: str = ""
    on: str = ""
    how: str = ""
    tree: bool = False
    possible: bool = False
    say: str = ""
    risk: str = ""
    harm: Harm | None = None
    # Of what is run.
    place: Literal["", "host", "container"] = ""
    at: str = ""
    input: str = ""
    later: bool = False

    @property
    def on_path(self) -> bool:
        return self.does in _ON_PATHS and not self.on
