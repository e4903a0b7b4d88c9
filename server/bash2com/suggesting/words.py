"""Loads what is known of the words of requests."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import tomli

PLAIN_WORDS = Path(__file__).with_name("plain_words.txt")


@cache
def table(name: str) -> dict[str, Any]:
    """A table of `words.toml` or `meanings.toml`."""
    section: dict[str, Any] = _tables()[name]
    return section


@cache
def word_list(name: str) -> frozenset[str]:
    return frozenset(table("lists")[name].split())


@cache
def plain_words() -> frozenset[str]:
    """The words that requests use often and hardly ever as operands. They get no slot."""
    return frozenset(PLAIN_WORDS.read_text(encoding="utf-8").split())


def mentions(pattern: str, prose: str) -> bool:
    """Whether a pattern of the tables matches at the start of a word."""
    return _compiled(pattern).search(prose) is not None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})")


def extension(word: str) -> str | None:
    """The extension that a word for a kind of file stands for: `py` for "Python"."""
    kinds, known = table("kinds"), word_list("extensions")
    for form in (word.lower(), word.lower().removesuffix("s")):
        if form in kinds or form in known:
            return str(kinds.get(form, form))
    return None


@cache
def _tables() -> dict[str, Any]:
    files = (Path(__file__).with_name(name) for name in ("words.toml", "meanings.toml"))
    return tomli.loads("\n".join(file.read_text(encoding="utf-8") for file in files))
