"""Nearest neighbours by the TF-IDF of word n-grams."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bash2com_training.bleu import ngrams
from bash2com_training.corpora import Pair

Gram = tuple[str, ...]


class Index:
    def __init__(self, texts: Sequence[str], longest: int = 3) -> None:
        self._size, self._longest = len(texts), longest
        counts = [self._grams(text) for text in texts]
        holders = Counter(gram for grams in counts for gram in grams)
        self._rarity = {g: math.log((1 + len(texts)) / (1 + n)) + 1 for g, n in holders.items()}
        postings: dict[Gram, list[tuple[int, float]]] = defaultdict(list)
        for row, grams in enumerate(counts):
            for gram, weight in self._weights(grams).items():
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
        """Rows and their cosines, nearest first."""
        cosines = self.cosines(text)
        return [(int(r), float(cosines[r])) for r in np.argsort(-cosines, kind="stable")[:count]]

    def _grams(self, text: str) -> Counter[Gram]:
        words = text.split()
        return sum((ngrams(words, size) for size in range(1, self._longest + 1)), Counter())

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
