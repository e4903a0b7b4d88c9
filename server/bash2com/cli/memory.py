"""Garbage collection in the command line and its workers."""

import gc

# Nearly all that a command makes lives until its end, so looking for garbage early is wasted.
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


def collect_garbage_seldom() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
