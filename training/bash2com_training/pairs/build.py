"""Mixes described corpora with generated pairs, and splits them by command template."""

import random
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import trange

from bash2com.errors import LimitError
from bash2com.glossary import entries
from bash2com.neural.masking import HOUSE, Masked, mask
from bash2com.phrasing.clause import Reading
from bash2com.phrasing.reader import read_code
from bash2com_training.corpora import Pair
from bash2com_training.pairs import sources
from bash2com_training.pairs.descriptions import contradicts, masked_description
from bash2com_training.pairs.generate import Generator
from bash2com_training.pairs.stock import Stock

# How much a corpus counts towards how often scripts use a command.
_REALISM = {"<labelled>": 1.0, "<nl2bash>": 0.05, "<tldr>": 0.05, "<sheet>": 0.1}
_EXAMPLE_REALISM = 0.1


@dataclass(frozen=True)
class Mix:
    generated: int = 100_000  # Statements tried; those with no full sentence are dropped.
    per_option: int = 2
    per_template: int = 12  # The most times that one masked input is kept.
    find_share: float = 0.1  # Of a corpus's pairs.
    min_word_count: int = 8  # For words that the glossary does not use.
    max_tokens: int = 56
    valid_share: float = 0.02


def build_splits(
    corpora: Path | None, options: dict[str, Any], seed: int
) -> tuple[list[Pair], list[Pair]]:
    mix, chance = Mix(**options), random.Random(seed)
    described = sources.described(corpora)
    house = list(_capped(_house_pairs(described, mix, chance), mix.per_template))
    borrowed = [
        Pair(f"{tag} {pair.source}", pair.target)
        for tag, pairs in described.items()
        for pair in _rebalanced(list(_capped(_described_pairs(pairs), 3)), mix.find_share, chance)
    ]
    house = [Pair(f"{HOUSE} {pair.source}", pair.target) for pair in house]
    borrowed = _without_rare_words(borrowed, house, mix.min_word_count)
    short = [p for p in house + borrowed if max(len(side.split()) for side in p) <= mix.max_tokens]
    train = [pair for pair in short if not _held_out(pair, mix.valid_share)]
    valid = list({pair.source: pair for pair in house if _held_out(pair, mix.valid_share)}.values())
    valid = [pair for pair in valid if max(len(side.split()) for side in pair) <= mix.max_tokens]
    chance.shuffle(train)
    chance.shuffle(valid)
    return train, valid


def _held_out(pair: Pair, share: float) -> bool:
    """By template, whatever the tag, so that validation is on shapes that training never saw."""
    template = pair.source.partition(" ")[2]
    # The shortest templates are a command's plain uses, which the product cannot do without.
    return len(template.split()) > 5 and zlib.crc32(template.encode()) % 10_000 < share * 10_000


def read(code: str) -> tuple[Reading, Masked] | None:
    try:
        reading = read_code(code)
    except LimitError:
        return None
    masked = mask(reading) if reading else None
    return (reading, masked) if reading and masked else None


def _house_pairs(
    described: dict[str, list[Pair]], mix: Mix, chance: random.Random
) -> Iterator[Pair]:
    def worded(codes: Iterable[str], times: int = 1) -> Iterator[Pair]:
        for reading, masked in filter(None, map(read, codes)):
            targets = (masked.target(reading.wording, chance) for _ in range(times))
            yield from (Pair(masked.source, target) for target in targets if target)

    stock = Stock(chance)
    families = (entries.load(name).family() for name in sorted(entries.names()))
    examples = [code for family in families for entry in family for code in entry.examples]
    stock.add(examples, _EXAMPLE_REALISM)
    yield from worded(examples, 2)
    for tag, pairs in described.items():
        codes = [pair.source for pair in pairs]
        stock.add(codes, _REALISM[tag])
        found = list(worded(codes, 3 if tag == "<labelled>" else 1))
        yield from _rebalanced(found, max(mix.find_share, 0.2), chance)
    generator = Generator(stock, chance)
    for attempts in generator.every_option(3 * mix.per_option):
        yield from (pair for pair, _ in zip(worded(attempts), range(mix.per_option), strict=False))
    yield from worded(
        generator.statement() for _ in trange(mix.generated, desc="generating", disable=None)
    )


def _described_pairs(pairs: Iterable[Pair]) -> Iterator[Pair]:
    for code, description in pairs:
        found = read(code)
        if found is None or contradicts(found[0], description):
            continue
        if target := masked_description(found[1], description):
            yield Pair(found[1].source, target)


def _capped(pairs: Iterable[Pair], most: int) -> Iterator[Pair]:
    seen: Counter[str] = Counter()
    for pair in pairs:
        seen[pair.source] += 1
        if seen[pair.source] <= most:
            yield pair


def _rebalanced(pairs: list[Pair], find_share: float, chance: random.Random) -> list[Pair]:
    finds = [pair for pair in pairs if pair.source.startswith("find ")]
    others = [pair for pair in pairs if not pair.source.startswith("find ")]
    allowed = int(len(others) * find_share / (1 - find_share))
    return others + chance.sample(finds, min(len(finds), allowed))


def _without_rare_words(pairs: list[Pair], house: list[Pair], least: int) -> list[Pair]:
    """Every output word costs time at each decoding step, so a rare one is not worth having."""
    ours = {word for pair in house for word in pair.target.split()}
    counts = Counter(word for pair in pairs for word in pair.target.split())
    return [p for p in pairs if all(w in ours or counts[w] >= least for w in p.target.split())]
