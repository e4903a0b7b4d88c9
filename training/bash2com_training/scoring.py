"""Scores on the paper's test split, with the scorers that the paper used."""

import importlib.util
import json
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from bash2com_training.bleu import ORDER
from bash2com_training.corpora import paper_split
from bash2com_training.errors import TrainingError

COMMENTS = "comments.txt"
SCORES = "scores.json"


def write_comments(results: Path, comments: Sequence[str]) -> None:
    """Write one line for each test row. Scores of earlier comments go."""
    results.mkdir(parents=True, exist_ok=True)
    (results / SCORES).unlink(missing_ok=True)
    (results / COMMENTS).write_text("".join(f"{line}\n" for line in comments), encoding="utf-8")


def require_scorers(meteor: bool = True) -> None:
    if importlib.util.find_spec("pycocoevalcap") is None:
        raise TrainingError("Scoring needs pycocoevalcap. Install the `score` extra.")
    if meteor and not has_java():
        raise TrainingError("METEOR needs Java, and there is no java on the PATH.")


def has_java() -> bool:
    return shutil.which("java") is not None


@cache
def meteor() -> Any:
    """The scorer is a Java process that takes seconds to start, so there is only one."""
    from pycocoevalcap.meteor.meteor import Meteor

    return Meteor()


def rouge_l(comment: str, reference: str) -> float:
    from pycocoevalcap.rouge.rouge import Rouge

    return 100 * float(Rouge().calc_score([comment], [reference]))


def subsets(corpora: Path | None) -> dict[str, list[int]]:
    """The test rows, and apart those whose command is seen in training and those not."""
    trained = {pair.source for pair in paper_split(corpora, "train")}
    seen = [pair.source in trained for pair in paper_split(corpora, "test")]
    return {
        "all": list(range(len(seen))),
        "seen": [row for row, known in enumerate(seen) if known],
        "unseen": [row for row, known in enumerate(seen) if not known],
    }


def score(results: Path, corpora: Path | None) -> dict[str, dict[str, float]]:
    """Score each subset of the test rows, and save the scores."""
    require_scorers()
    from pycocoevalcap.bleu.bleu import Bleu
    from pycocoevalcap.cider.cider import Cider
    from pycocoevalcap.rouge.rouge import Rouge

    test = paper_split(corpora, "test")
    comments = read_comments(results, len(test))
    scorers = {"METEOR": meteor(), "ROUGE-L": Rouge(), "CIDEr": Cider()}
    table = {}
    for subset, rows in subsets(corpora).items():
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


def read_comments(results: Path, rows: int) -> list[str]:
    path = results / COMMENTS
    try:
        comments = path.read_text(encoding="utf-8-sig").removesuffix("\n").split("\n")
    except (OSError, ValueError) as error:
        raise TrainingError(f"Cannot read {path}: {error}") from error
    if len(comments) != rows:
        raise TrainingError(f"{path} has {len(comments)} lines, but the test split has {rows}.")
    return [comment.strip() for comment in comments]
