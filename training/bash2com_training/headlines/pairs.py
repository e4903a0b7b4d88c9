"""Training pairs: a statement's headlines, and the number of the one that its labels prefer."""

import re
import zlib
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from bash2com.ide import choosing
from bash2com.ide.files import opened
from bash2com.ide.flows import flow_of
from bash2com.neural import sources
from bash2com.phrasing.headlines.reading import read_headlined
from bash2com.shell.tree import Function
from bash2com.text.forks import Path
from bash2com.text.wording import sentence
from bash2com_model.devices import SEPARATOR
from bash2com_training.corpora import Pair
from bash2com_training.errors import TrainingError
from bash2com_training.headlines.labels import Labels, Project, projects

# A picked headline that the grammar no longer has stands for one that is at least this like it.
_SAME = 0.8
_ONE_HELD_OUT_IN = 8
_CODE = re.compile(r"` .*? `")


def build_splits() -> tuple[list[Pair], list[Pair]]:
    """No project and no template is in both splits."""
    if not (found := projects()):
        raise TrainingError("There are no labelled scripts: train from a checkout of the project.")
    train: list[Pair] = []
    valid: list[Pair] = []
    for project in found:
        is_held_out = zlib.crc32(project.name.encode()) % _ONE_HELD_OUT_IN == 0
        (valid if is_held_out else train).extend([*_headlines(project), *_comments(project)])
    seen = {_template(pair) for pair in train}
    return train, [pair for pair in valid if _template(pair) not in seen]


def _headlines(project: Project) -> Iterator[Pair]:
    for script, statement, labels in project.statements():
        if labels.picked:
            found = read_headlined(flow_of(script), statement, brief=True).headlines
            if len(found) > 1 and (index := _meant(labels.picked, found)) is not None:
                yield Pair(SEPARATOR.join(sources.options(found)), str(index))


def _comments(project: Project) -> Iterator[Pair]:
    for candidate in choosing.candidates(opened("script.sh", project.text).passages()):
        label = project.labels.get(candidate.statement.line, Labels()).comment
        is_asked = label is not None and not isinstance(candidate.statement.header, Function)
        if not is_asked or not (found := choosing.wordings(candidate)):
            continue
        source = SEPARATOR.join(sources.comments(found, choosing.code_of(candidate.statement)))
        index = _meant(label, found) if label else -1
        if index is not None:
            yield Pair(source, str(index + 1))


def _meant(label: str, found: Sequence[Path]) -> int | None:
    likeness = _similarities(label, found)
    return likeness.index(max(likeness)) if max(likeness) >= _SAME else None


def _similarities(label: str, headlines: Sequence[Path]) -> list[float]:
    """The share of words that each has in common with a label, in order."""
    spelled = (sentence(each.leaves).plain() for each in headlines)
    return [SequenceMatcher(None, _words(label), _words(text)).ratio() for text in spelled]


def _words(text: str) -> list[str]:
    return re.findall(r"[\w$]+|[^\w\s]", text.lower())


def _template(pair: Pair) -> str:
    return _CODE.sub("`", pair.source)
