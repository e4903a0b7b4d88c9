"""Text in, sentences or scores out: a bundle run by ONNX Runtime, with no PyTorch."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypeVar

from tokenizers import Tokenizer

from bash2com_model import cuda
from bash2com_model.bundle import (
    SHIPPED,
    SOURCE_TOKENIZER,
    TARGET_TOKENIZER,
    Bundle,
    damaged,
)
from bash2com_model.choices import joined
from bash2com_model.devices import DEVICE_CHOICES, Device, DeviceChoice
from bash2com_model.engine import Engine
from bash2com_model.errors import Cancelled, DeviceError, ModelError
from bash2com_model.search import Scores, follow

# Hypotheses decoded at once. More rows than this no longer speed up a CPU, and cost memory.
_BATCH_ROWS = {"cpu": 32, "cuda": 512}
# With `auto`, only a call with this many sources is bulk work, which the GPU may take.
_BULK_SOURCES = 64
# CUDA is slow to start, so bulk work must first add up to this many sources times weights.
_WORK_WORTH_A_GPU = 10**10
# In following a pattern, a token that is not among this many likeliest scores as the last of them.
_FOLLOWED_CHOICES = 200
# A choice costs about as much as this many rows.
_ROWS_OF_A_CHOICE = 4

_Result = TypeVar("_Result")
_Run: TypeAlias = Callable[[Engine, list[list[int]]], list[_Result]]


class Candidate(NamedTuple):
    """A finished sentence and the mean log-probability of its tokens."""

    text: str
    score: float


class Runner:
    """A loaded bundle. Several threads may call it at once.

    ONNX Runtime and `tokenizers` raise errors with no common base but `Exception`, which is why
    this class catches so broadly.
    """

    def __init__(
        self, path: Path | None = None, device: DeviceChoice = "auto", threads: int = 0
    ) -> None:
        """Load the bundle at `path`, or the shipped one. Raises `BundleError` or `DeviceError`.

        `threads` is for the CPU; 0 chooses by the network's size.
        """
        if device not in DEVICE_CHOICES:
            raise DeviceError(f'There is no device "{device}". Use auto, cpu or cuda.')
        self._threads = threads
        self.bundle = Bundle.open(SHIPPED if path is None else path)
        self._source = self._load_tokenizer(SOURCE_TOKENIZER)
        chooses = self.bundle.manifest.chooses
        self._target = self._source if chooses else self._load_tokenizer(TARGET_TOKENIZER)
        self._switching = threading.Lock()
        self._gpu: Engine | None = None
        self._gpu_untried = device != "cpu"
        self._bulk_work = 0
        self.device_reason = (
            "the CPU was asked for" if device == "cpu" else "a GPU is tried only for bulk work"
        )
        if device == "cuda":
            self.try_gpu()
            if self._gpu is None:
                raise DeviceError(
                    f"CUDA cannot be used: {self.device_reason}. Use the device auto or cpu."
                )
            self._usual: Engine = self._gpu
        else:
            self._usual = self._load_on_cpu()

    @property
    def device(self) -> Device:
        """The device that bulk work really runs on; `device_reason` says why."""
        return "cuda" if self._gpu else "cpu"

    def try_gpu(self) -> None:
        """Take up the GPU if it works, unless it has been tried or the CPU was asked for."""
        with self._switching:
            if not self._gpu_untried:
                return
            self._gpu_untried = False
            try:
                cuda.check_driver()
                engine = Engine(self.bundle, "cuda")
                trial = [self._source.encode("true").ids]
                if self.bundle.manifest.chooses:
                    engine.choose(trial)
                else:
                    engine.decode(trial, 1, None)
            except Exception as error:
                lacks_kernels = "no kernel image" in str(error)
                self.device_reason = (
                    "ONNX Runtime has no kernels for this GPU"
                    if lacks_kernels
                    else _first_line(error)
                )
            else:
                self._gpu, self.device_reason = engine, "a trial sentence ran on the GPU"

    def fits(self, source: str) -> bool:
        """Tell whether the network can read all of `source`. Nothing is ever cut short."""
        return self._encode(source) is not None

    def knows(self, token: str) -> bool:
        """Tell whether a token is whole in the source vocabulary."""
        return self._source.token_to_id(token) is not None

    def generate(
        self, sources: Sequence[str], beam: int, cancelled: Callable[[], bool] | None = None
    ) -> list[list[Candidate]]:
        """Return up to `beam` candidates for each source, best first; none if it does not fit.

        `cancelled` is asked before each step, and `Cancelled` is raised once it says yes.
        """
        if beam < 1:
            raise ValueError(f"The beam must be at least 1, not {beam}.")
        if self.bundle.manifest.chooses:
            raise ModelError(
                f"The model at {self.bundle.path} chooses headlines and writes nothing."
            )
        beam = min(beam, self.bundle.manifest.widest_beam)
        encoded = {source: ids for source in sources if (ids := self._encode(source)) is not None}
        found = self._in_batches(
            encoded, beam, lambda engine, batch: engine.decode(batch, beam, cancelled)
        )
        return [
            [Candidate(self._target.decode(ids).strip(), score) for ids, score in found.get(s, ())]
            for s in sources
        ]

    def choose(
        self, sources: Sequence[str], cancelled: Callable[[], bool] | None = None
    ) -> list[list[float]]:
        """Score the options in each source, as many as fit. A network that writes scores none."""
        if not self.bundle.manifest.chooses:
            return [[] for _ in sources]

        def run(engine: Engine, batch: list[list[int]]) -> list[Scores]:
            if cancelled is not None and cancelled():
                raise Cancelled
            return engine.choose(batch)

        limit = self.bundle.manifest.source_limit
        encoded = {s: ids for s in sources if (ids := joined(self._source, s, limit))}
        found = self._in_batches(encoded, _ROWS_OF_A_CHOICE, run)
        return [found[source].tolist() if source in found else [] for source in sources]

    def _in_batches(
        self, encoded: dict[str, list[int]], rows: int, run: _Run[_Result]
    ) -> dict[str, _Result]:
        by_length = sorted(encoded, key=lambda source: len(encoded[source]))
        bulk = len(encoded) >= _BULK_SOURCES
        if bulk:
            self._bulk_work += len(encoded) * self.bundle.manifest.parameters
            if self._bulk_work >= _WORK_WORTH_A_GPU:
                self.try_gpu()
        size = max(1, _BATCH_ROWS[self._engine(bulk).device] // rows)
        found: dict[str, _Result] = {}
        for first in range(0, len(by_length), size):
            batch = by_length[first : first + size]
            results = self._run(run, [encoded[source] for source in batch], bulk)
            found.update(zip(batch, results, strict=True))
        return found

    def embed(self, sources: Sequence[str]) -> Scores:
        """Return the encoder's vector for each source. Of a long one, it reads what fits."""
        limit = self.bundle.manifest.source_limit
        return self._usual.embed([self._source.encode(source).ids[:limit] for source in sources])

    def follow(
        self,
        source: str,
        patterns: Sequence[Sequence[Sequence[str]]],
        cancelled: Callable[[], bool] | None = None,
    ) -> list[Candidate]:
        """Score sentences for a source that fits. A pattern lists the tokens for each place.

        The likeliest of each list is taken. Tokens are those of a vocabulary of whole words.
        """
        manifest = self.bundle.manifest
        numbered = [
            [
                self._target.encode(" ".join(place), add_special_tokens=False).ids
                for place in pattern
            ]
            for pattern in patterns
        ]
        width = min(_FOLLOWED_CHOICES, manifest.widest_beam)
        step = self._usual.stepper([self._source.encode(source).ids], width, cancelled)
        found = follow(step, numbered, manifest.start_token, manifest.end_token)
        return [
            Candidate(
                " ".join(p[i.index(t)] for p, i, t in zip(pattern, ids, tokens, strict=True)), score
            )
            for pattern, ids, (tokens, score) in zip(patterns, numbered, found, strict=True)
        ]

    def _encode(self, source: str) -> list[int] | None:
        try:
            source.encode()
        except UnicodeEncodeError:
            return None
        ids: list[int] = self._source.encode(source).ids
        return ids if len(ids) <= self.bundle.manifest.source_limit else None

    def _engine(self, bulk: bool) -> Engine:
        return (self._gpu if bulk else None) or self._usual

    def _run(self, run: _Run[_Result], batch: list[list[int]], bulk: bool) -> list[_Result]:
        engine = self._engine(bulk)
        try:
            return run(engine, batch)
        except Cancelled:
            raise
        except Exception as error:
            cause = _first_line(error)
            if engine.device == "cpu":
                raise ModelError(f"The model at {self.bundle.path} failed: {cause}.") from error
        with self._switching:
            if self._usual is engine:
                self._usual = self._load_on_cpu()
            self._gpu, self.device_reason = None, f"the GPU failed while running: {cause}"
        return self._run(run, batch, bulk)

    def _load_on_cpu(self) -> Engine:
        try:
            return Engine(self.bundle, "cpu", self._threads)
        except Exception as error:
            raise damaged(self.bundle.path, _first_line(error)) from error

    def _load_tokenizer(self, name: str) -> Tokenizer:
        try:
            tokenizer = Tokenizer.from_file(str(self.bundle.path / name))
        except Exception as error:
            raise damaged(self.bundle.path, f"{name} is not a tokenizer") from error
        # A script may contain "</s>", which must stay text. The file cannot hold this setting.
        tokenizer.encode_special_tokens = True
        return tokenizer


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
