"""Fits a bundle's ranking, and its threshold for declining, on held-out requests."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from bash2com.errors import LimitError
from bash2com.suggesting.ranking import Candidate, Ranking
from bash2com.suggesting.suggester import Suggester
from bash2com_training.nlc2cmd.metric import utilities
from bash2com_training.requests.everyday import is_reference
from bash2com_training.requests.sources import Case

_SHRINKAGE = 1.0
_HABITS = set("-type -print -print0 -exec -execdir -delete -ls -l -f -r -R -t -H -v".split())  # noqa: SIM905
_SYNONYMS = {"-iname": "-name", "-mmin": "-mtime", "-ctime": "-mtime"}
# Of the held-out requests that get a suggestion, this share must have a right one first.
PRECISION = 0.9


class Judged(NamedTuple):
    case: Case
    candidates: list[Candidate]
    right: set[str]  # The commands among them that are.


def judged(
    suggester: Suggester,
    cases: Sequence[Case],
    is_right: Callable[[str, Sequence[str]], bool] = is_reference,
) -> Iterator[Judged]:
    for case in cases:
        with suppress(LimitError):
            candidates = suggester.candidates(case.text)
            codes = (each.vetted.code for each in candidates)
            yield Judged(case, candidates, {c for c in codes if is_right(c, case.commands)})


def has_the_options(code: str, references: Sequence[str]) -> bool:
    """For NLC2CMD, whose operands are often not the request's."""
    return _work(code) in map(_work, references)


def _work(code: str) -> tuple[list[str], set[str]]:
    """Its programs and options, whichever way a search hands over what it finds."""
    found = [each for each in utilities(code) if each.name != "xargs"]
    names = [each.name for each in found]
    flags = {_SYNONYMS.get(flag, flag) for each in found for flag in each.flags}
    if "find" not in names:
        return names, flags - {"-v"}
    names += ["rm"] * ("-delete" in flags)
    names += ["ls"] * ("-ls" in flags)
    return names, flags - _HABITS


def calibrate(rows: Sequence[Judged], deciding: Sequence[Judged]) -> Ranking:
    """In `rows` a right command may count as wrong, so other rows set the threshold."""
    pairs = [(e, v.code in row.right) for row in rows for v, e in row.candidates]
    names = sorted({name for evidence, _ in pairs for name in evidence})
    inputs = [[evidence.get(name, 0) for name in names] for evidence, _ in pairs]
    weights = logistic_regression(inputs, [right for _, right in pairs])
    bold = Ranking({n: round(w, 3) for n, w in zip(names, weights, strict=True)}, threshold=0)
    return replace(bold, threshold=lowest_threshold(firsts(bold, deciding), PRECISION))


def firsts(ranking: Ranking, rows: Sequence[Judged]) -> list[tuple[float, bool]]:
    """For each request that is answered, the first command's confidence and whether it is right."""
    return [
        (confidence, vetted.code in row.right)
        for row in rows
        for vetted, confidence in ranking.best_of(row.candidates)[:1]
    ]


def lowest_threshold(answers: Sequence[tuple[float, bool]], precision: float) -> float:
    """The least confidence from which that share of the answers is right. 1 if there is none."""
    ordered = sorted(answers, reverse=True)
    rights = accumulate(int(right) for _, right in ordered)
    enough = (ordered[n][0] for n, right in enumerate(rights) if right >= precision * (n + 1))
    return min(enough, default=1)


def logistic_regression(rows: Sequence[Sequence[float]], labels: Sequence[bool]) -> list[float]:
    """By Newton's method."""
    inputs, wanted = np.array(rows, dtype=np.float64), np.array(labels, dtype=np.float64)
    weights = np.zeros(inputs.shape[1])
    for _ in range(25):
        chances = 1 / (1 + np.exp(-inputs @ weights))
        slope = inputs.T @ (chances - wanted) + _SHRINKAGE * weights
        curvature = (inputs.T * (chances * (1 - chances))) @ inputs
        weights -= np.linalg.solve(curvature + _SHRINKAGE * np.eye(len(weights)), slope)
    return [float(weight) for weight in weights]
