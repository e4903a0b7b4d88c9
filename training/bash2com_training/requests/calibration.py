"""Fits the weights that turn a suggestion's evidence into its confidence."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from bash2com.errors import LimitError
from bash2com.suggesting.ranking import Evidence
from bash2com.suggesting.suggester import Suggester
from bash2com_training.nlc2cmd.metric import similarity
from bash2com_training.nlc2cmd.split import nlc2cmd_split
from bash2com_training.requests.everyday import is_reference
from bash2com_training.requests.sources import everyday

_SHRINKAGE = 1.0
# Everyday requests are more like what users write than the corpus's are.
_EVERYDAY_WEIGHT = 2


def calibrate(suggester: Suggester, corpora: Path | None) -> Evidence:
    """A logistic regression on both validation splits."""
    evidence, right = zip(*_examples(suggester, corpora), strict=True)
    return Evidence(*(round(weight, 2) for weight in logistic_regression(evidence, right)))


def _examples(suggester: Suggester, corpora: Path | None) -> Iterator[tuple[Evidence, bool]]:
    for case in everyday("valid"):
        for vetted, evidence in suggester.candidates(case.text):
            yield from [(evidence, is_reference(vetted.code, case.commands))] * _EVERYDAY_WEIGHT
    for reference, request in nlc2cmd_split(corpora).valid:
        with suppress(LimitError):
            for vetted, evidence in suggester.candidates(request):
                yield evidence, similarity(vetted.code, reference) == 1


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
