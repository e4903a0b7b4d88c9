"""Mixes written, generated and borrowed pairs into the splits of the suggesting network."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from bash2com.suggesting.request import NUMBERLESS
from bash2com.suggesting.systems import read_for_system
from bash2com.suggesting.template import CORPUS, HOUSE, NOTHING
from bash2com.suggesting.words import extension, plain_words, table
from bash2com_training.corpora import Pair
from bash2com_training.requests import sources
from bash2com_training.requests.searches import search_pair
from bash2com_training.requests.targets import constants_in, target_for, with_blanks
from bash2com_training.requests.tasks import task_pair

_OPENINGS = (
    "please",
    "how do i",
    "how to",
    "i want to",
    "i need to",
    "can you",
    "now",
    "command to",
    "hey ,",
    "hi , could you",
    "i'd like to",
    "i'm trying to",
    "i forgot how to",
    "is there a way to",
    "what's the command to",
    "just",
)
_CLOSINGS = ("please", "pls", ", thanks", "for me", "from the terminal", "if you can")
_FILES = "<file> <file.txt> <file.log> <file.py> <program> <markup> <yaml> <path> <name> <dotted>"
_ALIKE = (_FILES, "<folder> <path>", "<domain> <address>", "<text> <capitals>")
_READS_ANY_FILE = "cat|head|tail|wc|grep|sed|sort|cp|mv|rm|chmod|chown|stat|touch|diff|ln|file|du"
_MAX_SOURCE, _MAX_TARGET = 48, 40


@dataclass(frozen=True)
class Mix:
    searches: int = 7000
    tasks: int = 0
    # How many times each pair is used. All but the first are varied.
    written_copies: int = 3
    asked_copies: int = 3
    nlc2cmd_copies: int = 2
    borrowed_share: float = 1.0  # Of the descriptions, which are used once.
    # Of the requests in varied voices, these are used again with a remark that changes nothing.
    remarked_share: float = 0.0
    # How often a varied copy shows one kind of file or name as another.
    disguised_share: float = 0.0
    min_count: int = 2  # For a token of the output, in different commands.


def request_splits(
    corpora: Path | None, options: dict[str, Any], seed: int
) -> tuple[list[Pair], list[Pair]]:
    mix, chance = Mix(**options), random.Random(seed)
    asked_valid = sources.asked_valid() if mix.asked_copies else []
    held_out = sources.HeldOut(corpora, asked_valid)
    written = list(_masked(held_out.without(sources.written()), HOUSE, None))
    voiced = held_out.without(sources.asked()) if mix.asked_copies else []
    asked = list(_masked(voiced, HOUSE, None))
    searches = held_out.without([search_pair(chance) for _ in range(mix.searches)])
    tasks = held_out.without([task_pair(chance) for _ in range(mix.tasks)])
    remarked = [_remarked(pair, chance) for pair in voiced if chance.random() < mix.remarked_share]
    constants = {word for pair in written + asked for word in constants_in(pair.target)}
    borrowed = {
        name: list(_masked(pairs, CORPUS if name == "nlc2cmd" else HOUSE, constants))
        for name, pairs in sources.borrowed(corpora, held_out).items()
    }
    refused = held_out.without([Pair(NOTHING, text) for text in sources.no_command()])
    nothing = [Pair(f"{HOUSE} {read_for_system(text).source()}", NOTHING) for _, text in refused]

    words = {word for pair in borrowed["tldr"] for word in re.findall(r" ([a-z]+) §", pair.source)}
    vary = _Variation(sorted(words - plain_words()), mix.disguised_share, chance)
    train = [
        *vary.copies(written, mix.written_copies),
        *vary.copies(asked, mix.asked_copies),
        *vary.copies(borrowed.pop("nlc2cmd"), mix.nlc2cmd_copies),
        *vary.copies(nothing, 2),
        *map(vary.varied, _masked(searches + tasks + remarked, HOUSE, None)),
        *(
            pair
            for pairs in borrowed.values()
            for pair in pairs
            if chance.random() < mix.borrowed_share
        ),
    ]
    counts = Counter(token for target in {p.target for p in train} for token in set(target.split()))
    ours = {token for pair in written + asked for token in pair.target.split()} | {NOTHING}
    known = ours | {token for token, times in counts.items() if times >= mix.min_count}
    cases = [*sources.everyday("valid"), *sources.varied(), *asked_valid]
    everyday = [Pair(with_blanks(c.commands[0]), c.text) for c in cases if c.commands]
    valid = [*_masked(everyday, HOUSE, None), *_masked(held_out.split.valid, CORPUS, constants)]
    chance.shuffle(train)
    return _spellable(train, known), _spellable(valid, known)


def _remarked(pair: Pair, chance: random.Random) -> Pair:
    remark, request = chance.choice(sources.remarks()), pair.target.rstrip(".")
    first, second = (remark, request) if chance.random() < 0.6 else (request, remark)
    joint = " " if first.endswith("?") else chance.choice([", ", ", ", ". ", " - "])
    return Pair(pair.source, first + joint + second)


def _masked(pairs: Iterable[Pair], style: str, constants: Set[str] | None) -> Iterator[Pair]:
    for command, text in pairs:
        request = read_for_system(text)
        if target := NOTHING if command == NOTHING else target_for(command, request, constants):
            source = f"{style} {request.source()}"
            if len(source.split()) <= _MAX_SOURCE and len(target.split()) <= _MAX_TARGET:
                yield Pair(source, target)


def _alike(mark: str, program: str) -> list[str]:
    kinds = _ALIKE if re.fullmatch(_READS_ANY_FILE, program) else _ALIKE[1:]
    return next((marks for marks in map(str.split, kinds) if mark in marks), [mark])


def _spellable(pairs: Iterable[Pair], known: set[str]) -> list[Pair]:
    return [pair for pair in pairs if known.issuperset(pair.target.split())]


@dataclass
class _Variation:
    """Changes a request in ways that leave its command as it is."""

    words: Sequence[str]
    disguised_share: float
    chance: random.Random

    def copies(self, pairs: Sequence[Pair], times: int) -> list[Pair]:
        return [*pairs, *(self.varied(pair) for pair in pairs for _ in range(times - 1))]

    def varied(self, pair: Pair) -> Pair:
        chance, target = self.chance, pair.target.split()
        style, *tokens = pair.source.split()
        for index, (word, slot) in enumerate(list(pairwise(tokens))):
            copied = slot.startswith("§") and slot in target and tokens.count(slot) == 1
            telling = word in table("numbers") or word in NUMBERLESS or extension(word)
            renamable = word in ("<path>", "<name>", "<text>") or (word.isalpha() and not telling)
            # Any word can be an operand, so the network must go by where it stands.
            if copied and renamable and chance.random() < 0.25:
                tokens[index] = chance.choice(self.words)
            elif copied and self.disguised_share and chance.random() < self.disguised_share:
                is_a_name = renamable and word.isalpha()
                tokens[index] = "<name>" if is_a_name else chance.choice(_alike(word, target[0]))
        if chance.random() < 0.3:
            tokens = [token for token in tokens if token != "the"]
        if chance.random() < 0.12 and not tokens[0].endswith(("s", "how", "what", "which")):
            tokens.insert(0, chance.choice(_OPENINGS))
        if chance.random() < 0.04:
            tokens.append(chance.choice(_CLOSINGS))
        return Pair(" ".join([style, *tokens]), pair.target)
