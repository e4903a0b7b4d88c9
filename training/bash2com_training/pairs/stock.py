"""A stock of simple commands, taken from real ones, and the variations that can be made of them."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from bash2com.glossary import entries
from bash2com.glossary.entries import Entry, Option
from bash2com.semantics.arguments import read_call
from bash2com.semantics.values import value_of
from bash2com.shell.parser import parse
from bash2com.shell.tree import Simple
from bash2com.shell.words import segments

_NAMES = ("alpha", "src/beta", "gamma.txt", '"$delta"', "/srv/eta", "theta", '"$iota"', "kappa.d")


@dataclass(frozen=True)
class Invocation:
    entry: Entry
    options: tuple[tuple[Option, tuple[str, ...]], ...]
    operands: tuple[str, ...]
    piped: bool

    def code(self) -> str:
        """Each option stands after the name of the command or subcommand that has it."""
        words: list[str] = []
        for entry in reversed(list(self.entry.lineage())):
            words.append(entry.name.split()[-1])
            for option, values in self.options:
                spelling = option.spellings[0]
                if entry.options.get(spelling) is option:
                    attached = values and (option.optional or spelling.endswith("="))
                    glue = "=" if spelling.startswith("--") else ""
                    words += [spelling + glue + values[0]] if attached else [spelling, *values]
        return " ".join([*words, *self.operands])


class Stock:
    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.invocations: dict[Entry, list[Invocation]] = defaultdict(list)
        self.values: dict[Option, list[tuple[str, ...]]] = defaultdict(list)
        # How often scripts use each entry: anywhere, before a pipe, and after one.
        self.uses: dict[str, Counter[Entry]] = defaultdict(Counter)

    def add(self, codes: Iterable[str], weight: float) -> None:
        for code in codes:
            for statement in parse(code) or ():
                for pipeline in statement.pipelines:
                    for index, stage in enumerate(pipeline.stages):
                        place = "after" if index else "before" if pipeline.pipes else "alone"
                        if isinstance(stage, Simple) and stage.words:
                            self._add(stage, place, weight)

    def _add(self, command: Simple, place: str, weight: float) -> None:
        name, *arguments = (value_of(word, segments(word)) for word in command.words)
        entry = entries.lookup(name.text)
        if entry is None or entry.name == "find":
            return
        call = read_call(entry, name, arguments)
        if not call.certain:
            return
        options = tuple(
            (given.option, tuple(value.written or f"'{value.text}'" for value in given.values))
            for given in call.given
            if given.option
        )
        operands = [value.written for value in call.operands]
        if call.separator:
            operands.insert(call.before_separator, "--")
        self.invocations[call.entry].append(
            Invocation(call.entry, options, tuple(operands), place == "after")
        )
        self.uses[place][call.entry] += weight  # type: ignore[assignment]
        for option, values in options:
            self.values[option].append(values)

    def with_option(self, base: Invocation, option: Option) -> Invocation:
        if seen := self.values.get(option):
            values = self.chance.choice(seen)
        else:
            values = tuple(self._anything() for _ in range(option.values))
        repeats = sum(pair[0] is option for pair in base.options) > 1
        kept = tuple(p for p in base.options if p[0] is not option or (repeats and p[1] != values))
        return Invocation(base.entry, (*kept, (option, values)), base.operands, base.piped)

    def varied(self, base: Invocation) -> Invocation:
        """The invocation with one thing changed."""
        chance, entry = self.chance, base.entry
        other = chance.choice(self.invocations[entry])
        options, operands = list(base.options), list(base.operands)
        match chance.randrange(8):
            case 0 if entry.options:
                return self.with_option(base, chance.choice(list(entry.options.values())))
            case 1 | 2 if other.options:
                option, _ = chance.choice(other.options)
                options = [pair for pair in options if pair[0] is not option]
                return self.with_option(
                    Invocation(entry, tuple(options), base.operands, base.piped), option
                )
            case 3 if options:
                options.pop(chance.randrange(len(options)))
            case 4 if other.piped == base.piped:
                operands = list(other.operands)
            case 5 if operands and "command" not in entry.operands:
                operands.insert(chance.randint(1, len(operands)), chance.choice(_NAMES))
            case 6 if operands:
                operands.pop(chance.randrange(len(operands)))
            case 7:
                options = [(o, tuple(map(self._renumbered, values))) for o, values in options]
                operands = list(map(self._renumbered, operands))
        return Invocation(entry, tuple(options), tuple(operands), base.piped)

    def _anything(self) -> str:
        number = str(self.chance.randint(2, 99))
        return number if self.chance.random() < 0.4 else self.chance.choice(_NAMES)

    def _renumbered(self, word: str) -> str:
        """A number with another sign, amount or unit; a mode with other digits."""
        chance = self.chance
        if re.fullmatch("0?[4-7][0-7]{2}", word):
            return (
                word[:-3]
                + chance.choice("4667777")
                + chance.choice("004455667")
                + chance.choice("00004455")
            )
        found = re.fullmatch(r"([-+]?)(\d+)([a-zA-Z]?)", word)
        if not found:
            return word
        sign = chance.choice(["", "", found[1], "+", "-"])
        units = next((group for group in ("smhd", "KMG") if found[3] and found[3] in group), None)
        return (
            sign
            + chance.choice(["1", found[2], "37"])
            + (chance.choice(units) if units else found[3])
        )
