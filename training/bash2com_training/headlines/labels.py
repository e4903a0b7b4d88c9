"""Reads the labelled scripts. training/data/README.md describes their format."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bash2com.shell.script import Script, Statement

FOLDER = Path(__file__).parents[2] / "data" / "headlines"
_LABEL = re.compile(r"\s*#(>>?|=) (.*)")


class Labelled(NamedTuple):
    project: str
    script: Script
    statement: Statement
    headline: str  # Written freely.
    is_kept: bool  # As a comment in the file.
    picked: str  # From the grammar's headlines; empty if none was.


def projects() -> list[Path]:
    return sorted(FOLDER.glob("*.sh"))


def labelled(path: Path) -> Iterator[Labelled]:
    labels: dict[int, dict[str, str]] = {}
    code: list[str] = []
    for line in path.read_text(encoding="utf-8").splitlines(keepends=True):
        if found := _LABEL.match(line):
            labels.setdefault(len(code) + 1, {})[found[1]] = found[2]
        else:
            code.append(line)
    script = Script("".join(code))
    for statement in script.statements():
        if statement.node and (own := labels.pop(statement.line, None)):
            headline = own.get(">>") or own[">"]
            yield Labelled(path.stem, script, statement, headline, ">>" in own, own.get("=", ""))
