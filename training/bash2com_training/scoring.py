"""Scores on the paper's test split, with the scorers that the paper used."""

import importlib.util
import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bash2com_training.bleu import ORDER, bleu, bleu_counts
from bash2com_training.corpora import paper_split
from bash2com_training.errors import TrainingError

COMMENTS = "comments.txt"
SCORES = "scores.json"
_RESAMPLES = 1000


class Difference(NamedTuple):
    """One system's score minus another's, and its 95% interval."""

    value: float
    low: float
    high: float


def write_comments(results: Path, comments: Sequence[str]) -> None:
    """Write one line for each test row. Scores of earlier comments go."""
    results.mkdir(parents=True, exist_ok=True)
    (results / SCORES).unlink(missing_ok=True)
    (results / COMMENTS).write_text("".join(f"{line}\n" for line in comments), encoding="utf-8")


def require_scorers(meteor: bool = True) -> None:
    if importlib.util.find_spec("pycocoevalcap") is None:
        raise TrainingError("Scoring needs pycocoevalcap. Install the `score` extra.")
    if meteor and shutil.which("java") is None:
        raise TrainingError("METEOR needs Java, and there is no java on the PATH.")


def score(results: Path, corpora: Path | None) -> dict[str, dict[str, float]]:
    """Score all rows, and apart those whose command is seen in training or not. Save the scores."""
    require_scorers()
    from pycocoevalcap.bleu.bleu import Bleu
    from pycocoevalcap.cider.cider import Cider
    from pycocoevalcap.meteor.meteor import Meteor
    from pycocoevalcap.rouge.rouge import Rouge

    test = paper_split(corpora, "test")
    comments = _read_comments(results, len(test))
    trained = {pair.source for pair in paper_split(corpora, "train")}
    subsets = {
        "all": list(range(len(test))),
        "seen": [row for row, pair in enumerate(test) if pair.source in trained],
        "unseen": [row for row, pair in enumerate(test) if pair.source not in trained],
    }
    scorers = {"METEOR": Meteor(), "ROUGE-L": Rouge(), "CIDEr": Cider()}
    table = {}
    for subset, rows in subsets.items():
        if not rows:
            continue
        wanted = {row: [test[row].target] for row in rows}
        written = {row: [comments[row]] for row in rows}
        bleus, _ = Bleu(ORDER).compute_score(wanted, written, verbose=0)
        values = {f"BLEU-{size}": value for size, value in enumerate(bleus, 1)}
        values |= {name: each.compute_score(wanted, written)[0] for name, each in scorers.items()}
        table[subset] = {"rows": len(rows)} | {
            name: round(float(value) * (1 if name == "CIDEr" else 100), 2)
            for name, value in values.items()
        }
    (results / SCORES).write_text(json.dumps(table, indent=2) + "\n", encoding="utf-8")
    return table


def compare(first: Path, second: Path, corpora: Path | None) -> dict[str, Difference]:
    """Bootstrap the difference in BLEU-4 and ROUGE-L, drawing the same rows for both systems."""
    require_scorers(meteor=False)
    from pycocoevalcap.rouge.rouge import Rouge

    references = [pair.target for pair in paper_split(corpora, "test")]
    size, rouge = len(references), Rouge()
    draws = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), _RESAMPLES)
    # How often each row is drawn. The first sample is the test split itself.
    samples = np.vstack([np.ones(size), draws])
    systems = []
    for results in (first, second):
        rows = list(zip(_read_comments(results, size), references, strict=True))
        counts = np.array([bleu_counts(comment, reference) for comment, reference in rows])
        rouges = np.array([rouge.calc_score([comment], [reference]) for comment, reference in rows])
        bleus = [bleu(sums) for sums in samples @ counts]
        systems.append(np.array([bleus, 100 * samples @ rouges / size]))
    return {
        name: Difference(float(gaps[0]), *np.percentile(gaps[1:], [2.5, 97.5]).tolist())
        for name, gaps in zip(("BLEU-4", "ROUGE-L"), systems[0] - systems[1], strict=True)
    }


def _read_comments(results: Path, rows: int) -> list[str]:
    path = results / COMMENTS
    try:
        comments = path.read_text(encoding="utf-8-sig").removesuffix("\n").split("\n")
    except (OSError, ValueError) as error:
        raise TrainingError(f"Cannot read {path}: {error}") from error
    if len(comments) != rows:
        raise TrainingError(f"{path} has {len(comments)} lines, but the test split has {rows}.")
    return [comment.strip() for comment in comments]
