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
        scores["METEOR"] = np.array(list(map(_meteor_of, sums(_meteor_counts))))
    return scores | {"ROUGE-L": sums(rouge_l) / size}


@cache
def _meteor_counts(comment: str, reference: str) -> Floats:
    (answer,) = _ask_meteor("SCORE", reference, comment.replace("|||", "").replace("  ", " "))
    counts = np.array(answer.split(), dtype=np.float64)
    # In a corpus's sum, a sentence that matches whole and in one chunk counts as no chunk.
    if (counts[-2:] == counts[:2]).all() and counts[-3] == 1:
        counts[-3] = 0
    return counts


def _meteor_of(counts: Floats) -> float:
    # The second line is the sum over the one segment.
    score, _ = _ask_meteor("EVAL", " ".join(map(str, counts.tolist())), lines=2)
    return 100 * float(score)


def _ask_meteor(*fields: str, lines: int = 1) -> list[str]:
    """Ask the scorer's Java process, which has no Python interface for counts."""
    process = meteor().meteor_p
    process.stdin.write(f"{' ||| '.join(fields)}\n".encode())
    process.stdin.flush()
    return [process.stdout.readline().decode() for _ in range(lines)]
