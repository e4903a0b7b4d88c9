"""Reading scripts, and replacing them without losing anything."""

import contextlib
import os
import shutil
import stat
import sys
from functools import partial
from pathlib import Path

from bash2com.cli.memory import between_files
from bash2com.errors import Bash2ComError, LimitError
from bash2com.hosts.files import File
from bash2com.ide.files import opened
from bash2com.shell.limits import MAX_FILE_CHARS

# UTF-8 spends at most four bytes on a character, so nothing longer can be within the limit.
_MOST_BYTES = 4 * MAX_FILE_CHARS


def read_text(name: str) -> str:
    """The text of a file, or of standard input for `-`, with its line endings and mark as saved."""
    try:
        with contextlib.nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise Bash2ComError(f"It cannot be read: {error.strerror}.") from error
    if len(data) > _MOST_BYTES:
        raise LimitError(f"It is longer than the limit of {MAX_FILE_CHARS:,} characters.")
    if b"\0" in data:
        raise Bash2ComError(
            "It holds NUL bytes, so it is binary, UTF-16 or UTF-32. A script must be UTF-8 text."
        )
    if b"\r" in data and b"\n" not in data:
        raise Bash2ComError(
            "Its lines end in carriage returns, which Bash reads as one line. Save it with LF."
        )
    return data.decode("utf-8", "surrogateescape")


def read_file(name: str) -> File:
    between_files()
    return opened("" if name == "-" else name, read_text(name))


def replace_text(name: str, old: str, new: str) -> None:
    """Swap in `new` atomically, behind any symbolic link, if the file still holds `old`."""
    path = Path(name).resolve()
    try:
        before = path.stat()
        if not stat.S_ISREG(before.st_mode):
            raise Bash2ComError("It is not a regular file, so it was left alone.")
        # The superuser may write to anything, but the mode still says what was intended.
        if not before.st_mode & 0o222 or not os.access(path, os.W_OK):
            raise Bash2ComError("It is read-only, so it was left alone.")
        # Named before it exists, so that a signal at any moment finds it in the `finally`.
        temporary = str(path.with_name(f".bash2com-{os.urandom(8).hex()}"))
        try:
            with open(temporary, "xb", opener=partial(os.open, mode=0o600)) as file:
                file.write(new.encode("utf-8", "surrogateescape"))
                file.flush()
                os.fsync(file.fileno())
            _copy_attributes(path, before, temporary)
            if path.read_bytes() != old.encode("utf-8", "surrogateescape"):
                raise Bash2ComError("It changed while it was being read, so it was left alone.")
            os.replace(temporary, path)
        finally:
            Path(temporary).unlink(missing_ok=True)
    except OSError as error:
        raise Bash2ComError(f"It cannot be written: {error.strerror}.") from error


def _copy_attributes(path: Path, before: os.stat_result, temporary: str) -> None:
    if hasattr(os, "chown"):
        # Most users may keep the group but not the owner.
        for owner, group in [(-1, before.st_gid), (before.st_uid, -1)]:
            with contextlib.suppress(OSError):
                os.chown(temporary, owner, group)
    shutil.copystat(path, temporary)
    os.utime(temporary)  # The times were copied too, and build tools must see the change.
