"""The explainer behind the server: loading it, replacing it, and running it off the event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from bash2com.lsp import faults
from bash2com.shell.pausing import Stopped, stopping_when
from bash2com_model.devices import NO_MODEL, DeviceChoice, ModelChoice
from bash2com_model.errors import Cancelled, DeviceError, ModelError

if TYPE_CHECKING:
    from bash2com.ide.explainer import Explainer
    from bash2com_model.runner import Runner

T = TypeVar("T")
IsCancelled: TypeAlias = Callable[[], bool]
Job: TypeAlias = Callable[["Explainer", IsCancelled], T]
Status: TypeAlias = dict[str, str | None]

_HEAD_START_SECONDS = 0.2


class Engine:
    def __init__(self, warn: Callable[[str], None], announce: Callable[[Status], None]) -> None:
        """Both callbacks are called on the event loop."""
        self._warn = warn
        self._announce = announce
        self._loader = ThreadPoolExecutor(1, "load")
        # A hover must not queue behind a whole file, so each kind of work has its thread.
        self._urgent = ThreadPoolExecutor(1, "urgent")
        self._bulk = ThreadPoolExecutor(1, "bulk")
        self._choice: tuple[ModelChoice, DeviceChoice] | None = None
        self._explainer: Future[Explainer] = Future()
        self._runner: Runner | None = None
        self.status: Status = _status("loading")

    def choose(self, model: ModelChoice, device: DeviceChoice) -> bool:
        """Start loading in the background, unless nothing has changed. Says whether it has."""
        if self._choice == (model, device):
            return False
        self._choice = model, device
        chosen = self._explainer = Future["Explainer"]()
        self._runner, self.status = None, _status("loading")
        problems: list[str] = []
        # This runs on the loader, so hovers that have waited go before the network's imports.
        chosen.add_done_callback(lambda _: wait([self._urgent.submit(bool)], _HEAD_START_SECONDS))

        def finish(loading: "asyncio.Future[Runner | None]") -> None:
            if chosen is self._explainer:
                for problem in problems:
                    self._warn(problem)
                self._runner = loading.result()
                if self._runner is None:
                    is_off = model == NO_MODEL and not problems
                    self.status = (
                        _status("ready", NO_MODEL)
                        if is_off
                        else _status("failed", reason=problems[-1])
                    )
                    self._announce(self.status)
                self._follow_device()

        loop = asyncio.get_running_loop()
        loading = loop.run_in_executor(self._loader, _load, model, device, chosen, problems)
        loading.add_done_callback(finish)
        return True

    async def run(self, job: Job[T], outdated: IsCancelled, *, bulk: bool = False) -> T:
        """Run `job` on a worker. It is told to stop when this task is cancelled or `outdated`."""
        abandoned = threading.Event()
        explainer = self._explainer

        def cancelled() -> bool:
            return abandoned.is_set() or outdated()

        def work() -> T:
            try:
                with stopping_when(cancelled):
                    return job(explainer.result(), cancelled)
            except Stopped:
                from bash2com.ide.flows import forget_unfinished

                forget_unfinished()
                raise Cancelled from None

        try:
            pool = self._bulk if bulk else self._urgent
            return await asyncio.get_running_loop().run_in_executor(pool, work)
        finally:
            abandoned.set()
            self._follow_device()

    def _follow_device(self) -> None:
        """A runner takes up the GPU for bulk work, and leaves it when it fails."""
        runner = self._runner
        if runner and runner.device != self.status["device"]:
            model = runner.bundle.manifest.encoder
            self.status = _status("ready", model, runner.device, runner.device_reason)
            self._announce(self.status)


def _load(
    model: ModelChoice, device: DeviceChoice, chosen: "Future[Explainer]", problems: list[str]
) -> "Runner | None":
    """Put the explainer in `chosen`, falling back to the default of whichever choice fails."""
    try:
        from bash2com.ide.explainer import Explainer

        while True:
            explainer = Explainer(model, device)
            if model is None and device != "cuda":
                # Nothing is left to fall back to, so requests can start while the network loads.
                explainer.go_on_while_loading()
                chosen.set_result(explainer)
            try:
                runner: Runner | None = explainer.load()
            except ModelError as error:
                if device == "cuda" and isinstance(error, DeviceError):
                    problems.append(f"{error} Using the CPU.")
                    device = "cpu"
                    continue
                if model is not None:
                    problems.append(f"{error} Using the shipped model.")
                    model = None
                    continue
                problems.append(str(error))
                runner = None
            if not chosen.done():
                chosen.set_result(explainer)
            return runner
    except Exception as error:
        faults.log(error)
        if not chosen.done():
            chosen.set_exception(error)
        problems.append("The model could not be loaded. Run `bash2com doctor` to see why.")
        return None


def _status(
    state: str, model: str | None = None, device: str | None = None, reason: str | None = None
) -> Status:
    return {"state": state, "model": model, "device": device, "reason": reason}
