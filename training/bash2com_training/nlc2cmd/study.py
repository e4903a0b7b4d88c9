"""Scores a system on the test split, in the paper's setting and in the competition's."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from bash2com_training.corpora import Pair
from bash2com_training.nlc2cmd import postprocessing
from bash2com_training.nlc2cmd.metric import Prediction, combined, similarity
from bash2com_training.nlc2cmd.split import Split
from bash2com_training.nlc2cmd.systems import System

# The metric pays for boldness, so each system's confidences may be multiplied by one of these, and
# cut off at 1. The validation split chooses.
_GAINS = (1, 2, 5, 10, 100)
_RESAMPLES = 1000

Repairs = Mapping[str, Callable[[str], str]]
# For each row, each prediction's similarity to the reference, and its confidence.
_Judged = list[list[tuple[float, float]]]


def repairs_for(train: Sequence[Pair]) -> Repairs:
    common = postprocessing.common_utilities(pair.source for pair in train)
    return {
        "raw": str,
        "clean": postprocessing.clean,
        "clean+max_len": lambda text: postprocessing.max_len(postprocessing.clean(text)),
        "binary": lambda text: postprocessing.binary(text, common),
    }


def evaluate(system: System, split: Split, repairs: Repairs, test: bool = True) -> dict[str, Any]:
    """Choose the repair and the gain on the validation split. Without `test`, score only that."""
    valid = system([pair.target for pair in split.valid])
    judged = {name: _judged(valid, split.valid, repair) for name, repair in repairs.items()}
    best = max(judged, key=lambda name: fmean(_one(judged[name])))
    gain = max(_GAINS, key=lambda gain: fmean(_five(judged[best], gain)))
    if test:
        found = system([pair.target for pair in split.test])
        judged = {name: _judged(found, split.test, repair) for name, repair in repairs.items()}
    return {
        "split": "test" if test else "valid",
        "rows": len(judged[best]),
        "unanswered": sum(not row for row in judged[best]),
        "repair": best,
        "gain": gain,
        "one": _with_interval(_one(judged[best])),
        "five": _with_interval(_five(judged[best], gain)),
        "five_where_answered": _with_interval(_five([r for r in judged[best] if r] or [[]], gain)),
        "five_without_gain": _with_interval(_five(judged[best], 1)),
        "one_by_repair": {name: round(fmean(_one(each)), 3) for name, each in judged.items()},
    }


def _judged(
    found: Sequence[Sequence[Prediction]], rows: Sequence[Pair], repair: Callable[[str], str]
) -> _Judged:
    return [
        [(similarity(repair(command), row.source), confidence) for command, confidence in each[:5]]
        for each, row in zip(found, rows, strict=True)
    ]


def _one(judged: _Judged) -> list[float]:
    return [combined([value for value, _ in row[:1]]) for row in judged]


def _five(judged: _Judged, gain: float) -> list[float]:
    return [combined([value * min(1, gain * sure) for value, sure in row]) for row in judged]


def _with_interval(scores: Sequence[float]) -> dict[str, float]:
    means = np.random.default_rng(0).choice(scores, (_RESAMPLES, len(scores))).mean(1)
    low, high = np.percentile(means, [2.5, 97.5]).tolist()
    return {"score": round(fmean(scores), 3), "low": round(low, 3), "high": round(high, 3)}


def write(path: Path, record: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
