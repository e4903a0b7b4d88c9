"""Garbage collection in the command line and its workers."""

import atexit
import gc

# Nearly all that is made for a file lives until its end, so looking for garbage early is wasted.
_OBJECTS_BETWEEN_COLLECTIONS = 5_000_000
_FILES_BETWEEN_FULL_COLLECTIONS = 200


def collect_garbage_seldom() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Otherwise Python ends by collecting all that there is.


def between_files() -> None:
    """Free what earlier files have left. What survives that is seldom looked at again."""
    files = gc.get_count()[1]
    gc.collect(0 if files < _FILES_BETWEEN_FULL_COLLECTIONS else 2)
