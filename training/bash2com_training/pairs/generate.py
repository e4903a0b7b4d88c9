"""Generates statements that are shaped like those of scripts, for the reading to word."""

import random
from collections.abc import Iterator
from itertools import accumulate

from bash2com_training.pairs import languages
from bash2com_training.pairs.stock import Invocation, Stock

# Raising counts to this power lets rare commands be seen without crowding out the common ones.
_FLATTENING = 0.6
_LANGUAGE_SHARE = 0.16
_SHAPES = {
    "{command}": 56,
    "sudo {command}": 3,
    "sudo -u runner {command}": 0.4,
    "MODE=fast {command}": 0.7,
    "timeout 25 {command}": 0.3,
    "nohup {command} &": 0.2,
    "{command} &": 0.2,
    "ssh remote.example.com {command}": 0.5,
    "{command}{quiet}": 3,
    "{producer}{output}": 5,
    "{stage} < input.dat": 1,
    '{stage} <<< "$text"': 0.6,
    "{stage} < input.dat{output}": 0.5,
    "result=$({producer})": 2,
    "result=$({producer} | {stage})": 1,
    "{producer} | {stage}": 10,
    'result=$(echo "$text" | {stage})': 0.7,
    "cat input.dat | {stage}": 0.4,
    "{producer} | sort | {tally}": 2,
    "{producer} | {stage}{output}": 2,
    "{producer} | {stage} | {stage}": 4,
    "{producer} | {stage} | {stage} | {stage}": 1,
    "{command} && {command}": 2,
    "{command} || {command}": 1,
    "{command} || true": 0.8,
    "{command} || exit 1": 0.6,
    "{command}{quiet} || true": 0.3,
}
_PIECES = {
    "output": [" > output.dat"] * 5 + [" >> output.dat"] * 2 + [" > output.dat 2>&1", " >&2"],
    "tally": [
        "uniq", "uniq -d", "uniq -u", "uniq -c", "uniq -c | sort -rn", "uniq -c | sort -n",
        "uniq -c | sort -rn | head", "uniq -c | sort -rn | head -n 15", "uniq | wc -l",
    ],
    "quiet": [
        " 2>/dev/null", " 2>/dev/null", " >/dev/null", " >/dev/null 2>&1", " &>/dev/null",
        " > run.out 2>&1", " >> run.out 2>&1", " 2> run.err", " > run.out", " 2>&1",
    ],
}  # fmt: skip


class Generator:
    def __init__(self, stock: Stock, chance: random.Random) -> None:
        self._stock, self._chance = stock, chance
        places = {
            "command": stock.uses["alone"] + stock.uses["before"],
            "producer": stock.uses["before"],
            "stage": stock.uses["after"],
        }
        self._entries = {piece: list(uses) for piece, uses in places.items()}
        self._weights = {
            piece: list(
                accumulate(n ** (_FLATTENING if piece == "command" else 1) for n in uses.values())
            )
            for piece, uses in places.items()
        }

    def every_option(self, attempts: int) -> Iterator[list[str]]:
        """For each option of each entry, some commands that may give it a full sentence."""
        for entry, invocations in self._stock.invocations.items():
            for option in dict.fromkeys(entry.options.values()):
                if not option.minor:
                    bases = self._chance.choices(invocations, k=attempts)
                    yield [self._stock.with_option(base, option).code() for base in bases]

    def statement(self) -> str:
        (shape,) = self._chance.choices(list(_SHAPES), list(_SHAPES.values()))
        return shape.format_map(self)

    def __getitem__(self, piece: str) -> str:
        chance = self._chance
        if piece in _PIECES:
            return chance.choice(_PIECES[piece])
        if chance.random() < _LANGUAGE_SHARE:
            if piece == "stage":
                return languages.sample(
                    chance.choice(["sed stage", "awk stage", "jq stage", "xargs"]), chance
                )
            return languages.sample(
                chance.choice(["find"] * 4 + ["sed", "sed", "awk", "awk", "jq"]), chance
            )
        (entry,) = chance.choices(self._entries[piece], cum_weights=self._weights[piece])
        invocation = self._placed(self._stock.invocations[entry], piped=piece == "stage")
        for _ in range(chance.choice([0, 1, 1, 2] if piece == "command" else [0, 0, 1])):
            invocation = self._stock.varied(invocation)
        return invocation.code()

    def _placed(self, invocations: list[Invocation], piped: bool) -> Invocation:
        return self._chance.choice([one for one in invocations if one.piped == piped])
