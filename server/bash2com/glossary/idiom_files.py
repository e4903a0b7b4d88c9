"""Loads idioms, one file a topic and only when one of that topic's cues is met."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import tomli

FOLDER = Path(__file__).with_name("idioms")
PLACEHOLDER = re.compile(r"_([A-Z]+)_(?![A-Z])")


@dataclass(frozen=True, eq=False)
class Idiom:
    """Its wordings are glossary templates, with two more filters: `{NAME:variable}` words a
    variable by its name, and `{VALUE:subject}` words an expansion."""

    name: str
    code: Sequence[str]  # Each is all of a command, a pipeline, an `&&` list, a body or one test.
    examples: Sequence[str]
    unlike: Sequence[str]  # Near misses, which must not match.
    say: str | None = None
    # Replaces `say` when `_COMMAND_` is a test, which `{COMMAND:holds}` states.
    say_of_test: str | None = None
    gives: str | None = None
    tests: Sequence[str] | None = None  # The opposite test matches too.
    value: str | None = None  # For a pattern that is one word, what it expands to.
    captured: bool = False  # It matches only in `$(...)`, where its other effects end.
    # By placeholder, a regex that all of its text must match.
    where: Mapping[str, str] = field(default_factory=dict)


@cache
def cues() -> Mapping[str, frozenset[str]]:
    """By topic, in the order in which topics are tried."""
    table = tomli.loads((FOLDER / "index.toml").read_text(encoding="utf-8"))
    return {topic: frozenset(words.split()) for topic, words in table.items()}


@cache
def load(topic: str) -> Sequence[Idiom]:
    table = tomli.loads((FOLDER / f"{topic}.toml").read_text(encoding="utf-8"))
    variants = table.pop("variants", {})
    return [
        Idiom(name, [c for code in keys.pop("code") for c in _spelled_out(code, variants)], **keys)
        for name, keys in table.items()
    ]


def everything() -> list[Idiom]:
    return [idiom for topic in cues() for idiom in load(topic)]


def _spelled_out(code: str, variants: Mapping[str, Sequence[str]]) -> Iterator[str]:
    found = next((found for found in PLACEHOLDER.finditer(code) if found[1] in variants), None)
    if found is None:
        yield code
        return
    for variant in variants[found[1]]:
        yield from _spelled_out(code.replace(found[0], variant), variants)
