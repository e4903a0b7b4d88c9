"""Loads the tables of paths, words, variables and calls that make a command a risk."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import tomli

from bash2com.glossary.effects import Harm


class Hazard(NamedTuple):
    match: str
    harm: Harm
    risk: str
    does: Sequence[str] = ("write",)  # `replace` is a write that loses what was there.
    content: str = ""


class Sign(NamedTuple):
    """Words or code that hint at a harm, in a program of which too little is known."""

    harm: Harm
    risk: str
    verb: str = ""
    words: str = ""
    unless: str = ""
    calls: Sequence[str] = ()
    text: str = ""


@cache
def _table(name: str = "hazards") -> dict[str, Any]:
    return tomli.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


# `re` forgets patterns when there are hundreds, and takes longer to find one than to match it.
_pattern = cache(re.compile)


@cache
def paths() -> list[Hazard]:
    return [Hazard(**row) for row in _table()["paths"]]


@cache
def _paths_for(deeds: frozenset[str]) -> list[tuple[re.Pattern[str], Hazard]]:
    return [(_pattern(each.match), each) for each in paths() if not deeds.isdisjoint(each.does)]


def of_path(path: str, *deeds: str) -> list[Hazard]:
    """The hazards of doing any of some things to a path, whatever is written there."""
    return [hazard for pattern, hazard in _paths_for(frozenset(deeds)) if pattern.search(path)]


@cache
def signs(kind: Literal["signs", "code"]) -> list[Sign]:
    return [Sign(**row) for row in _table()[kind]]


@cache
def variables() -> Mapping[str, Hazard]:
    rows = _table()["variables"].items()
    return {name: Hazard(*row) for names, row in rows for name in names.split()}


@cache
def commands() -> Mapping[str, Sequence[Hazard]]:
    table = _table("command_hazards")
    found: dict[str, list[Hazard]] = {}
    for names, rows in table["commands"].items():
        for condition, harm, words in rows:
            for name, pattern in table["patterns"].items():
                condition = condition.replace(f"{{{name}}}", pattern)
            for name in names.split():
                found.setdefault(name, []).append(Hazard(condition, harm, words))
    return found


@cache
def secret_output() -> Mapping[str, Sequence[str]]:
    rows = _table("command_hazards")["secret_output"].items()
    return {name: conditions for names, conditions in rows for name in names.split()}


@cache
def inline() -> Mapping[str, Sequence[str]]:
    """By program: the condition under which it is given code, and the code's language."""
    rows = _table("command_hazards")["inline"].items()
    return {name: row for names, row in rows for name in names.split()}


def runs_tasks(entry_name: str) -> bool:
    return entry_name in _table()["words"]["runners"]


def is_word(kind: Literal["harmless", "talkers", "other_verbs", "senders"], word: str) -> bool:
    return _pattern(_table()["words"][kind]).fullmatch(word) is not None


def risk(name: str) -> tuple[Harm, str]:
    harm, words = _table()["risks"][name]
    return harm, words


def among(kind: Literal["streams", "disks", "connections", "system", "secrets"], path: str) -> bool:
    return _pattern(_table()[kind]).search(path) is not None
