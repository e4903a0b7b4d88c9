"""Suggests commands for a request. Nothing is ever run."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from bash2com.errors import LimitError
from bash2com.neural.network import CancelCheck, Network
from bash2com.neural.writer import Writer
from bash2com.phrasing.explanation import Explanation
from bash2com.suggesting.operands import Filled, fill
from bash2com.suggesting.ranking import Evidence, best_of, evidence_for
from bash2com.suggesting.request import Request
from bash2com.suggesting.systems import read_for_system
from bash2com.suggesting.template import NOTHING, STYLES
from bash2com.suggesting.vetting import Rejected, Vetted, vet
from bash2com_model.bundle import SHIPPED_SUGGESTER

if TYPE_CHECKING:
    from bash2com_model.runner import Runner

MAX_CHARACTERS = 500
_BEAM = 10
# The log-probability of a command that a style's beam does not hold.
_FLOOR = -10.0
_TOO_LONG = "The request is too long. Ask for one thing, in at most about 40 words."


@dataclass(frozen=True, slots=True)
class Suggestion:
    explanation: Explanation
    confidence: float  # An estimate of the chance that it is wholly right.

    @property
    def code(self) -> str:
        return self.explanation.code


class Suggester:
    """Several threads may use one at a time. Its network loads on first use."""

    def __init__(self, explainer: Writer, model: Path | None = None) -> None:
        self.explainer = explainer
        self._network = Network(model or SHIPPED_SUGGESTER, explainer.device, explainer.threads)

    def load(self) -> "Runner":
        return self._network.load()

    def suggest(self, text: str, cancelled: CancelCheck = None) -> list[Suggestion]:
        """Up to five commands, best first. Raises `LimitError` if the request is too long."""
        best = best_of(self.candidates(text, cancelled))
        readings = [(vetted.code, vetted.reading) for vetted, _ in best]
        explanations = self.explainer.explain_readings(readings, cancelled)
        return [
            Suggestion(explanation, each.confidence)
            for explanation, each in zip(explanations, best, strict=True)
        ]

    def candidates(self, text: str, cancelled: CancelCheck = None) -> list[tuple[Vetted, Evidence]]:
        """All of the network's commands that may be offered."""
        if len(text) > MAX_CHARACTERS:
            raise LimitError(_TOO_LONG)
        request = read_for_system(" ".join(text.lstrip("\ufeff#").split("\n")).strip())
        if not any(word[:1].isalpha() for word, _ in request.pieces):
            return []
        sources = [f"{style} {request.source(self.load().knows)}" for style in STYLES]
        if not self.load().fits(sources[0]):
            raise LimitError(_TOO_LONG)
        beams = [
            {output: score * (len(output.split()) + 1) for output, score in candidates}
            for candidates in self._network.generate(sources, _BEAM, cancelled)
        ]
        refusal = math.exp(beams[0].get(NOTHING, -math.inf))
        if refusal > 0.5:
            return []
        found = []
        for filled, scores in _commands(beams, request).items():
            with suppress(Rejected):
                vetted = vet(filled, request)
                found.append((vetted, evidence_for(vetted, request, scores, refusal)))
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
