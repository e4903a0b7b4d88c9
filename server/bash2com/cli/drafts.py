"""Works out the comments of files, in several processes when there are many."""

import os
import signal
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from bash2com.cli.files import read_file
from bash2com.cli.memory import collect_garbage_seldom
from bash2com.cli.terminal import Progress
from bash2com.hosts.files import File
from bash2com.hosts.shells import Passage
from bash2com.ide import choosing
from bash2com.ide.comments import Edit, left_alone_below
from bash2com.ide.explainer import Explainer
from bash2com.ide.passages import all_comments
from bash2com.ide.sites import NO_PLACE, has_no_place, left_alone, targets_of
from bash2com_model.devices import ModelChoice

# With fewer files for each, a worker costs more to start than it saves.
_FILES_FOR_A_WORKER = 10
_MOST_WORKERS = 8

_explainer: Explainer  # In a worker, its own.


@dataclass(frozen=True)
class Plan:
    width: int
    everywhere: bool = False
    update: bool = False


@dataclass(frozen=True)
class Draft:
    text: str
    edits: list[Edit]
    remarks: list[str]  # What was left out, and why.


def drafts(
    explainer: Explainer, names: Sequence[str], plan: Plan
) -> Generator[Callable[[], Draft], None, None]:
    """For each file in order, a call that gives its draft or raises its error."""
    progress = Progress()
    workers = min(len(names) // _FILES_FOR_A_WORKER, os.cpu_count() or 1, _MOST_WORKERS)
    # A file that is named twice must be read again after it has been written.
    independent = "-" not in names and len(set(map(os.path.realpath, names))) == len(names)
    if workers < 2 or not independent or explainer.device == "cuda":
        for number, name in enumerate(names, 1):
            label = f"{name} ({number} of {len(names)})" if len(names) > 1 else name
            yield partial(_draft, explainer, name, plan, progress, label)
        return

    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import active_children, get_context

    # A forked copy of ONNX Runtime would wait for threads that it no longer has.
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, (explainer.model,))
    try:
        futures = [pool.submit(_draft_in_worker, name, plan) for name in names]
        for future in progress.track(futures, len(names), "Files"):
            yield future.result
    except BaseException:
        for worker in active_children():  # They only read, and a long file would hold up the end.
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(model: ModelChoice) -> None:
    global _explainer
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker without a traceback.
    collect_garbage_seldom()
    _explainer = Explainer(model, "cpu", threads=1)


def _draft_in_worker(name: str, plan: Plan) -> Draft:
    return _draft(_explainer, name, plan, None, name)


def _draft(
    explainer: Explainer, name: str, plan: Plan, progress: Progress | None, label: str
) -> Draft:
    return draft_of(explainer, read_file(name), plan, progress, label)


def draft_of(
    explainer: Explainer, file: File, plan: Plan, progress: Progress | None = None, label: str = ""
) -> Draft:
    if reason := left_alone(file):
        return Draft(file.text, [], [reason])
    skipped: dict[bool, str] = {}
    statements = _noting(file.passages(), skipped)
    if plan.everywhere:
        targets = targets_of(statements)
        written, total = all_comments(explainer, targets, plan.width), len(targets)
    else:
        found = choosing.candidates(statements)
        written, total = choosing.comments(explainer, found, plan.width), len(found)
    edits = list(filter(None, progress.track(written, total, label) if progress else written))
    if plan.update:
        from bash2com.ide.stale.updating import updates

        edits += updates(explainer, file, plan.width)
    below = left_alone_below(file.script) if file.script else None
    remarks = [skipped.get(True), skipped.get(False), below]
    return Draft(file.text, sorted(edits), list(filter(None, remarks)))


def _noting(statements: Iterator[Passage], skipped: dict[bool, str]) -> Iterator[Passage]:
    """Keep a remark on the first that has a problem, and on the first that has no place."""
    for each in statements:
        if reason := each.problem or (has_no_place(each) and NO_PLACE):
            skipped.setdefault(bool(each.problem), f"line {each.line} was skipped: {reason}")
        yield each
