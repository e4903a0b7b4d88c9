"""Changes one meaningful thing in a command, and asks the check about the old sentence."""

import argparse
import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from bash2com.glossary import entries
from bash2com.neural.check import accepts
from bash2com.phrasing.reader import read_code
from bash2com.semantics.arguments import Call, read_call
from bash2com.semantics.values import value_of
from bash2com.shell.parser import parse
from bash2com.shell.tree import Simple
from bash2com.shell.words import segments
from bash2com.text.wording import sentence
from bash2com_training.pairs.sources import labelled

_SIGNS = [
    (r"(?<= )\+(?=\d)", "-"),
    (r"(?<=time |-min |size )-(?=\d)", "+"),
    (r"(?<=-n )(?=\d)", "+"),
    (r"(?<=[ugoa])\+(?=[rwx])", "-"),
    (r"\+\+", "--"),
]
_UNITS = [
    (r"(?<=\d)M\b", "G"),
    (r"(?<=\d)[GkK]\b", "M"),
    (r"(?<=\d)m\b", "h"),
    (r"(?<=\d)[hsd]\b", "m"),
    ("-mtime", "-mmin"),
    ("-mmin", "-mtime"),
    (r"(?<=head |tail )-n", "-c"),
]
_OPERATORS = [
    (" && ", " || "),
    (r" \|\| ", " && "),
    (" > (?!/dev/null)", " >> "),
    (" >> (?!/dev/null)", " > "),
    (" 2>(?!&)", " >"),
    (" ! ", " "),
    (" -lt ", " -le "),
    (" -gt ", " -lt "),
    (" -eq ", " -ne "),
    (" != ", " = "),
    (" == ", " != "),
    (" -z ", " -n "),
    ("(?<=\\w)##", "#"),
    ("(?<=\\w)%%", "%"),
    (":-", ":+"),
    (r"/g'", "/'"),
]


class Outcome(NamedTuple):
    kind: str
    code: str
    mutant: str
    rejected: bool


def _calls(code: str) -> Iterator[Call]:
    for statement in parse(code) or ():
        for stage in (stage for pipeline in statement.pipelines for stage in pipeline.stages):
            if isinstance(stage, Simple) and stage.words:
                name, *arguments = (value_of(word, segments(word)) for word in stage.words)
                if (entry := entries.lookup(name.text)) and entry.name != "find":
                    yield read_call(entry, name, arguments)


def _is_overridden(code: str, offset: int) -> bool:
    """Whether a later option undoes the one at an offset, as in `rm -i -f`."""
    return any(given.at.start == offset for call in _calls(code) for given in call.overridden)


def _options(code: str, chance: random.Random) -> Iterator[str]:
    """Add a flag, or take one away. Those that the glossary calls minor mean nothing."""
    for call in _calls(code):
        present = {given.option for given in call.given}
        absent = [
            spelling
            for spelling, option in call.entry.options.items()
            if spelling[0] == "-" and not (option.minor or option.values or option in present)
        ]
        if absent and not call.entry.dashless:
            end = call.names[-1][0].end
            mutant = f"{code[:end]} {chance.choice(absent)}{code[end:]}"
            if not _is_overridden(mutant, end + 1):
                yield mutant
        for given in call.given:
            whole = code[given.at.start - 1 : given.at.end + 1].strip() == given.spelling
            if given.option and whole and not (given.option.minor or given.values):
                yield code[: given.at.start - 1] + code[given.at.end :]


def _operand_order(code: str, _: random.Random) -> Iterator[str]:
    for call in _calls(code):
        has_roles = any(len(form.operands.split()) > 1 for form in call.entry.forms)
        if has_roles and len(call.operands) > 1:
            first, *_rest, last = call.operands
            if first.text != last.text and first.end <= last.start:
                between = code[first.end : last.start]
                yield (
                    code[: first.start] + last.written + between + first.written + code[last.end :]
                )


def _rewriter(rules: list[tuple[str, str]]) -> Callable[[str, random.Random], Iterator[str]]:
    def rewrite(code: str, _: random.Random) -> Iterator[str]:
        return (re.sub(old, new, code, count=1) for old, new in rules if re.search(old, code))

    return rewrite


_KINDS = {
    "option": _options,
    "sign": _rewriter(_SIGNS),
    "unit": _rewriter(_UNITS),
    "operand order": _operand_order,
    "operator": _rewriter(_OPERATORS),
}


def outcomes(codes: Iterable[str], chance: random.Random) -> Iterator[Outcome]:
    """One mutation of each kind that applies, for each command that gets a full sentence."""
    for code in codes:
        reading = read_code(code)
        if reading is None or not reading.known:
            continue
        old = sentence(reading.wording, chance)
        for kind, mutate in _KINDS.items():
            mutants = list(mutate(code, chance))
            mutant = chance.choice(mutants) if mutants else ""
            if changed := read_code(mutant):
                yield Outcome(kind, code, mutant, not accepts(changed.wording, old))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    chance = random.Random(parser.parse_args().seed)
    total: Counter[str] = Counter()
    rejected: Counter[str] = Counter()
    for outcome in outcomes((pair.source for pair in labelled()), chance):
        total.update((outcome.kind, "all"))
        if outcome.rejected:
            rejected.update((outcome.kind, "all"))
        else:
            print(f"survived: {outcome.code}\n      as: {outcome.mutant}")
    for kind in (*_KINDS, "all"):
        print(
            f"{kind}: {rejected[kind]}/{total[kind]} rejected ({rejected[kind] / total[kind]:.1%})"
        )


if __name__ == "__main__":
    main()
