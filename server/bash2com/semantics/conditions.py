"""Tests the terms of a glossary condition against a call."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

from bash2com.glossary.templates import Term, condition
from bash2com.semantics.arguments import Call
from bash2com.semantics.values import Value

Roles: TypeAlias = Mapping[str, Sequence[Value]]
# In these roles a wildcard or a tilde is the shell's to expand, and means nothing to the program.
_EXPANDED_BY_SHELL = ("input", "paths", "source", "files", "words", "directory")
_INERT = "\N{OBJECT REPLACEMENT CHARACTER}"


class Subject(NamedTuple):
    call: Call
    roles: Roles
    piped: bool
    # A sentence must be true of all of an option's values, but one is enough for an effect.
    any_value: bool = False

    def values(self, name: str) -> Sequence[Value]:
        return self.roles.get(name) or self.call.values(name)

    def holds(self, text: str, groups: dict[str, Value]) -> bool:
        # Plain loops, as this runs for each rule and form of each command.
        for term in condition(text):
            found = False
            for name in term.names:
                found = found or self.relates(name, term, groups)
            if found == term.negated:
                return False
        return True

    def relates(self, name: str, term: Term, groups: dict[str, Value]) -> bool:
        """Whether one of a term's names is as it says, negation aside. Fills `groups`."""
        if name == "piped":
            return self.piped
        if name == "--":
            return self.call.separator is not None
        times = len(self.roles.get(name) or self.call.occurrences(name))
        if not times or not term.relation:
            return times > 0
        values = self.values(name)
        if term.relation == ">":
            return times > int(term.argument) or any(value.splat for value in values)
        by_shell = name in _EXPANDED_BY_SHELL and self.call.entry.parent is None
        for value in values if self.any_value or len(values) == 1 else ():
            text = _active_text(value) if by_shell else value.text
            if value.prose is None and (found := _pattern(term).fullmatch(text)):
                matched = (i for i in range(1, found.re.groups + 1) if found[i] is not None)
                groups.update({str(i): value.group(found, i) for i in matched})
                return True
        return False


@cache
def _pattern(term: Term) -> re.Pattern[str]:
    return re.compile(
        re.escape(term.argument) if term.relation == "=" else term.argument, re.DOTALL
    )


def _active_text(value: Value) -> str:
    """The text with what only looks like a wildcard, a list or a home directory blanked out."""
    if value.splat or not value.segments:
        return value.text
    holes = iter(value.holes)
    text = ""
    for segment in value.segments:
        if segment.kind != "literal":
            hole = next(holes)
            piece = value.text[hole.start : hole.end]
            text += piece if len(piece) == 2 and piece != "$*" else re.sub("[*?]", _INERT, piece)
        elif segment.quoted:
            text += re.sub(r"[*?]|^~|(?<=\[)@", _INERT, segment.inner)
        else:
            text += segment.inner
    return text
