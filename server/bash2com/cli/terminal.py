"""Standard error, and keeping a script's text from driving the terminal."""

import json
import re
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from bash2com.text.prose import printable

T = TypeVar("T")
_QUICK_SECONDS = 0.5


def complain(message: str) -> None:
    print(f"bash2com: {printable(message)}", file=sys.stderr)


def harmless(text: str) -> str:
    """Spell out every control character but tabs and line endings."""
    return re.sub(r"[^\t\r\n]+|\r(?!\n)", lambda run: printable(run[0]), text)


def write_exactly(text: str) -> None:
    """Print a script byte for byte, unless a terminal would act on some of those bytes."""
    if sys.stdout.isatty():
        sys.stdout.write(harmless(text))
    else:
        sys.stdout.buffer.write(text.encode("utf-8", "surrogateescape"))
    sys.stdout.flush()


def print_json(record: dict[str, object]) -> None:
    # A byte that is not UTF-8 would be half a surrogate pair, which strict readers refuse.
    print(json.dumps(_unicode(record)))


def _unicode(value: object) -> object:
    if isinstance(value, dict):
        return {key: _unicode(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_unicode, value))
    return re.sub("[\ud800-\udfff]", "\ufffd", value) if isinstance(value, str) else value


class Progress:
    """A bar on a terminal's standard error, which appears once a run has turned out to be long."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _QUICK_SECONDS

    def track(self, items: Iterable[T], total: int, label: str) -> Iterator[T]:
        remaining = iter(items)
        if not sys.stderr.isatty():
            yield from remaining
            return
        done = 0
        for item in remaining:
            yield item
            done += 1
            if time.monotonic() > self._due:
                break
        if done == total:
            return

        from rich import progress
        from rich.console import Console

        with progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        ) as bar:
            task = bar.add_task(printable(label), total=total, completed=done)
            for item in remaining:
                yield item
                bar.advance(task)
