"""The systems of the study that need no training of their own."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from bash2com.errors import LimitError
from bash2com.explainer import Explainer
from bash2com.suggesting.suggester import MOST, Suggester
from bash2com_training.corpora import Pair
from bash2com_training.nlc2cmd.metric import Prediction, Utility, utilities
from bash2com_training.nlc2cmd.templating import templated
from bash2com_training.retrieval import Index

System: TypeAlias = Callable[[Sequence[str]], list[list[Prediction]]]

_SEARCHED = 50


def tfidf(train: Sequence[Pair]) -> System:
    """The commands of the nearest requests, no two alike to the metric, with their cosines."""

    def words(request: str) -> str:
        return "".join(c if c.isalnum() else " " for c in request.lower())

    index = Index([words(pair.target) for pair in train], longest=2)

    def retrieve(request: str) -> list[Prediction]:
        found: dict[tuple[Utility, ...], Prediction] = {}
        for row, cosine in index.nearest(words(request), _SEARCHED):
            command = templated(train[row].source)
            found.setdefault(tuple(utilities(command)), Prediction(command, min(cosine, 1)))
            if len(found) == MOST:
                break
        return list(found.values())

    return lambda requests: list(map(retrieve, requests))


def ours(model: Path | None) -> System:
    """Exactly what `bash2com suggest` answers."""
    suggester = Suggester(Explainer(), model)

    def suggest(request: str) -> list[Prediction]:
        with suppress(LimitError):
            return [Prediction(each.code, each.confidence) for each in suggester.suggest(request)]
        return []

    return lambda requests: list(map(suggest, requests))
