"""Loads what is known of the words of requests."""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import tomli

PLAIN_WORDS = Path(__file__).with_name("plain_words.txt")


@cache
def table(name: str) -> dict[str, Any]:
    """A table of one of this package's TOML files."""
    section: dict[str, Any] = _tables()[name]
    return section


def rows(name: str) -> list[dict[str, Any]]:
    """An array of tables."""
    found: list[dict[str, Any]] = _tables()[name]
    return found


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


def content_words(prose: str) -> list[str]:
    return [word for word in re.findall(r"[a-z][a-z0-9']+", prose) if word not in _idle()]


def content_stems(prose: str) -> list[str]:
    return list(dict.fromkeys(map(stem, content_words(prose))))


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    return re.sub(r"(?<=\w{3})(ies|ing|ed|es|ly|[esy])$", "", word)[:6]


@cache
def _idle() -> frozenset[str]:
    return word_list("function") | word_list("filler") | word_list("chat")


def extension(word: str) -> str | None:
    """The extension that a word for a kind of file stands for: `py` for "Python"."""
    kinds, known = table("kinds"), word_list("extensions")
    for form in (word.lower(), word.lower().removesuffix("s")):
        if form in kinds or form in known:
            return str(kinds.get(form, form))
    return None


@cache
def _tables() -> dict[str, Any]:
    files = sorted(Path(__file__).parent.glob("*.toml"))
    return tomli.loads("\n".join(file.read_text(encoding="utf-8") for file in files))
