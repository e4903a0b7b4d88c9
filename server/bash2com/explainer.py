"""The engine's front door: the network writes, the check decides, the reading has the last word."""

import random
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from bash2com.check import accepts
from bash2com.errors import Bash2ComError
from bash2com.explanation import Explanation
from bash2com.masking import HOUSE, Masked, mask
from bash2com.reading.clause import Reading
from bash2com.reading.reader import read_code, read_statement
from bash2com.shell.script import Script, Statement
from bash2com.text import Text
from bash2com.wording import sentence
from bash2com_model.errors import Cancelled

if TYPE_CHECKING:
    from bash2com_model.runner import Runner

CancelCheck: TypeAlias = Callable[[], bool] | None

# The beam is widened only for the statements whose first candidate fails the check.
BEAMS = (1, 4)
_BATCH = 256
_CACHE_SIZE = 4096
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
        )


class Explainer:
    """Explains statements. Several threads may use one at a time."""

    def __init__(
        self,
        model: Path | None = None,
        device: Literal["auto", "cpu", "cuda"] = "auto",
        threads: int = 0,
    ) -> None:
        self.model, self.device, self.threads = model, device, threads
        self._runner: Runner | None = None
        self._loading = threading.Lock()
        self._outputs: OrderedDict[tuple[str, int], list[str]] = OrderedDict()
        self._caching = threading.Lock()

    def load(self) -> "Runner":
        with self._loading:
            if self._runner is None:
                # ONNX Runtime is slow to import, and many statements need no network.
                from bash2com_model.runner import Runner

                self._runner = Runner(self.model, self.device, self.threads)
            return self._runner

    def explain(
        self,
        script: Script,
        statement: Statement,
        cancelled: CancelCheck = None,
        whole_line: bool = False,
    ) -> Explanation:
        job = _job(script, statement, cancelled, whole_line)
        self._write([job], cancelled)
        return job.explanation()

    def explain_many(
        self, script: Script, statements: Iterable[Statement], cancelled: CancelCheck = None
    ) -> Iterator[Explanation]:
        """Explain statements in order, decoding them in batches."""
        for batch in _batches(statements):
            jobs = [_job(script, statement, cancelled) for statement in batch]
            self._write(jobs, cancelled)
            yield from (job.explanation() for job in jobs)

    def comments(
        self, script: Script, statements: Iterable[Statement], cancelled: CancelCheck = None
    ) -> Iterator[Text | None]:
        """The summary of each statement's line, or None where it would only repeat the code."""
        for batch in _batches(statements):
            jobs = [_job(script, s, cancelled, whole_line=True, brief=True) for s in batch]
            self._write([job for job in jobs if job.reading.informative], cancelled)
            yield from (job.summary() if job.reading.informative else None for job in jobs)

    def explain_code(self, code: str) -> Explanation:
        """Explain a piece of code whole: a compound command is summarised with its body."""
        statements = list(Script(code).statements())
        if not statements:
            raise Bash2ComError("There is no command to explain.")
        problem = next((s.problem for s in statements if s.problem), None)
        reading = None if problem else read_code(code)
        reading = reading or _unread(problem or "This is not complete Bash.")
        return self.explain_readings([(code, reading)])[0]

    def explain_readings(
        self, readings: Iterable[tuple[str, Reading]], cancelled: CancelCheck = None
    ) -> list[Explanation]:
        """Explain pieces of code that have been read already."""
        jobs = [_Job(code, reading) for code, reading in readings]
        self._write(jobs, cancelled)
        return [job.explanation() for job in jobs]

    def wordings(
        self, script: Script, statement: Statement, cancelled: CancelCheck = None
    ) -> list[Text]:
        """Different sentences that all pass the check, the usual one first."""
        job = _job(script, statement, cancelled, whole_line=True)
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
        keys = [(f"{HOUSE} {masked.source}", beam) for masked in inputs]
        with self._caching:
            found = {key: self._outputs[key] for key in keys if key in self._outputs}
        if missing := [key for key in dict.fromkeys(keys) if key not in found]:
            generated = self.load().generate([source for source, _ in missing], beam, cancelled)
            for key, candidates in zip(missing, generated, strict=True):
                found[key] = [candidate.text for candidate in candidates]
        with self._caching:
            for key, outputs in found.items():
                self._outputs[key] = outputs
                self._outputs.move_to_end(key)
            while len(self._outputs) > _CACHE_SIZE:
                self._outputs.popitem(last=False)
        return [found[key] for key in keys]


def _batches(statements: Iterable[Statement]) -> Iterator[list[Statement]]:
    pending = iter(statements)
    while batch := list(islice(pending, _BATCH)):
        yield batch


def _job(
    script: Script,
    statement: Statement,
    cancelled: CancelCheck,
    whole_line: bool = False,
    brief: bool = False,
) -> _Job:
    if cancelled and cancelled():
        raise Cancelled
    if statement.problem:
        return _Job(statement.code, _unread(statement.problem))
    return _Job(statement.code, read_statement(script, statement, whole_line, brief))


def _unread(problem: str) -> Reading:
    return Reading(problem, (), (), None, known=False, informative=False)
