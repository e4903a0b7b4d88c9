"""Suggests commands for a request. Nothing is ever run."""

import math
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bash2com.errors import LimitError
from bash2com.explainer import CancelCheck, Explainer
from bash2com.explanation import Explanation
from bash2com.suggesting.operands import PLACEHOLDER, Filled, fill
from bash2com.suggesting.request import Request, read_request
from bash2com.suggesting.template import NOTHING, STYLES
from bash2com.suggesting.vetting import Rejected, Vetted, vet
from bash2com.wording import phrase
from bash2com_model.bundle import SHIPPED_SUGGESTER

if TYPE_CHECKING:
    from bash2com_model.runner import Runner

MOST = 5
MAX_CHARACTERS = 500
_BEAM = 10
# The log-probability of a command that a style's beam does not hold.
_FLOOR = -10.0
_LEAST_CONFIDENCE = 0.01
_TOO_LONG = "The request is too long. Ask for one thing, in at most about 40 words."


class Evidence(NamedTuple):
    """What a suggestion's confidence rests on."""

    constant: float
    house: float  # The network's log-probability under each style.
    corpus: float
    refusal: float  # Its probability that the text asks for no command.
    coverage: float
    missed: float
    added: float
    unused_numbers: float
    placeholders: float
    unread: float


# A logistic regression on validation requests: `python -m bash2com_training.requests calibrate`.
WEIGHTS = Evidence(0.0, 0.4, 0.1, -3.0, 2.0, -0.7, -0.5, -1.0, -0.3, -0.5)


@dataclass(frozen=True, slots=True)
class Suggestion:
    explanation: Explanation
    confidence: float  # An estimate of the chance that it is wholly right.

    @property
    def code(self) -> str:
        return self.explanation.code


class Suggester:
    """Several threads may use one at a time. Its network loads on first use."""

    def __init__(self, explainer: Explainer, model: Path | None = None) -> None:
        self.explainer, self._model = explainer, model or SHIPPED_SUGGESTER
        self._runner: Runner | None = None
        self._loading = threading.Lock()

    def load(self) -> "Runner":
        with self._loading:
            if self._runner is None:
                from bash2com_model.runner import Runner

                self._runner = Runner(self._model, self.explainer.device, self.explainer.threads)
            return self._runner

    def suggest(self, text: str, cancelled: CancelCheck = None) -> list[Suggestion]:
        """Up to five commands, best first. Raises `LimitError` if the request is too long."""
        ranked = sorted(
            (
                (confidence(evidence), vetted)
                for vetted, evidence in self.candidates(text, cancelled)
            ),
            key=lambda each: -each[0],
        )
        # Commands with the same reading are one suggestion.
        different: dict[str, tuple[float, Vetted]] = {}
        for chance, vetted in ranked:
            if chance >= _LEAST_CONFIDENCE:
                different.setdefault(phrase(vetted.reading.wording).plain(), (chance, vetted))
        best = list(different.values())[:MOST]
        readings = [(vetted.code, vetted.reading) for _, vetted in best]
        explanations = self.explainer.explain_readings(readings, cancelled)
        return [
            Suggestion(each, chance) for each, (chance, _) in zip(explanations, best, strict=True)
        ]

    def candidates(self, text: str, cancelled: CancelCheck = None) -> list[tuple[Vetted, Evidence]]:
        """All of the network's commands that may be offered."""
        if len(text) > MAX_CHARACTERS:
            raise LimitError(_TOO_LONG)
        request = read_request(" ".join(text.lstrip("\ufeff#").split("\n")).strip())
        if not any(word[:1].isalpha() for word, _ in request.pieces):
            return []
        runner = self.load()
        sources = [f"{style} {request.source}" for style in STYLES]
        if not runner.fits(sources[0]):
            raise LimitError(_TOO_LONG)
        beams = [
            {output: score * (len(output.split()) + 1) for output, score in candidates}
            for candidates in runner.generate(sources, _BEAM, cancelled)
        ]
        refusal = math.exp(beams[0].get(NOTHING, -math.inf))
        if refusal > 0.5:
            return []
        found = []
        for filled, scores in _commands(beams, request).items():
            with suppress(Rejected):
                vetted = vet(filled, request)
                found.append((vetted, _evidence(vetted, scores, refusal)))
        return found


def _commands(beams: Sequence[dict[str, float]], request: Request) -> dict[Filled, list[float]]:
    """Each command, and its log-probability under each style."""
    commands: dict[Filled, list[float]] = {}
    for style, beam in enumerate(beams):
        for output, score in beam.items():
            if output != NOTHING and score > _FLOOR and (filled := fill(output, request)):
                scores = commands.setdefault(filled, [_FLOOR] * len(beams))
                scores[style] = max(scores[style], score)
    return commands


def _evidence(vetted: Vetted, scores: Sequence[float], refusal: float) -> Evidence:
    house, corpus = scores
    match = vetted.match
    placeholders = len(set(PLACEHOLDER.findall(vetted.code)))
    unread = not vetted.reading.known
    return Evidence(
        1, house, corpus, refusal, match.coverage, len(match.missed), len(match.added),
        vetted.unused_numbers, placeholders, unread,
    )  # fmt: skip


def confidence(evidence: Evidence) -> float:
    odds = sum(weight * value for weight, value in zip(WEIGHTS, evidence, strict=True))
    return 1 / (1 + math.exp(-odds))
