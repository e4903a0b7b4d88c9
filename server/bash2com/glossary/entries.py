"""Loads glossary entries, one file a program and only when that program is met."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

import tomli

from bash2com.glossary.effects import Rule

FOLDER = Path(__file__).with_name("commands")
# Builtins whose names make poor file names.
_FILE_NAMES = {":": "colon", ".": "source", "[": "test"}


@dataclass(frozen=True, eq=False, slots=True)
class Option:
    """Its key is its spellings, then a capitalised name for each value: `"--arg NAME VALUE"`.

    A value in brackets is optional. A spelling may be like `-nc`, `+x` or `if=`, and conditions
    and templates may use any of them.
    """

    spellings: tuple[str, ...]
    means: str  # For the breakdown. Where GNU and BSD differ, it says which is meant.
    values: int = 0
    optional: bool = False  # Its value may be left out, and must be attached.
    # Added after the sentence, with `{}` for its value. It must be true with every form that
    # neither requires the option nor quotes its value.
    say: str | None = None
    minor: bool = False  # The sentence is true and complete without it.
    dry_run: bool = False  # The command changes nothing, and its sentence says so.
    value_names: tuple[str, ...] = ()
    # Whether its values add up or the last wins. Without this, a command that gives two gets no
    # full sentence. An entry may set it for all of its options.
    repeat: Literal["all", "last"] | None = None
    ordered: bool = False  # It applies only to the operands after it, as tar's `-C` does.
    means_if: Mapping[str, str] = field(default_factory=dict)  # By a regex for its value.


@dataclass(frozen=True, eq=False)
class Form:
    # Roles in order, each with an optional `?`, `*` or `+`. In `"revision? -- paths*"`, the later
    # roles take what follows a `--`. `env*` takes only words like `NAME=value`. `input` may be
    # filled by a redirection or a pipe; if no word can fill it, the form needs `when = "piped"`.
    operands: str = ""
    when: str = ""
    say: str | None = None
    gives: str | None = None
    tests: Sequence[str] | None = None
    obvious: bool = False  # A comment would only repeat the code.


@dataclass(eq=False)
class Entry:
    name: str  # With its parents: `git stash pop`.
    purpose: str = ""  # A lower-case imperative phrase.
    # Makes it another name for an entry, perhaps with options: `"grep -E"`. That of a subcommand
    # names a sibling.
    same_as: str | None = None
    examples: Sequence[str] = ()  # Whole commands, which reach every form and phrase row.
    options_first: bool = False  # Options end at the first operand, and not only at `--`.
    dashless: bool = False  # The first word may be options without a dash: `tar xzf`.
    no_bundles: bool = False  # `-abc` is one option.
    go_options: bool = False  # `-o=json` gives `json`. Having subcommands implies this.
    dash_operands: bool = False  # An unknown word with a dash is an operand: `chmod -x`.
    number_option: str | None = None  # What a bare `-5` stands for.
    word_option: str | None = None  # What an unknown `-WORD` stands for: `kill -HUP`.
    inherit: bool = False  # Its options may also stand after a subcommand.
    builtin: bool = False  # It is part of Bash, so it has no man page.
    filter: bool = False  # It always works on standard input. An `input` role implies this.
    options: Mapping[str, Option] = field(default_factory=dict)
    operands: Mapping[str, str] = field(default_factory=dict)
    phrases: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    forms: Sequence[Form] = ()
    effects: Sequence[Rule] | None = None  # None if they are not known.
    exclusive: Sequence[Sequence[str]] = ()  # Groups of options of which only the last counts.
    # The options that each one makes void, in any order. `--no-x` undoes `--x` without this.
    overrules: Mapping[str, Sequence[str]] = field(default_factory=dict)
    parent: "Entry | None" = None
    # From `[sub.stash]` and `[sub."stash pop"]`. They can use their parents' phrases.
    subcommands: dict[str, "Entry"] = field(default_factory=dict)

    def lineage(self) -> Iterator["Entry"]:
        """This entry, then its parents."""
        yield self
        if self.parent:
            yield from self.parent.lineage()

    def family(self) -> Iterator["Entry"]:
        """This entry, then its subcommands at every depth."""
        yield self
        for subcommand in self.subcommands.values():
            yield from subcommand.family()

    def option(self, spelling: str) -> Option | None:
        """The option that a template or a condition means by a spelling."""
        found = self.options.get(spelling)
        return self.parent.option(spelling) if found is None and self.parent else found

    def accepted(self, spelling: str) -> Option | None:
        """The option that a spelling is, written after this entry's name."""
        for entry in self.lineage():
            if (entry is self or entry.inherit) and spelling in entry.options:
                return entry.options[spelling]
        return None


@cache
def names() -> frozenset[str]:
    return frozenset(name[:-5] for name in os.listdir(FOLDER) if name.endswith(".toml"))


def lookup(name: str) -> Entry | None:
    if name in _FILE_NAMES:
        return load(_FILE_NAMES[name])
    return load(name) if name in names() and name != "colon" else None


@cache
def load(name: str) -> Entry:
    table = tomli.loads((FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
    subcommands = table.pop("sub", {})
    entries = {"": _entry(name, table, None)}
    for path in sorted(subcommands, key=lambda path: path.count(" ")):
        above, _, last = path.rpartition(" ")
        entries[path] = _entry(f"{name} {path}", subcommands[path], entries[above])
        entries[above].subcommands[last] = entries[path]
    return entries[""]


def _entry(name: str, table: dict[str, Any], parent: Entry | None) -> Entry:
    usual = {"repeat": table.pop("repeat", None)}
    options = [_option(key, usual | facts) for key, facts in table.pop("options", {}).items()]
    rules = table.pop("effects", None)
    return Entry(
        name,
        options={spelling: option for option in options for spelling in option.spellings},
        forms=[Form(**facts) for facts in table.pop("forms", ())],
        effects=None if rules is None else [Rule(**facts) for facts in rules],
        parent=parent,
        **table,
    )


def _option(key: str, facts: dict[str, Any]) -> Option:
    first, *rest = key.split()
    values = [word for word in rest if word[0].isupper() or word[0] == "["]
    spellings = (first, *(word for word in rest if word not in values))
    optional = any(value.startswith("[") for value in values)
    named = tuple(value.strip("[]") for value in values)
    return Option(spellings, values=len(values), optional=optional, value_names=named, **facts)
