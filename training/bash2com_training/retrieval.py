"""Nearest neighbours by the TF-IDF of n-grams of words, or of letters."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from bash2com_training.bleu import ngrams
from bash2com_training.corpora import Pair

Gram = tuple[str, ...]


def word_grams(text: str, longest: int = 3) -> Counter[Gram]:
    return sum((ngrams(text.split(), size) for size in range(1, longest + 1)), Counter())


def letter_grams(text: str) -> Counter[Gram]:
    """Runs of 2 to 4 letters within a word, which make `-name` like `-iname`."""
    grams: Counter[Gram] = Counter()
    for word in text.split():
        for size in (2, 3, 4):
            grams.update(ngrams(f" {word} ", size))
    return grams


def highest(cosines: NDArray[np.float64], count: int) -> list[tuple[int, float]]:
    """Rows and their cosines, nearest first."""
    return [(int(r), float(cosines[r])) for r in np.argsort(-cosines, kind="stable")[:count]]


class Index:
    def __init__(
        self, texts: Sequence[str], grams: Callable[[str], Counter[Gram]] = word_grams
    ) -> None:
        self._size, self._grams = len(texts), grams
        counts = [self._grams(text) for text in texts]
        holders = Counter(gram for each in counts for gram in each)
        self._rarity = {g: math.log((1 + len(texts)) / (1 + n)) + 1 for g, n in holders.items()}
        postings: dict[Gram, list[tuple[int, float]]] = defaultdict(list)
        for row, each in enumerate(counts):
            for gram, weight in self._weights(each).items():
                postings[gram].append((row, weight))
        self._postings = {
            gram: (np.array([row for row, _ in each]), np.array([weight for _, weight in each]))
            for gram, each in postings.items()
        }

    def cosines(self, text: str) -> NDArray[np.float64]:
        found = np.zeros(self._size)
        for gram, weight in self._weights(self._grams(text)).items():
            if gram in self._postings:
                rows, weights = self._postings[gram]
                found[rows] += weight * weights
        # Rounding lets the first of equal texts win, whatever the order of the sums.
        return found.round(9)

    def nearest(self, text: str, count: int) -> list[tuple[int, float]]:
        return highest(self.cosines(text), count)

    def _weights(self, grams: Counter[Gram]) -> dict[Gram, float]:
        unseen = math.log(1 + self._size) + 1
        raw = {g: (1 + math.log(n)) * self._rarity.get(g, unseen) for g, n in grams.items()}
        norm = math.hypot(*raw.values()) or 1
        return {gram: weight / norm for gram, weight in raw.items()}


def with_neighbours(pairs: Sequence[Pair], train: Sequence[Pair], count: int) -> list[Pair]:
    """Put the comments of the nearest training commands after each command.

    If `pairs` is the training split itself, a row is not its own neighbour.
    """
    if not count:
        return list(pairs)
    index = Index([pair.source for pair in train])
    joined = []
    for row, pair in enumerate(pairs):
        nearest = [
            at for at, _ in index.nearest(pair.source, count + 1) if pairs is not train or at != row
        ]
        comments = [f"<comment> {train[at].target}" for at in nearest[:count]]
        joined.append(Pair(" ".join([pair.source, *comments]), pair.target))
    return joined
