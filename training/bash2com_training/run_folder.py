"""Starting a run in a folder, or taking up the one that is there."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from bash2com_model.checkpoint import LAST, Checkpoint
from bash2com_training.errors import TrainingError
from bash2com_training.initial import initial_network
from bash2com_training.recipe import Recipe
from bash2com_training.splits import Splits, gather_splits, read_splits, write_splits

_DATA = "data"
# Validation pairs that travel in each checkpoint, for the export's parity report.
_PARITY_PAIRS = 500
# These may change when a run resumes, so that it can be fitted to the time that is left.
_ADJUSTABLE = {
    "adversary.share",
    "training.checkpoint_minutes",
    "training.epochs",
    "training.steps",
    "validation.every",
    "validation.patience",
}


def create_run(recipe: Recipe, folder: Path, corpora: Path | None) -> None:
    """Write the data and the untrained checkpoint, unless the folder holds a run already."""
    if (folder / LAST).exists():
        return
    splits = gather_splits(recipe, corpora)
    if not splits.train or not splits.valid:
        raise TrainingError("Training needs at least one training pair and one validation pair.")
    torch.manual_seed(recipe.seed)
    network, source, target = initial_network(recipe.model, splits.train)
    data = {
        "source": recipe.data.source,
        "train_pairs": len(splits.train),
        "valid_pairs": len(splits.valid),
        "sha256": splits.checksum(),
    }
    sample = splits.valid[:: -(-len(splits.valid) // _PARITY_PAIRS)]
    write_splits(splits, folder / _DATA)
    Checkpoint(network, source, target, asdict(recipe), data, list(sample)).save(folder / LAST)


def open_run(recipe: Recipe, folder: Path) -> tuple[Checkpoint, Splits]:
    """Return the run's last checkpoint and the data that it began with."""
    checkpoint = Checkpoint.load(folder / LAST)
    before, now = _flatten(checkpoint.recipe), _flatten(asdict(recipe))
    for name in sorted(now.keys() - _ADJUSTABLE):
        if before.get(name, now[name]) != now[name]:
            raise TrainingError(
                f"{folder} holds a run with {name} = {before[name]}, not {now[name]}. "
                "Resume it with its own settings, or choose another folder."
            )
    splits = read_splits(folder / _DATA)
    if splits.checksum() != checkpoint.data["sha256"]:
        raise TrainingError(f"The pairs in {folder / _DATA} have changed since the run began.")
    checkpoint.recipe = asdict(recipe)
    return checkpoint, splits


def _flatten(recipe: dict[str, Any]) -> dict[str, Any]:
    flat = {"seed": recipe["seed"]}
    for table in recipe.keys() - flat.keys():
        flat |= {f"{table}.{key}": value for key, value in recipe[table].items()}
    return flat
