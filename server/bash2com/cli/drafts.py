"""Works out the comments of files, in several processes when there are many."""

import os
import signal
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bash2com.cli.files import read_file
from bash2com.cli.terminal import Progress
from bash2com.ide import passages
from bash2com.ide.comments import comment_text, left_alone_below
from bash2com.ide.explainer import Explainer
from bash2com.ide.sites import NO_PLACE, has_no_place, left_alone, site_of

# With fewer files for each, a worker costs more to start than it saves.
_FILES_FOR_A_WORKER = 10
_MOST_WORKERS = 8

_explainer: Explainer  # In a worker, its own.


@dataclass(frozen=True)
class Draft:
    text: str
    insertions: list[tuple[int, str]]
    remarks: list[str]  # What was left out, and why.


def drafts(
    explainer: Explainer, names: Sequence[str], width: int
) -> Generator[Callable[[], Draft], None, None]:
    """For each file in order, a call that gives its draft or raises its error."""
    progress = Progress()
    workers = min(len(names) // _FILES_FOR_A_WORKER, os.cpu_count() or 1, _MOST_WORKERS)
    # A file that is named twice must be read again after it has been written.
    independent = "-" not in names and len(set(map(os.path.realpath, names))) == len(names)
    if workers < 2 or not independent or explainer.device == "cuda":
        for number, name in enumerate(names, 1):
            label = f"{name} ({number} of {len(names)})" if len(names) > 1 else name
            yield partial(_draft, explainer, name, width, progress, label)
        return

    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import active_children, get_context

    # A forked copy of ONNX Runtime would wait for threads that it no longer has.
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, (explainer.model,))
    try:
        futures = [pool.submit(_draft_in_worker, name, width) for name in names]
        for future in progress.track(futures, len(names), "Files"):
            yield future.result
    except BaseException:
        for worker in active_children():  # They only read, and a long file would hold up the end.
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(model: Path | None) -> None:
    global _explainer
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker without a traceback.
    _explainer = Explainer(model, "cpu", threads=1)


def _draft_in_worker(name: str, width: int) -> Draft:
    return _draft(_explainer, name, width, None, name)


def _draft(
    explainer: Explainer, name: str, width: int, progress: Progress | None, label: str
) -> Draft:
    file = read_file(name)
    if reason := left_alone(file):
        return Draft(file.text, [], [reason])
    targets, skipped, placeless = [], None, None
    for statement in file.passages():
        if statement.problem:
            skipped = skipped or f"line {statement.line} was skipped: {statement.problem}"
        elif site := site_of(statement):
            targets.append((statement, site))
        elif has_no_place(statement):
            placeless = placeless or f"line {statement.line} was skipped: {NO_PLACE}"
    summaries = passages.comments(explainer, [statement for statement, _ in targets])
    if progress:
        summaries = progress.track(summaries, len(targets), label)
    insertions = sorted(
        (site.offset, comment_text(site, summary.plain(), width))
        for (_, site), summary in zip(targets, summaries, strict=True)
        if summary
    )
    remarks = [skipped, placeless, left_alone_below(file.script) if file.script else None]
    return Draft(file.text, insertions, list(filter(None, remarks)))
