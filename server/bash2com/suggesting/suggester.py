"""Suggests commands for a request. Nothing is ever run."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from bash2com.errors import LimitError
from bash2com.neural.network import CancelCheck, Network
from bash2com.neural.writer import Writer
from bash2com.phrasing.explanation import Explanation
from bash2com.suggesting.ranking import Candidate
from bash2com.suggesting.request import MAX_CHARACTERS, TOO_LONG
from bash2com.suggesting.systems import read_for_system
from bash2com.suggesting.vetting import Vetted
from bash2com.text.wording import sentence
from bash2com_model.bundle import SHIPPED_SUGGESTER

if TYPE_CHECKING:
    from bash2com.suggesting.candidates import Finder
    from bash2com_model.runner import Runner


@dataclass(frozen=True, slots=True)
class Suggestion:
    explanation: Explanation  # Its summary is the complete sentence, never a headline.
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

    @cached_property
    def finder(self) -> "Finder":
        # NumPy and ONNX Runtime are slow to import, and a server may never be asked.
        from bash2com.suggesting.candidates import Finder

        return Finder(self._network)

    def suggest(self, text: str, cancelled: CancelCheck = None) -> list[Suggestion]:
        """Up to five commands, best first. Raises `LimitError` if the request is too long."""
        candidates = self.candidates(text, cancelled)
        best = self.finder.ranking.best_of(candidates) if candidates else []
        return [Suggestion(_explanation(vetted), confidence) for vetted, confidence in best]

    def candidates(self, text: str, cancelled: CancelCheck = None) -> list[Candidate]:
        """The commands that may be offered."""
        if len(text) > MAX_CHARACTERS:
            raise LimitError(TOO_LONG)
        request = read_for_system(" ".join(text.lstrip("\ufeff#").split("\n")).strip())
        has_words = any(word[:1].isalpha() for word, _ in request.pieces)
        return self.finder.candidates(request, cancelled) if has_words else []


def _explanation(vetted: Vetted) -> Explanation:
    reading = vetted.reading
    return Explanation(
        code=vetted.code,
        summary=sentence(reading.wording),
        source="composed",
        parts=reading.parts,
        risks=tuple(map(sentence, reading.risks)),
        informative=reading.informative,
        example=reading.example,
        facts=reading.facts,
    )
