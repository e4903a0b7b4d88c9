"""The training and validation pairs that a recipe names."""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from bash2com_training.corpora import Pair, paper_split
from bash2com_training.errors import TrainingError
from bash2com_training.recipe import Recipe
from bash2com_training.retrieval import with_neighbours


class Splits(NamedTuple):
    train: list[Pair]
    valid: list[Pair]

    def checksum(self) -> str:
        """Return a SHA-256 that identifies these very pairs."""
        return hashlib.sha256(json.dumps(self).encode()).hexdigest()


def gather_splits(recipe: Recipe, corpora: Path | None) -> Splits:
    """Read or build the pairs."""
    match recipe.data.source:
        case "paper":
            train, valid = paper_split(corpora, "train"), paper_split(corpora, "valid")
            count = recipe.data.neighbours
            return Splits(*(with_neighbours(pairs, train, count) for pairs in (train, valid)))
        case "files":
            return read_splits(Path(recipe.data.folder))
        case "product":
            # Only this source needs the shell parser and the glossary.
            from bash2com_training.headlines.pairs import build_splits

            if recipe.data.options or recipe.model.decoder_layers:
                raise TrainingError(
                    'The data source "product" takes no options, and needs decoder_layers = 0.'
                )
            return Splits(*build_splits())
        case "requests":
            from bash2com_training.requests.build import request_splits

            return Splits(*request_splits(corpora, recipe.data.options, recipe.seed))


def read_splits(folder: Path) -> Splits:
    """Read `train.jsonl` and `valid.jsonl`."""
    return Splits(*(_read_pairs(folder / f"{name}.jsonl") for name in Splits._fields))


def write_splits(splits: Splits, folder: Path) -> None:
    """Write the files that `read_splits` reads."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, pairs in splits._asdict().items():
        lines = (json.dumps(pair._asdict(), ensure_ascii=False) + "\n" for pair in pairs)
        (folder / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")


def _read_pairs(path: Path) -> list[Pair]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, ValueError) as error:
        raise TrainingError(f"Cannot read {path}: {error}") from error
    pairs = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except ValueError:
            row = None
        match row:
            case {"source": str(source), "target": str(target)}:
                pairs.append(Pair(source, target))
            case _:
                raise TrainingError(
                    f'{path}, line {number}: expected a JSON object with "source" and "target".'
                )
    return pairs
