"""What a script needs: its inputs and its programs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from bash2com.phrasing.overview import folding
from bash2com.phrasing.overview.claims import InputClaim, ProgramClaim, in_order
from bash2com.phrasing.overview.findings import Findings
from bash2com.phrasing.overview.folding import Row, cited, quoted
from bash2com.text.wording import Quote, Wording, listed

_LABELS = {
    "subcommand": "subcommands",
    "option": "options",
    "argument": "arguments",
    "variable": "environment",
}
# Every system has these, so they come last.
_EVERYWHERE = re.compile(
    "awk|basename|cat|chmod|chown|cp|cut|date|dirname|env|expr|find|grep|head|id|ln|ls|mkdir"
    "|mktemp|mv|rm|rmdir|sed|sh|sleep|sort|tail|tee|touch|tr|uname|uniq|wc|which|xargs"
)
_ALWAYS_SET = ("HOME", "PATH", "SHELL", "TERM", "USER")
_LONGEST_DEFAULT = 40
_ROOM = 330
_MOST_AT_LENGTH = 16  # Of a longer list, a few are as good a sample as many.


@dataclass
class Merged:
    """One input, from all the places that use it."""

    kind: str
    name: str
    lines: list[int] = field(default_factory=list)
    defaults: set[str] = field(default_factory=set)
    aliases: dict[str, None] = field(default_factory=dict)
    takes_value: bool = False

    @property
    def default(self) -> str | None:
        return min(self.defaults) if len(self.defaults) == 1 else None


def merged(findings: Findings) -> list[Merged]:
    inputs: dict[tuple[str, str], Merged] = {}
    for each, line in findings.inputs:
        one = inputs.setdefault((each.kind, each.name), Merged(each.kind, each.name))
        one.lines.append(line)
        one.defaults.update(filter(None, [each.default]))
        one.aliases.update(dict.fromkeys(each.aliases))
        one.takes_value |= each.takes_value
    for one in list(inputs.values()):
        for alias in one.aliases if one.kind == "option" else ():
            if (other := inputs.get(("option", alias))) and not other.aliases:
                one.lines += inputs.pop(("option", alias)).lines
    return list(inputs.values())


def input_claims(findings: Findings) -> Iterator[InputClaim]:
    for each in merged(findings):
        kind = "argument" if each.kind == "subcommand" else each.kind
        for name in (each.name, *(() if each.kind == "argument" else each.aliases)):
            yield InputClaim(kind, name, each.default, in_order(each.lines))


def input_rows(findings: Findings) -> Iterator[Row]:
    inputs = merged(findings)
    for kind, label in _LABELS.items():
        found = [each for each in inputs if each.kind == kind]
        if kind == "variable":
            found.sort(key=lambda each: (each.name in _ALWAYS_SET, each.default is None))
        elif kind == "argument":
            found.sort(key=lambda each: (len(each.name), each.name))
        if found:
            room = _ROOM if len(found) <= _MOST_AT_LENGTH else _ROOM // 2
            yield Row((f"{label}: ", listed(folding.some(map(_input, found), room))))
    for each in inputs:
        if each.kind == "stdin":
            yield Row("standard input", in_order(each.lines))


def _input(each: Merged) -> Wording:
    if each.kind == "argument":
        alias = list(each.aliases)[:1] if len(each.aliases) == 1 else []
        name: Wording = (Quote(each.name), *((" as ", Quote(one)) for one in alias))
    else:
        spellings = "|".join([*list(each.aliases)[:1], each.name])
        name = quoted(spellings + " …" * each.takes_value)
    default = each.default or ""
    if len(default) > _LONGEST_DEFAULT:
        default = default[: _LONGEST_DEFAULT - 1] + "…"
    return name, (" (default ", quoted(default), ")") if default else (), cited(each.lines, 1)


def program_claims(findings: Findings) -> Iterator[ProgramClaim]:
    for name, found in sorted(findings.programs.items()):
        yield ProgramClaim(name, in_order(line for each in found for line in each.lines))


def programs(findings: Findings, elsewhere: bool = False) -> list[tuple[str, list[int]]]:
    """The programs with their lines, the most telling first."""
    unknown = {
        each.name
        for each in findings.effects
        if each.sighting.effect.rule.how == "program" and each.sighting.effect.kind == "unknown"
    }
    may_be_functions = any(part.survey.sources_unseen for part in findings.parts)
    found = [
        (name, lines)
        for name, uses in findings.programs.items()
        if not (may_be_functions and name in unknown and "_" in name)
        if (lines := [e.lines[0] for e in uses if bool(e.sighting.effect.place) == elsewhere])
    ]
    return sorted(
        found, key=lambda pair: (bool(_EVERYWHERE.fullmatch(pair[0])), -len(set(pair[1])), pair[0])
    )


def program_rows(findings: Findings) -> Iterator[Row]:
    for elsewhere, label in ((False, ""), (True, "on other machines or in containers: ")):
        named = [(quoted(name), cited(at, 1)) for name, at in programs(findings, elsewhere)]
        if named:
            yield Row((label, listed(folding.some(named, 120 if elsewhere else 180))))
