"""Garbage collection in the command line and its workers."""

import gc

# Nearly all that is made for a file lives until its end, so looking for garbage early is wasted.
_OBJECTS_BETWEEN_COLLECTIONS = 5_000_000
_OBJECTS_BETWEEN_FILES = 100_000


def collect_garbage_seldom() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def between_files() -> None:
    """Free what earlier files have left. What survives is not looked at again."""
    if gc.get_count()[0] > _OBJECTS_BETWEEN_FILES:
        gc.collect(0)
