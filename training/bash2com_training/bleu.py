"""Corpus BLEU-4 from counts that can be summed, for validation and for resampling."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

ORDER = 4


def ngrams(words: Sequence[str], size: int) -> Counter[tuple[str, ...]]:
    return Counter(tuple(words[start : start + size]) for start in range(len(words) - size + 1))


def bleu_counts(comment: str, reference: str) -> NDArray[np.float64]:
    """Return the matched n-grams of each size, the written ones, and the reference's length."""
    written, wanted = comment.split(), reference.split()
    sizes = range(1, ORDER + 1)
    matched = [(ngrams(written, size) & ngrams(wanted, size)).total() for size in sizes]
    totals = [max(0, len(written) - size + 1) for size in sizes]
    return np.array([*matched, *totals, len(wanted)], dtype=np.float64)


def bleu(counts: NDArray[np.float64]) -> float:
    """Return BLEU-4, from 0 to 100, of the summed `bleu_counts` of a corpus."""
    matched, totals, wanted = counts[:ORDER], counts[ORDER:-1], counts[-1]
    if not matched.all():
        return 0.0
    brevity = min(0.0, 1 - wanted / totals[0])
    return float(100 * np.exp(np.log(matched / totals).mean() + brevity))
