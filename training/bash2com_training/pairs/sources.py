"""The corpora of described commands, each under its own style tag."""

import re
from pathlib import Path

from bash2com_training import corpora
from bash2com_training.corpora import Pair

LABELLED = Path(__file__).parents[2] / "data" / "labelled"


def labelled(folder: Path = LABELLED) -> list[Pair]:
    files = sorted(folder.glob("*.tsv"))
    if not files:
        raise FileNotFoundError(f"No pairs in {folder}: train from a checkout of the project.")
    lines = (line for file in files for line in file.read_text(encoding="utf-8").splitlines())
    return [Pair(*line.split("\t")) for line in lines]


def _from_tldr(pair: Pair) -> Pair:
    """Fill in tldr's `{{placeholders}}` and drop its `[m]nemonics`."""
    command = re.sub(r"\{\{\[([^|\]]+)\|[^\]]+\]\}\}", r"\1", pair.source)
    command = re.sub(r"\{\{(.*?)(?: \.\.\.)?\}\}", lambda found: found[1].split("|")[0], command)
    return Pair(command, re.sub(r"\[(\w+)\]", r"\1", pair.target))


def described(folder: Path | None) -> dict[str, list[Pair]]:
    return {
        "<labelled>": labelled(),
        "<nl2bash>": corpora.nl2bash(folder),
        "<tldr>": [_from_tldr(pair) for pair in corpora.tldr(folder)],
        "<sheet>": corpora.cheatsheets(folder),
    }
