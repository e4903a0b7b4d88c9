"""Garbage collection in the commands that read whole files."""

import gc

# Nearly all that a survey makes lives until its end, so looking for garbage early is wasted.
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


def collect_garbage_seldom() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
