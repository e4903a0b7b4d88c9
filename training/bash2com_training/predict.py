"""A trained network's comments for the paper's test split."""

import json
from pathlib import Path

import torch

from bash2com_model.checkpoint import Checkpoint
from bash2com_training.batches import encode_pairs
from bash2com_training.corpora import paper_split
from bash2com_training.scoring import write_comments
from bash2com_training.validation import best_sentences


def predict(checkpoint: Path, results: Path, corpora: Path | None, beam: int) -> None:
    """Write the comments, and the recipe behind them, into `results`."""
    model = Checkpoint.load(checkpoint)
    model.network.to("cuda" if torch.cuda.is_available() else "cpu")
    # Every row needs a comment, so a long command is cut short, as in the paper.
    examples = encode_pairs(paper_split(corpora, "test"), model, truncate=True)
    write_comments(results, best_sentences(model, examples, beam))
    record = {"recipe": model.portable_recipe(), "data": model.data, "beam": beam}
    (results / "recipe.json").write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
