"""Garbage collection in the command line and its workers."""

import atexit
import gc

# Nearly all that is made for a file lives until its end, so looking for garbage early is wasted.
_OBJECTS_BETWEEN_COLLECTIONS = 5_000_000
# About 150 MB. Freeing them takes a tenth as long as making them, and most runs end sooner.
_OBJECTS_LEFT_BY_FILES = 2_000_000


def collect_garbage_seldom() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Otherwise Python ends by collecting all that there is.


def between_files() -> None:
    """Free what earlier files have left, once that is much."""
    young, collections, _ = gc.get_count()
    if young > _OBJECTS_LEFT_BY_FILES or collections:
        gc.collect()
