"""Training pairs: a statement's headlines, and the number of the one that its labels prefer."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from bash2com.ide.flows import flow_of
from bash2com.neural import sources
from bash2com.phrasing.headlines.reading import read_headlined
from bash2com.text.forks import Path
from bash2com.text.wording import sentence
from bash2com_model.devices import SEPARATOR
from bash2com_training.corpora import Pair
from bash2com_training.errors import TrainingError
from bash2com_training.headlines.labels import Labelled, labelled, projects
from bash2com_training.recipe import checked

# A picked headline that the grammar no longer has stands for one that is at least this like it.
_SAME = 0.8
_CODE = re.compile(r"` .*? `")


@dataclass(frozen=True)
class Options:
    """The settings of `data.options`."""

    held_out: int = 8  # One project in so many is for validation.
    # With no pick, the headline nearest the free one is taken if it leads by this much.
    lead: float = 0.15


def build_splits(table: dict[str, Any]) -> tuple[list[Pair], list[Pair]]:
    """No project and no template is in both splits."""
    options = checked(Options, table)
    if not projects():
        raise TrainingError("There are no labelled scripts: train from a checkout of the project.")
    train: list[Pair] = []
    valid: list[Pair] = []
    for path in projects():
        is_held_out = zlib.crc32(path.stem.encode()) % options.held_out == 0
        for each in labelled(path):
            (valid if is_held_out else train).extend(
                _pairs(each, 2 if is_held_out else options.lead)
            )
    seen = {_template(pair) for pair in train}
    return train, [pair for pair in valid if _template(pair) not in seen]


def _pairs(each: Labelled, lead: float) -> Iterator[Pair]:
    found = read_headlined(flow_of(each.script), each.statement, brief=True).headlines
    if len(found) < 2:
        return
    likeness = similarities(each.picked or each.headline, found)
    runner_up, top = sorted(likeness)[-2:]
    if (top >= _SAME and top > runner_up) if each.picked else top - runner_up >= lead:
        yield Pair(SEPARATOR.join(sources.options(found)), str(likeness.index(top)))


def similarities(label: str, headlines: Sequence[Path]) -> list[float]:
    """The share of words that each has in common with a label, in order."""
    spelled = (sentence(each.leaves).plain() for each in headlines)
    return [SequenceMatcher(None, _words(label), _words(text)).ratio() for text in spelled]


def _words(text: str) -> list[str]:
    return re.findall(r"[\w$]+|`", text.lower())


def _template(pair: Pair) -> str:
    return _CODE.sub("`", pair.source)
