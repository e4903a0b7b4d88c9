"""Greedy and beam search over any network that can propose next tokens.

The search knows neither ONNX Runtime nor PyTorch, so both are decoded by the same rules.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]
Scores = NDArray[np.float32]

# A row is one unfinished hypothesis. Given each row's last token, the row of the step before that
# it continues, and the sentence that it belongs to, a step returns the log-probabilities and the
# ids of each row's likeliest next tokens, best first: two arrays of [rows, beam].
Step = Callable[[Indices, Indices, Indices], tuple[Scores, Indices]]


class Hypothesis(NamedTuple):
    """Tokens without their start and end marks, and the mean log-probability with the end mark."""

    tokens: tuple[int, ...]
    score: float


class _Row(NamedTuple):
    sentence: int
    parent: int
    tokens: tuple[int, ...]
    total: float


def search(
    step: Step, sentences: int, beam: int, start: int, end: int, limit: int
) -> list[list[Hypothesis]]:
    """Return for each sentence, best first, up to `beam` hypotheses that end within `limit`."""
    if beam == 1:
        return _greedy_search(step, sentences, start, end, limit)
    return _beam_search(step, sentences, beam, start, end, limit)


def follow(
    step: Step, patterns: Sequence[Sequence[Sequence[int]]], start: int, end: int
) -> list[Hypothesis]:
    """Write one sentence's patterns, taking at each place the likeliest of the tokens listed there.

    If the step proposes none of them, the first is taken, with the lowest score that it gave.
    """
    written: list[list[int]] = [[] for _ in patterns]
    totals = [0.0] * len(patterns)
    live = list(range(len(patterns)))
    parents = np.zeros(len(live), dtype=np.int64)
    while live:
        tokens = np.array([(written[index] or [start])[-1] for index in live], dtype=np.int64)
        scores, choices = step(tokens, parents, np.zeros(len(live), dtype=np.int64))
        for index, row_scores, row in zip(live, scores.tolist(), choices.tolist(), strict=True):
            allowed = (*patterns[index], [end])[len(written[index])]
            rank = next((rank for rank, token in enumerate(row) if token in allowed), None)
            written[index].append(allowed[0] if rank is None else row[rank])
            totals[index] += row_scores[-1 if rank is None else rank]
        rows = [r for r, index in enumerate(live) if len(written[index]) <= len(patterns[index])]
        live, parents = [live[row] for row in rows], np.array(rows, dtype=np.int64)
    return [
        Hypothesis(tuple(each[:-1]), total / len(each))
        for each, total in zip(written, totals, strict=True)
    ]


def _greedy_search(
    step: Step, sentences: int, start: int, end: int, limit: int
) -> list[list[Hypothesis]]:
    finished: list[list[Hypothesis]] = [[] for _ in range(sentences)]
    written: list[list[int]] = [[] for _ in range(sentences)]
    totals = [0.0] * sentences
    owners = parents = np.arange(sentences, dtype=np.int64)
    tokens = np.full(sentences, start, dtype=np.int64)
    for length in range(1, limit + 1):
        scores, choices = step(tokens, parents, owners)
        live = []
        for row, sentence in enumerate(owners.tolist()):
            totals[sentence] += scores.item(row)
            if (token := choices.item(row)) == end:
                score = totals[sentence] / length
                finished[sentence].append(Hypothesis(tuple(written[sentence]), score))
            else:
                written[sentence].append(token)
                live.append(row)
        if not live:
            break
        parents = np.array(live, dtype=np.int64)
        tokens, owners = choices.take(parents), owners.take(parents)
    return finished


def _beam_search(
    step: Step, sentences: int, beam: int, start: int, end: int, limit: int
) -> list[list[Hypothesis]]:
    finished: list[list[Hypothesis]] = [[] for _ in range(sentences)]
    rows = [_Row(sentence, sentence, (start,), 0.0) for sentence in range(sentences)]
    for length in range(1, limit + 1):
        scores, choices = step(
            np.array([row.tokens[-1] for row in rows], dtype=np.int64),
            np.array([row.parent for row in rows], dtype=np.int64),
            np.array([row.sentence for row in rows], dtype=np.int64),
        )
        costs: dict[int, list[tuple[float, int, int]]] = {}
        for index, (row, row_scores, row_choices) in enumerate(
            zip(rows, scores.tolist(), choices.tolist(), strict=True)
        ):
            costs.setdefault(row.sentence, []).extend(
                (-row.total - score, index, token)
                for score, token in zip(row_scores, row_choices, strict=True)
            )
        live = []
        for sentence, options in costs.items():
            # A finished hypothesis keeps its place in the beam. The beam thus narrows to nothing,
            # and poor short sentences cannot end the search before a good long one is complete.
            for cost, index, token in sorted(options)[: beam - len(finished[sentence])]:
                if token == end:
                    finished[sentence].append(Hypothesis(rows[index].tokens[1:], -cost / length))
                else:
                    live.append(_Row(sentence, index, (*rows[index].tokens, token), -cost))
        if not (rows := live):
            break
    return [sorted(found, key=lambda hypothesis: -hypothesis.score) for found in finished]
