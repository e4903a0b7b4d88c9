"""Minimum Bayes risk decoding: of a pool of comments, take the one that the others agree with most.

A pool holds a network's beam and the comments of the nearest training commands. Each member stands
for a possible reference, with a weight, and is a candidate as well.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bash2com_training.bleu import ORDER, ngrams

Floats = NDArray[np.float64]


class Member(NamedTuple):
    text: str
    score: float  # The networks' mean log-probability for a token of it.
    cosine: float | None  # How near its command is; None for a beam.


@dataclass(frozen=True)
class Settings:
    beam_sharpness: float = 3.0  # How much a better score raises a beam's weight.
    cosine_sharpness: float = 8.0  # The same for a neighbour's nearness,
    score_sharpness: float = 1.0  # and for its score.
    neighbour_share: float = 0.6  # Of all the weight.
    order_ratio: float = 0.8  # The worth of an n-gram, relative to one a word shorter.
    precision_share: float = 0.6  # 1 divides the overlap by its own length, 0 by the others'.
    score_bonus: float = 0.01


_CHOICES = {
    "beam_sharpness": (0, 1, 3, 6),
    "cosine_sharpness": (4, 6, 8, 12),
    "score_sharpness": (0, 0.5, 1, 2),
    "neighbour_share": (0.3, 0.4, 0.5, 0.6, 0.7),
    "order_ratio": (0.4, 0.6, 0.8, 1),
    "precision_share": (0.5, 0.55, 0.6, 0.65, 0.7),
    "score_bonus": (0, 0.01, 0.02, 0.04),
}


class Pool:
    def __init__(self, members: Sequence[Member]) -> None:
        self.texts = [member.text for member in members]
        sentences = [text.split() for text in self.texts]
        self._lengths = np.array([len(words) for words in sentences], dtype=np.float64)
        self._scores = np.array([member.score for member in members])
        self._cosines = np.array([member.cosine or 0.0 for member in members])
        self._is_beam = np.array([member.cosine is None for member in members])
        # [order, members, members]
        self._overlaps = np.stack(
            [_overlaps([ngrams(words, n) for words in sentences]) for n in range(1, ORDER + 1)]
        )

    def choose(self, settings: Settings) -> int:
        """The place of the member with the highest expected overlap."""
        nearness = (
            settings.cosine_sharpness * self._cosines + settings.score_sharpness * self._scores
        )
        beams = _softmax(settings.beam_sharpness * self._scores, self._is_beam)
        neighbours = _softmax(nearness, ~self._is_beam)
        weights = beams + settings.neighbour_share * (neighbours - beams)
        worth = settings.order_ratio ** np.arange(ORDER)
        overlap = worth @ (self._overlaps @ weights) / worth.sum()
        usual = weights @ self._lengths
        length = usual + settings.precision_share * (self._lengths - usual)
        return int(np.argmax(overlap / length + settings.score_bonus * self._scores))


def _overlaps(counts: Sequence[Counter[tuple[str, ...]]]) -> Floats:
    """How many n-grams each two sentences share. A repeated one counts as often as both have it."""
    held = [[(gram, n) for gram, times in each.items() for n in range(times)] for each in counts]
    columns = {key: column for column, key in enumerate({key for keys in held for key in keys})}
    table = np.zeros((len(counts), len(columns)))
    for row, keys in enumerate(held):
        table[row, [columns[key] for key in keys]] = 1
    return table @ table.T


def _softmax(values: Floats, among: NDArray[np.bool_]) -> Floats:
    powers: Floats = np.exp(values - values.max()) * among
    return powers / max(float(powers.sum()), 1e-300)


def tune(merit: Callable[[Settings], float]) -> Settings:
    """Try each setting's choices in turn, twice over, and keep what has most merit."""
    settings = Settings()
    for setting in 2 * fields(Settings):
        trials = [replace(settings, **{setting.name: value}) for value in _CHOICES[setting.name]]
        settings = max([settings, *trials], key=merit)
    return settings
