"""The network writes, the check decides, and the reading has the last word."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from bash2com.neural.check import accepts
from bash2com.neural.masking import HOUSE, Masked, mask
from bash2com.neural.network import CancelCheck, Network
from bash2com.phrasing.clause import Reading
from bash2com.phrasing.explanation import Explanation
from bash2com.text.prose import Text
from bash2com.text.wording import sentence
from bash2com_model.devices import DeviceChoice

if TYPE_CHECKING:
    from bash2com_model.runner import Runner

# The beam is widened only for the statements whose first candidate fails the check.
BEAMS = (1, 4)
_MAX_WORDINGS = 4


@dataclass
class _Job:
    code: str
    reading: Reading
    accepted: Text | None = None

    @cached_property
    def masked(self) -> Masked | None:
        return mask(self.reading)

    def summary(self) -> Text:
        return self.accepted or sentence(self.reading.wording)

    def passing(self, outputs: Iterable[str]) -> Iterator[Text]:
        for output in outputs:
            candidate = self.masked.restore(output) if self.masked else None
            if candidate and accepts(self.reading.wording, candidate):
                yield candidate

    def explanation(self) -> Explanation:
        reading = self.reading
        return Explanation(
            self.code,
            self.summary(),
            "model" if self.accepted else "composed",
            reading.parts,
            tuple(map(sentence, reading.risks)),
            reading.informative,
            example=reading.example,
            facts=reading.facts,
        )


class Writer:
    """Words readings. Several threads may use one at a time."""

    def __init__(
        self, model: Path | None = None, device: DeviceChoice = "auto", threads: int = 0
    ) -> None:
        self.model, self.device, self.threads = model, device, threads
        self._network = Network(model, device, threads)

    def go_on_while_loading(self) -> None:
        """Answer with composed sentences until `load` has finished."""
        self._network.waits = False

    def load(self) -> "Runner":
        return self._network.load()

    def explain_readings(
        self, readings: Iterable[tuple[str, Reading]], cancelled: CancelCheck = None
    ) -> list[Explanation]:
        """Explain pieces of code that have been read already."""
        jobs = [_Job(code, reading) for code, reading in readings]
        self._write(jobs, cancelled)
        return [job.explanation() for job in jobs]

    def alternatives(self, reading: Reading, cancelled: CancelCheck = None) -> list[Text]:
        """Different sentences that all pass the check, the usual one first."""
        job = _Job("", reading)
        self._write([job], cancelled)
        found = [job.summary()]
        if job.masked:
            found += job.passing(self._generate([job.masked], BEAMS[-1], cancelled)[0])
        chance = random.Random(0)
        found.append(sentence(job.reading.wording))
        found += (sentence(job.reading.wording, chance) for _ in range(40))
        return list({text.plain(): text for text in found}.values())[:_MAX_WORDINGS]

    def _write(self, jobs: Sequence[_Job], cancelled: CancelCheck) -> None:
        """Give each job the network's best candidate that passes the check, if there is one."""
        for beam in BEAMS:
            waiting = [(job, job.masked) for job in jobs if job.masked and not job.accepted]
            outputs = self._generate([masked for _, masked in waiting], beam, cancelled)
            for (job, _), candidates in zip(waiting, outputs, strict=True):
                job.accepted = next(job.passing(candidates), None)

    def _generate(
        self, inputs: Sequence[Masked], beam: int, cancelled: CancelCheck
    ) -> list[list[str]]:
        """The network's outputs. Statements that differ only in their operands share an input."""
        sources = [f"{HOUSE} {masked.source}" for masked in inputs]
        generated = self._network.generate(sources, beam, cancelled)
        return [[candidate.text for candidate in candidates] for candidates in generated]
