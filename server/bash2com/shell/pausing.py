"""Lets whoever asked for long work stop it, however deep in a statement it has gone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_unwanted: ContextVar[Callable[[], bool] | None] = ContextVar("is_unwanted", default=None)


class Stopped(Exception):
    """The work was left half done, so whatever was being filled in must be thrown away."""


@contextmanager
def stopping_when(is_unwanted: Callable[[], bool]) -> Iterator[None]:
    """Within this, on this thread, `pause` raises `Stopped` once the work is unwanted."""
    token = _is_unwanted.set(is_unwanted)
    try:
        yield
    finally:
        _is_unwanted.reset(token)


def pause() -> None:
    if (is_unwanted := _is_unwanted.get()) and is_unwanted():
        raise Stopped
