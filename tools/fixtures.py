"""Makes files for a command's words, without asking the engine what the words are."""

import bz2
import gzip
import io
import lzma
import os
import posixpath
import re
import shutil
import subprocess
import tarfile
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

Kind: TypeAlias = Literal["", "file", "folder", "empty"]


class Guess(NamedTuple):
    """What a word stands for. One with a suffix is a file, if it is there at all."""

    first: Kind
    middle: Kind
    last: Kind


GUESSES = (
    Guess("file", "file", "file"),
    Guess("file", "file", ""),
    Guess("file", "file", "folder"),
    Guess("folder", "folder", "folder"),
    Guess("folder", "file", "file"),
    Guess("", "folder", "folder"),
    Guess("empty", "empty", "empty"),
    Guess("", "", ""),
)
_TEXT = b"b 2 foo\na 1 old\nb 2 foo\n" + b"".join(b"line %d\n" % n for n in range(12))
_PATCH = b"--- a/main.c\n+++ b/main.c\n@@ -1,3 +1,3 @@\n b 2 foo\n-a 1 old\n+a 1 new\n b 2 foo\n"
_NAME = re.compile(r"(?!-|\d+$)(?:~/)?[\w.*?,/ -]+")
_NUMBERS = re.compile(r"(?i)n|i|.*(?:count|size|num|lines|width|depth|days|secs|seconds|max|limit)")
_PACKERS = {
    "gz": r"gunzip|gzip -\w*d",
    "xz": r"unxz|xz -\w*d",
    "bz2": r"bunzip2|bzip2 -\w*d",
    "zst": r"unzstd|zstd -\w*d",
    "lz4": r"unlz4|lz4 -\w*d",
    "lzma": r"unlzma|lzma -\w*d",
    "zip": r"unzip",
    "tar": r"tar -?\w*[xt]",
    "patch": r"patch",
}
_ALIASES = {"tgz": "tar.gz", "txz": "tar.xz", "tbz": "tar.bz2", "tbz2": "tar.bz2", "diff": "patch"}
_LONG_AGO = 1_000_000_000


def value_for(name: str, code: str, guess: Guess) -> str:
    """The value of a variable: a number, a mode, or a relative path."""
    if _NUMBERS.fullmatch(name) or "mode" in name.lower():
        return "600" if "mode" in name.lower() else "2"
    suffix = next((suffix for suffix, reads in _PACKERS.items() if re.search(reads, code)), "")
    return f"the_{name}.{suffix}" if suffix and guess.first == "file" else f"the_{name}"


def plan(words: Sequence[str], guess: Guess) -> dict[str, Kind]:
    names = list(
        dict.fromkeys(word for word in words if _NAME.fullmatch(word) and word.strip("./ "))
    )
    planned: dict[str, Kind] = {}
    for index, name in enumerate(names):
        kind = guess.last if index == len(names) - 1 else guess.middle if index else guess.first
        if name.endswith(("/", "/.")):
            kind = kind.replace("file", "folder")  # type: ignore[assignment]
        elif kind and re.search(r"[^./]\.[a-z]\w{0,4}$", name):
            kind = "file"
        path = posixpath.normpath(re.sub(r"[*?]", "x", name.replace("~/", "home/")))
        if not path.startswith(("/", "..")):
            planned[path] = kind
    return planned


def make(folder: Path, code: str, words: Sequence[str], guess: Guess) -> None:
    planned = plan(words, guess)
    bystanders = ["bystander.txt", *(["main.c", "b/main.c"] if "patch" in code else ())]
    for name, kind in (*planned.items(), *((name, "file") for name in bystanders)):
        path = folder / name
        with suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
            if any(guess) or kind:
                path.parent.mkdir(parents=True, exist_ok=True)
            if kind == "file":
                path.write_bytes(_content(name.partition(".")[2]))
            elif kind:
                path.mkdir(exist_ok=True)
            # What is copied into a folder finds something of its name there.
            inside = {posixpath.basename(other) for other in planned if "." in other}
            for other in ("main.c", "sub/old.log", *inside) if kind == "folder" else ():
                (path / other).parent.mkdir(exist_ok=True)
                (path / other).write_bytes(_TEXT + b"inside\n")
    for path in folder.rglob("*"):
        os.utime(path, (_LONG_AGO, _LONG_AGO))


@cache
def _content(suffixes: str) -> bytes:
    inner, _, suffix = suffixes.rpartition(".")
    if suffix in _ALIASES:
        return _content(_ALIASES[suffix])
    if suffix in ("gz", "bz2", "xz"):
        return {"gz": gzip, "bz2": bz2, "xz": lzma}[suffix].compress(_content(inner))
    if suffix in ("zst", "lz4", "lzma") and (packer := shutil.which(suffix.replace("zst", "zstd"))):
        return subprocess.run([packer, "-c"], input=_content(inner), capture_output=True).stdout
    packed = io.BytesIO()
    if suffix == "tar":
        with tarfile.open(fileobj=packed, mode="w") as archive:
            for name in ("member.txt", "inner/member.txt"):
                member = tarfile.TarInfo(name)
                member.size = len(_TEXT)
                archive.addfile(member, io.BytesIO(_TEXT))
    elif suffix == "zip":
        with zipfile.ZipFile(packed, "w") as zipped:
            for name in ("member.txt", "inner/member.txt"):
                zipped.writestr(name, _TEXT)
    return packed.getvalue() or {"patch": _PATCH, "json": b'{"a": [1]}\n'}.get(suffix, _TEXT)
