"""Readings become explanations. Every headline of a reading is true; the network picks one."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from bash2com.neural import sources
from bash2com.neural.network import CancelCheck, Network
from bash2com.phrasing.clause import Reading
from bash2com.phrasing.explanation import Explanation
from bash2com.text import forks
from bash2com.text.prose import Text
from bash2com.text.wording import sentence
from bash2com_model.devices import NO_MODEL, DeviceChoice, ModelChoice

if TYPE_CHECKING:
    from bash2com_model.runner import Runner

_MOST_WORDINGS = 4
# Both were chosen on labelled statements of real scripts.
_LEAD = 0.5
_LEAST_CHANCE_OF_A_COMMENT = 0.6


class Writer:
    """Words readings. Several threads may use one at a time."""

    def __init__(
        self, model: ModelChoice = None, device: DeviceChoice = "auto", threads: int = 0
    ) -> None:
        self.model, self.device, self.threads = model, device, threads
        self._network = None if model == NO_MODEL else Network(model, device, threads)

    def go_on_while_loading(self) -> None:
        """Answer with the rules' best headlines until `load` has finished."""
        if self._network:
            self._network.waits = False

    @property
    def stopgaps(self) -> int:
        """How often the rules have chosen because the network was still loading."""
        return self._network.missed if self._network else 0

    def load(self) -> "Runner | None":
        return self._network.load() if self._network else None

    def explain_readings(
        self, readings: Iterable[tuple[str, Reading]], cancelled: CancelCheck = None
    ) -> list[Explanation]:
        """Explain code that has been read. Without headlines, its summary is the whole sentence."""
        read = list(readings)
        scored = self.scores([sources.options(each.headlines) for _, each in read], cancelled)
        return [_explanation(*pair, scores) for pair, scores in zip(read, scored, strict=True)]

    def alternatives(self, reading: Reading, cancelled: CancelCheck = None) -> list[Text]:
        """The best few headlines, the usual one first, and then the complete sentence."""
        (scores,) = self.scores([sources.options(reading.headlines)], cancelled)
        best = _order(reading, scores)[: _MOST_WORDINGS - 1]
        found = map(sentence, (*(reading.headlines[at].leaves for at in best), reading.wording))
        return list({text.plain(): text for text in found}.values())

    def comment(
        self,
        wordings: Sequence[forks.Path],
        code: str,
        by_default: bool,
        cancelled: CancelCheck = None,
    ) -> forks.Path | None:
        """The best wording, if the code is better for having one. The rules say `by_default`."""
        (scores,) = self.scores([sources.comments(wordings, code)], cancelled)
        if len(scores) < 2:
            return wordings[0] if by_default else None
        silence, *spoken = map(math.exp, (score - max(scores) for score in scores))
        is_worth_it = sum(spoken) / (sum(spoken) + silence) >= _LEAST_CHANCE_OF_A_COMMENT
        return wordings[spoken.index(max(spoken))] if is_worth_it else None

    def scores(
        self, choices: Sequence[Sequence[str]], cancelled: CancelCheck = None
    ) -> list[Sequence[float]]:
        """The network's score for each option; none where it has no choice or no say."""
        asked = [options for options in choices if len(options) > 1]
        if not asked or self._network is None:
            return [() for _ in choices]
        answers = iter(self._network.choose(asked, cancelled))
        return [next(answers) if len(options) > 1 else () for options in choices]


def _order(reading: Reading, scores: Sequence[float]) -> list[int]:
    """The headlines, best first. The network overrules the rules only with a clear lead."""
    weighed = [score + _LEAD * (index == 0) for index, score in enumerate(scores)]
    ranked = sorted(range(len(scores)), key=lambda index: -weighed[index])
    return ranked or list(range(len(reading.headlines)))


def _explanation(code: str, reading: Reading, scores: Sequence[float]) -> Explanation:
    complete = sentence(reading.wording)
    order = _order(reading, scores)
    summary = sentence(reading.headlines[order[0]].leaves) if order else complete
    return Explanation(
        code,
        summary,
        "model" if scores else "composed",
        reading.parts,
        tuple(map(sentence, reading.risks)),
        reading.informative,
        example=reading.example,
        facts=reading.facts,
        detail=None if summary == complete else complete,
    )
