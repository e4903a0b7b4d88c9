"""Minimum Bayes risk decoding: write the comment that a pool of likely ones agrees with most.

A pool holds comments drawn from networks, and those of the nearest training commands. Each stands
for a possible reference, with a weight, so that every n-gram has a chance of being in the real one.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np

from bash2com_training.splicing import Lattice, Occurrence, occurrences


class Neighbour(NamedTuple):
    command: str
    comment: str
    cosine: float


@dataclass(frozen=True)
class Settings:
    neighbour_share: float = 0.55  # Of all the weight.
    cosine_sharpness: float = 9.0  # How much nearness raises a neighbour's weight.
    repeat_discount: float = 0.5  # At 1, all the comments of a command weigh as much as one.
    doubt: float = 1.1  # The power to which a chance is raised. Above 1, it sinks the small ones.
    order_ratio: float = 1.0  # The worth of an n-gram, relative to one a word shorter.
    precision_share: float = 0.5  # 1 divides a comment's worth by its length, 0 by the pool's.


_CHOICES = {
    "neighbour_share": (0.45, 0.55, 0.65),
    "cosine_sharpness": (7, 9, 12),
    "repeat_discount": (0, 0.5, 1),
    "doubt": (1, 1.1, 1.2),
    "order_ratio": (0.8, 1, 1.2),
    "precision_share": (0.45, 0.5, 0.55),
}


class Pool:
    def __init__(self, drawn: Counter[str], neighbours: Sequence[Neighbour]) -> None:
        texts = [*drawn, *(neighbour.comment for neighbour in neighbours)]
        self._sentences = [tuple(text.split()) for text in texts]
        self._lattice = Lattice(self._sentences)
        self._lengths = np.array([len(words) for words in self._sentences])
        self._drawn = np.array(list(drawn.values())) / max(1, drawn.total())
        self._cosines = np.array([neighbour.cosine for neighbour in neighbours])
        commands = Counter(neighbour.command for neighbour in neighbours)
        self._repeats = np.array([commands[neighbour.command] for neighbour in neighbours], float)
        self._columns: dict[Occurrence, int] = {}
        held = [
            [self._columns.setdefault(each, len(self._columns)) for each in occurrences(words)]
            for words in self._sentences
        ]
        self._sizes = np.array([len(gram) for gram, _ in self._columns])
        self._table = np.zeros((len(texts), len(self._columns)), bool)  # [comments, n-grams]
        for row, columns in enumerate(held):
            self._table[row, columns] = True

    def consensus(self, settings: Settings) -> str:
        """The pool's comment, or the splice of them, with most expected n-grams for its length."""
        near = np.exp(settings.cosine_sharpness * self._cosines)
        near /= self._repeats**settings.repeat_discount
        share = settings.neighbour_share
        weights = np.concatenate([(1 - share) * self._drawn, share * near / near.sum()])
        worths = (weights @ self._table) ** settings.doubt * settings.order_ratio**self._sizes
        candidates = dict(zip(self._sentences, (self._table @ worths).tolist(), strict=True))
        candidates.update(
            self._lattice.splices(dict(zip(self._columns, worths.tolist(), strict=True)))
        )
        usual = float(np.average(self._lengths, weights=weights))
        merits = {
            words: worth / (usual + settings.precision_share * (len(words) - usual))
            for words, worth in candidates.items()
        }
        return " ".join(max(merits, key=merits.__getitem__))


def tune(merit: Callable[[Settings], float]) -> Settings:
    """Try each setting's choices in turn, twice over, and keep what has most merit."""
    settings = Settings()
    for setting in 2 * fields(Settings):
        trials = [replace(settings, **{setting.name: value}) for value in _CHOICES[setting.name]]
        settings = max([settings, *trials], key=merit)
    return settings
