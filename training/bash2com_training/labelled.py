"""The project's own commands, each with a model-labelled description."""

from pathlib import Path

from bash2com_training.corpora import Pair

LABELLED = Path(__file__).parents[1] / "data" / "labelled"


def labelled(folder: Path = LABELLED) -> list[Pair]:
    files = sorted(folder.glob("*.tsv"))
    if not files:
        raise FileNotFoundError(f"No pairs in {folder}: train from a checkout of the project.")
    lines = (line for file in files for line in file.read_text(encoding="utf-8").splitlines())
    return [Pair(*line.split("\t")) for line in lines]
