"""Loads `hazards.toml`: the paths that make an ordinary effect a risk."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from bash2com.glossary.effects import Harm


class Hazard(NamedTuple):
    match: str
    harm: Harm
    risk: str
    does: Sequence[str] = ("write",)  # `replace` is a write that loses what was there.
    content: str = ""


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("hazards.toml").read_text(encoding="utf-8"))


@cache
def paths() -> list[Hazard]:
    return [Hazard(**row) for row in _table()["paths"]]


def risk(name: str) -> tuple[Harm, str]:
    harm, words = _table()["risks"][name]
    return harm, words


def among(kind: Literal["streams", "disks", "connections", "system", "secrets"], path: str) -> bool:
    return re.search(_table()[kind], path) is not None
