"""A bundle that is loaded on first use, and remembers its answers."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from cachetools import LRUCache

from bash2com_model.devices import SEPARATOR, DeviceChoice

if TYPE_CHECKING:
    from bash2com_model.runner import Candidate, Runner

CancelCheck: TypeAlias = Callable[[], bool] | None

_Key = TypeVar("_Key")
_Item = TypeVar("_Item")

_REMEMBERED_CANDIDATES = 8192


class Network:
    """Several threads may use one at a time."""

    def __init__(self, model: Path | None, device: DeviceChoice, threads: int) -> None:
        self._model, self._device, self._threads = model, device, threads
        self._runner: Runner | None = None
        self._loading = threading.Lock()
        # If false, it is another thread's job to load it, and until then it has no candidates.
        self.waits = True
        self.missed = 0  # How often it was asked meanwhile.
        self._outputs: LRUCache[tuple[str, int], Sequence[Candidate]] = LRUCache(
            _REMEMBERED_CANDIDATES, getsizeof=lambda candidates: len(candidates) + 1
        )
        self._scores: LRUCache[str, Sequence[float]] = LRUCache(_REMEMBERED_CANDIDATES)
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
        keys = [(source, beam) for source in sources]
        return self._remembered(
            self._outputs,
            keys,
            lambda new: self.load().generate([s for s, _ in new], beam, cancelled),
        )

    def choose(
        self, choices: Sequence[Sequence[str]], cancelled: CancelCheck
    ) -> list[Sequence[float]]:
        """The scores of each choice's options. Those that the network cannot read have none."""
        sources = [SEPARATOR.join(options) for options in choices]
        return self._remembered(
            self._scores, sources, lambda new: self.load().choose(new, cancelled)
        )

    def _remembered(
        self,
        cache: LRUCache[_Key, Sequence[_Item]],
        keys: Sequence[_Key],
        run: Callable[[list[_Key]], Sequence[Sequence[_Item]]],
    ) -> list[Sequence[_Item]]:
        if self._runner is None and not self.waits:
            self.missed += 1
            return [() for _ in keys]
        with self._caching:
            found = {key: cache.get(key) for key in keys}
        if missing := [key for key, answer in found.items() if answer is None]:
            answers = run(missing)
            with self._caching:
                for key, answer in zip(missing, answers, strict=True):
                    found[key] = cache[key] = answer
        return [found[key] or () for key in keys]
