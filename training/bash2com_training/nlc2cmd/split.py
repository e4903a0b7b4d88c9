"""The fixed split of the corpus. It goes by command, because one command has several requests."""

import random
import re
from pathlib import Path
from typing import NamedTuple

from bash2com_training import corpora
from bash2com_training.corpora import Pair

_SEED = 0
_TEST_SHARE, _VALID_SHARE = 0.05, 0.03


class Split(NamedTuple):
    train: list[Pair]
    valid: list[Pair]
    test: list[Pair]


def identity(text: str) -> str:
    """What copies of a command or a request have in common, whatever their quotes and spaces."""
    return re.sub(r"[\s'\"`\\\u2018\u2019\u201c\u201d]|^sudo |[.;]$", "", text.strip()).lower()


def nlc2cmd_split(folder: Path | None) -> Split:
    pairs = corpora.nlc2cmd(folder)
    commands = sorted({identity(pair.source) for pair in pairs})
    random.Random(_SEED).shuffle(commands)
    places = {command: index / len(commands) for index, command in enumerate(commands)}
    split = Split([], [], [])
    for pair in pairs:
        place = places[identity(pair.source)]
        held_out = split.test if place < _TEST_SHARE else split.valid
        (held_out if place < _TEST_SHARE + _VALID_SHARE else split.train).append(pair)
    return split
