"""The systems of the study that need no training of their own."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeAlias

from bash2com.errors import LimitError
from bash2com.ide.explainer import Explainer
from bash2com.suggesting.ranking import MOST
from bash2com.suggesting.request import read_request
from bash2com.suggesting.suggester import Suggester
from bash2com.suggesting.template import CORPUS, MARK, runs_of
from bash2com_training.corpora import Pair
from bash2com_training.nlc2cmd.metric import Prediction, Utility, utilities
from bash2com_training.nlc2cmd.selection import select
from bash2com_training.nlc2cmd.templating import templated
from bash2com_training.retrieval import Index, word_grams

System: TypeAlias = Callable[[Sequence[str]], list[list[Prediction]]]

_SEARCHED = 50
_WIDE_BEAM = 64


def tfidf(train: Sequence[Pair]) -> System:
    """The commands of the nearest requests, no two alike to the metric, with their cosines."""

    def words(request: str) -> str:
        return "".join(c if c.isalnum() else " " for c in request.lower())

    index = Index([words(pair.target) for pair in train], partial(word_grams, longest=2))

    def retrieve(request: str) -> list[Prediction]:
        found: dict[tuple[Utility, ...], Prediction] = {}
        for row, cosine in index.nearest(words(request), _SEARCHED):
            command = templated(train[row].source)
            found.setdefault(tuple(utilities(command)), Prediction(command, min(cosine, 1)))
            if len(found) == MOST:
                break
        return list(found.values())

    return lambda requests: list(map(retrieve, requests))


def network(model: Path | None) -> System:
    """The suggesting network as a competitor: the corpus's style, no operands and no vetting."""
    runner = Suggester(Explainer(), model).load()

    def translate(request: str) -> list[Prediction]:
        source = read_request(request).source(runner.knows)
        (beam,) = runner.generate([f"{CORPUS} {source}"], _WIDE_BEAM)
        outputs = ((output.split(), score) for output, score in beam)
        # A digit is a valid operand anywhere, also when it is attached to an option.
        commands = [(MARK.sub("1", "".join(runs_of(t))), s * (len(t) + 1)) for t, s in outputs]
        return select(commands, MOST)

    return lambda requests: list(map(translate, requests))


def product(model: Path | None) -> System:
    """Exactly what `bash2com suggest` answers."""
    suggester = Suggester(Explainer(), model)

    def suggest(request: str) -> list[Prediction]:
        with suppress(LimitError):
            return [Prediction(each.code, each.confidence) for each in suggester.suggest(request)]
        return []

    return lambda requests: list(map(suggest, requests))
