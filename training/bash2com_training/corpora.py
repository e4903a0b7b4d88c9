"""The public corpora, as pairs of a command and its English.

Each function reads the folder `corpora`, or the pinned upstream when that is `None`.
"""

import csv
import io
import json
import re
from pathlib import Path
from typing import Literal, NamedTuple

from bash2com_training import upstream

_TLDR_EXAMPLE = re.compile(r"^- (.+?):?\n+`(.+)`$", re.MULTILINE)


class Pair(NamedTuple):
    """A command and what it does."""

    source: str
    target: str


def nlc2cmd(corpora: Path | None) -> list[Pair]:
    """Return the NLC2CMD competition's training pairs, a cleaned NL2Bash (Agarwal et al. 2021)."""
    (content,) = upstream.read(upstream.NLC2CMD, corpora).values()
    return [
        Pair(row["cmd"].strip(), row["invocation"].strip()) for row in json.loads(content).values()
    ]


def tldr(corpora: Path | None) -> list[Pair]:
    """Return the examples of tldr's common and Linux pages, with their `{{...}}` marks."""
    return [
        Pair(command, english)
        for page in upstream.read(upstream.TLDR, corpora).values()
        for english, command in _TLDR_EXAMPLE.findall(page.decode())
    ]


def paper_split(corpora: Path | None, split: Literal["train", "valid", "test"]) -> list[Pair]:
    """Return a split of BASHEXPLAINER's masked and stemmed pairs, the comments in lower case."""
    rows = csv.DictReader(_text(corpora, f"{split}.csv"))
    return [Pair(row["code"], row["nl"].lower()) for row in rows]


def bashexplainer_predictions(corpora: Path | None) -> list[str]:
    """Return BASHEXPLAINER's own comments for the test split."""
    return [comment for (comment,) in csv.reader(_text(corpora, "test_hyp.csv"))]


def _text(corpora: Path | None, name: str) -> io.StringIO:
    return io.StringIO(upstream.read(upstream.BASHEXPLAINER, corpora)[name].decode(), newline="")
