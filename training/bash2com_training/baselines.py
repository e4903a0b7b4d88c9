"""Retrieval baselines: each test command gets the comment of a similar training command."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bash2com_training.bleu import ORDER, bleu, bleu_counts
from bash2com_training.corpora import Pair, bashexplainer_predictions, paper_split

_NNGEN_NEIGHBOURS = 5
_BM25_SATURATION = 1.2
_BM25_LENGTH_WEIGHT = 0.75


def nngen(train: Sequence[Pair], commands: Sequence[str]) -> list[str]:
    """Of the five nearest bags of words, take the command with the best BLEU (Liu et al. 2018)."""
    known, asked = _word_counts(train, commands)
    cosines = asked @ (known / np.linalg.norm(known, axis=1, keepdims=True).clip(1)).T
    comments = []
    for command, row in zip(commands, cosines.round(9), strict=True):
        nearest = [train[index] for index in np.argsort(-row, kind="stable")[:_NNGEN_NEIGHBOURS]]
        scores = [_sentence_bleu(pair.source, command) for pair in nearest]
        comments.append(nearest[int(np.argmax(scores))].target)
    return comments


def bm25(train: Sequence[Pair], commands: Sequence[str]) -> list[str]:
    """Take the command that Okapi BM25 ranks first."""
    known, asked = _word_counts(train, commands)
    holders = (known > 0).sum(0)
    rarity = np.log1p((len(train) - holders + 0.5) / (holders + 0.5))
    lengths = known.sum(1, keepdims=True)
    damping = _BM25_SATURATION * (1 + _BM25_LENGTH_WEIGHT * (lengths / lengths.mean() - 1))
    scores = asked @ (rarity * known / (known + damping)).T
    # Rounding lets the first of equal commands win, whatever the order of the sums.
    return [train[index].target for index in scores.round(9).argmax(1)]


def _word_counts(
    train: Sequence[Pair], commands: Sequence[str]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    texts = [text.split() for text in (*(pair.source for pair in train), *commands)]
    columns = {word: column for column, word in enumerate(sorted(set().union(*texts)))}
    counts = np.zeros((len(texts), len(columns)))
    for row, words in enumerate(texts):
        for word in words:
            counts[row, columns[word]] += 1
    return counts[: len(train)], counts[len(train) :]


def _sentence_bleu(text: str, reference: str) -> float:
    """Commands are often under four words long, so every count gets one added."""
    counts = bleu_counts(text, reference)
    counts[: 2 * ORDER] += 1
    counts[-1] += 1
    return bleu(counts)


def _on_test_split(
    retrieve: Callable[[Sequence[Pair], Sequence[str]], list[str]],
) -> Callable[[Path | None], list[str]]:
    return lambda corpora: retrieve(
        paper_split(corpora, "train"), [pair.source for pair in paper_split(corpora, "test")]
    )


BASELINES = {
    "nngen": _on_test_split(nngen),
    "bm25": _on_test_split(bm25),
    "bashexplainer": bashexplainer_predictions,
}
