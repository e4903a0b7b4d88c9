"""A bundle that is loaded on first use, and remembers what it wrote."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from cachetools import LRUCache

from bash2com_model.devices import DeviceChoice

if TYPE_CHECKING:
    from bash2com_model.runner import Candidate, Runner

CancelCheck: TypeAlias = Callable[[], bool] | None

_REMEMBERED_CANDIDATES = 8192


class Network:
    """Several threads may use one at a time."""

    def __init__(self, model: Path | None, device: DeviceChoice, threads: int) -> None:
        self._model, self._device, self._threads = model, device, threads
        self._runner: Runner | None = None
        self._loading = threading.Lock()
        # If false, it is another thread's job to load it, and until then it has no candidates.
        self.waits = True
        self._outputs: LRUCache[tuple[str, int], Sequence[Candidate]] = LRUCache(
            _REMEMBERED_CANDIDATES, getsizeof=lambda candidates: len(candidates) + 1
        )
        self._caching = threading.Lock()

    def load(self) -> "Runner":
        with self._loading:
            if self._runner is None:
                # ONNX Runtime is slow to import, and many statements need no network.
                from bash2com_model.runner import Runner

                self._runner = Runner(self._model, self._device, self._threads)
            return self._runner

    def generate(
        self, sources: Sequence[str], beam: int, cancelled: CancelCheck
    ) -> "list[Sequence[Candidate]]":
        """The candidates for each source, best first. The new sources are decoded as one batch."""
        if self._runner is None and not self.waits:
            return [() for _ in sources]
        with self._caching:
            found = {source: self._outputs.get((source, beam)) for source in sources}
        if missing := [source for source, candidates in found.items() if candidates is None]:
            generated = self.load().generate(missing, beam, cancelled)
            with self._caching:
                for source, candidates in zip(missing, generated, strict=True):
                    found[source] = self._outputs[source, beam] = candidates
        return [found[source] or () for source in sources]
