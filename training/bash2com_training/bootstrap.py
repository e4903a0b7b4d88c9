"""Bootstrap intervals on the paper's test split, of one system or between two."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bash2com_training.bleu import bleu, bleu_counts
from bash2com_training.corpora import paper_split
from bash2com_training.scoring import (
    has_java,
    meteor,
    read_comments,
    require_scorers,
    rouge_l,
    subsets,
)

_RESAMPLES = 1000

Floats = NDArray[np.float64]


class Estimate(NamedTuple):
    """A score, or one system's minus another's, and its 95% interval."""

    value: float
    low: float
    high: float


def compare(
    first: Path, second: Path, corpora: Path | None, rows: str = "all"
) -> dict[str, Estimate]:
    """Draw the same rows for both systems. `rows` is all, seen or unseen."""
    ours, theirs = (resampled(results, corpora, rows) for results in (first, second))
    return {name: interval(ours[name] - theirs[name]) for name in ours}


def interval(samples: Floats) -> Estimate:
    return Estimate(float(samples[0]), *np.percentile(samples[1:], [2.5, 97.5]).tolist())


def resampled(results: Path, corpora: Path | None, rows: str = "all") -> dict[str, Floats]:
    """Each metric on each sample, the first being the rows themselves. METEOR needs Java."""
    require_scorers(meteor=False)
    test = paper_split(corpora, "test")
    comments = read_comments(results, len(test))
    chosen = [(comments[row], test[row].target) for row in subsets(corpora)[rows]]
    size = len(chosen)
    draws = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), _RESAMPLES)
    samples = np.vstack([np.ones(size), draws])  # How often each row is drawn.

    def sums(measure: Callable[[str, str], Floats | float]) -> Floats:
        totals: Floats = samples @ np.array([measure(*row) for row in chosen], dtype=np.float64)
        return totals

    scores = {"BLEU-4": np.array(list(map(bleu, sums(bleu_counts))))}
    if has_java():
        scores["METEOR"] = np.array(_meteor_of(sums(_meteor_counts)))
    return scores | {"ROUGE-L": sums(rouge_l) / size}


@cache
def _meteor_counts(comment: str, reference: str) -> Floats:
    counts = np.array(meteor()._stat(comment, [reference]).split(), dtype=np.float64)
    # In a corpus's sum, a sentence that matches whole and in one chunk counts as no chunk.
    if (counts[-2:] == counts[:2]).all() and counts[-3] == 1:
        counts[-3] = 0
    return counts


def _meteor_of(sums: Floats) -> list[float]:
    """Ask the scorer's Java process, which has no Python interface for counts."""
    process, scores = meteor().meteor_p, []
    for counts in sums:
        process.stdin.write(f"EVAL ||| {' '.join(map(str, counts.tolist()))}\n".encode())
        process.stdin.flush()
        scores.append(100 * float(process.stdout.readline()))
        process.stdout.readline()  # The sum over the one segment.
    return scores
