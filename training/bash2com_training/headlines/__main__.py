"""Compares two ways of training the chooser, on clean input and with identifiers renamed."""

import argparse
import random
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from bash2com_model.checkpoint import LAST, Checkpoint
from bash2com_model.choices import joined
from bash2com_model.layers import Packed
from bash2com_training.bootstrap import Floats, interval
from bash2com_training.corpora import Pair
from bash2com_training.splits import read_splits

_VARIABLE = re.compile(r"(?<=\$ )(?:\{ )?((?:[a-z']+ )+)")
_BATCH = 32
_RESAMPLES = 2000


def renamed(pairs: Sequence[Pair], chance: random.Random) -> list[Pair]:
    """Each variable gets the name of another in the set, the same throughout its pair."""
    pool = sorted({name for pair in pairs for name in _VARIABLE.findall(pair.source)})

    def one(source: str) -> str:
        own = _VARIABLE.findall(source)
        names = {name: chance.choice([each for each in pool if each != name]) for name in own}
        return _VARIABLE.sub(lambda found: found[0].replace(found[1], names[found[1]]), source)

    return [Pair(one(pair.source), pair.target) for pair in pairs]


@torch.inference_mode()
def hits(run: Path, pairs: Sequence[Pair]) -> list[bool]:
    model = Checkpoint.load(run / LAST)
    limit = model.network.architecture.source_limit
    encoded = [joined(model.source_tokenizer, pair.source, limit) for pair in pairs]
    chosen: list[int] = []
    for first in range(0, len(encoded), _BATCH):
        packed = Packed.of(encoded[first : first + _BATCH], model.network.device)
        chosen += model.network(packed, packed).argmax(-1).tolist()
    return [str(index) == pair.target for index, pair in zip(chosen, pairs, strict=True)]


def _resampled(group: Floats, columns: NDArray[np.int64], chance: np.random.Generator) -> Floats:
    """The mean over [runs, pairs], then that of each draw of runs and of pairs."""
    drawn = (group[chance.integers(len(group), size=len(group))][:, each] for each in columns)
    return np.array([group.mean(), *(each.mean() for each in drawn)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN", help="one for each seed")
    parser.add_argument("--against", type=Path, nargs="+", metavar="RUN", required=True)
    options = parser.parse_args()
    clean = read_splits(options.runs[0] / "data").valid
    changed = [
        new for old, new in zip(clean, renamed(clean, random.Random(0)), strict=True) if new != old
    ]
    for name, pairs in (("clean", clean), ("renamed", changed)):
        groups = [
            np.array([hits(run, pairs) for run in runs], dtype=np.float64)
            for runs in (options.runs, options.against)
        ]
        chance = np.random.default_rng(0)
        columns = chance.integers(len(pairs), size=(_RESAMPLES, len(pairs)))
        first, second = (_resampled(group, columns, chance) for group in groups)
        print(f"{name}, {len(pairs)} pairs; the first option is right for ", end="")
        print(f"{np.mean([pair.target == '0' for pair in pairs]):.1%}")
        for label, samples in (("runs", first), ("against", second), ("gain", first - second)):
            print("  {}: {:.1%} ({:.1%} to {:.1%})".format(label, *interval(samples)))


if __name__ == "__main__":
    main()
