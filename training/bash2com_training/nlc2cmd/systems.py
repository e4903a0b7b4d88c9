"""The systems of the study that need no training of their own."""

import math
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
_WIDE_BEAM, _NEIGHBOURS = 48, 30
# These were chosen on the validation split. The network is surer of itself than it is right.
_SHARPNESS, _NEARNESS, _RETRIEVED_SHARE = 0.7, 10, 0.3
_DOUBT = 0.3  # Times the network's probability that lies outside its beam.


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


def network(model: Path | None, train: Sequence[Pair] = ()) -> System:
    """The suggesting network as a competitor: the corpus's style, no operands and no vetting.

    With `train`, it is the ensemble, in which the commands of the nearest requests are guesses too.
    """
    runner = Suggester(Explainer(), model).load()
    index = Index([_masked(pair.target) for pair in train], partial(word_grams, longest=2))

    def translate(request: str) -> list[Prediction]:
        source = read_request(request).source(runner.knows)
        (beam,) = runner.generate([f"{CORPUS} {source}"], _WIDE_BEAM)
        outputs = ((output.split(), score) for output, score in beam)
        # A digit is a valid operand anywhere, also when it is attached to an option.
        written = [(MARK.sub("1", "".join(runs_of(t))), s * (len(t) + 1)) for t, s in outputs]
        near = [(train[row].source, c) for row, c in index.nearest(_masked(request), _NEIGHBOURS)]
        share = _RETRIEVED_SHARE if near else 0
        guesses = _softmax(written, _SHARPNESS, 1 - share) + _softmax(near, _NEARNESS, share)
        missed = max(0, 1 - sum(math.exp(score) for _, score in written))
        return select(guesses, MOST, _DOUBT * missed)

    return lambda requests: list(map(translate, requests))


def _masked(request: str) -> str:
    return " ".join(word for word, _ in read_request(request).pieces)


def _softmax(
    scored: Sequence[tuple[str, float]], sharpness: float, total: float
) -> list[tuple[str, float]]:
    whole = sum(math.exp(sharpness * score) for _, score in scored)
    return [(command, total * math.exp(sharpness * score) / whole) for command, score in scored]


def product(model: Path | None) -> System:
    """Exactly what `bash2com suggest` answers."""
    suggester = Suggester(Explainer(), model)

    def suggest(request: str) -> list[Prediction]:
        with suppress(LimitError):
            return [Prediction(each.code, each.confidence) for each in suggester.suggest(request)]
        return []

    return lambda requests: list(map(suggest, requests))
