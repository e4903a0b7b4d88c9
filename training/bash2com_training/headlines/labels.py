"""Reads the labelled scripts. training/data/README.md describes their format."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bash2com.shell.script import Script, Statement

FOLDER = Path(__file__).parents[2] / "data" / "headlines"
_LABEL = re.compile(r"\s*#(>|=|\+|-)>?(?: (.*))?$")


class Labels(NamedTuple):
    """Of one line."""

    headline: str = ""  # Written freely.
    picked: str = ""  # From the grammar's headlines.
    comment: str | None = None  # From the grammar's comments; empty if none is worth keeping.


class Project(NamedTuple):
    name: str
    text: str  # Without the labels.
    labels: dict[int, Labels]  # By line, from 1.

    def statements(self) -> Iterator[tuple[Script, Statement, Labels]]:
        """The first of each line that has a headline."""
        script, pending = Script(self.text), dict(self.labels)
        for statement in script.statements():
            if statement.node and (labels := pending.pop(statement.line, Labels())).headline:
                yield script, statement, labels


def projects() -> list[Project]:
    return [_read(path) for path in sorted(FOLDER.glob("*.sh"))]


def _read(path: Path) -> Project:
    labels: dict[int, Labels] = {}
    code: list[str] = []
    for line in path.read_text(encoding="utf-8").splitlines(keepends=True):
        if found := _LABEL.match(line):
            field = {">": "headline", "=": "picked"}.get(found[1], "comment")
            own = labels.get(len(code) + 1, Labels())
            labels[len(code) + 1] = own._replace(**{field: found[2] or ""})
        else:
            code.append(line)
    return Project(path.stem, "".join(code), labels)
