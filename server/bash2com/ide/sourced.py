"""Reads the files that a script sources."""

import os
import stat
from functools import lru_cache

MOST_SOURCED_BYTES = 1_000_000
# The editor's text of its open files, by path. It counts before what is on the disk.
unsaved: dict[str, str] = {}


def read_sourced(path: str) -> str | None:
    if (text := unsaved.get(path)) is not None:
        return text if len(text) <= MOST_SOURCED_BYTES else None
    try:
        status = os.stat(path)
        # Files of the kernel's have no size, and reading a pipe or a device may never end.
        if not stat.S_ISREG(status.st_mode) or not 0 < status.st_size <= MOST_SOURCED_BYTES:
            return None
        return _text_of(path, status.st_mtime_ns, status.st_size)
    except (OSError, ValueError):
        return None


@lru_cache(maxsize=128)
def _text_of(path: str, modified: int, size: int) -> str | None:
    with open(path, "rb") as file:
        data = file.read(size)
    return None if b"\0" in data else data.decode("utf-8", "surrogateescape")
