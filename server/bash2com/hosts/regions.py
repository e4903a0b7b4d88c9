"""What a host module gives: the stretches of its file that one shell runs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal, NamedTuple

from bash2com.hosts.traced import Traced
from bash2com.shell.tree import Dialect

_SHELLS = re.compile(r"(?:ba|da|a)?sh")
_SHELL_OPTIONS = {"e": "errexit", "u": "nounset"}
_CHANGES_ITS_SHELL = re.compile(r"\s*(cd|pushd|export|umask)\s[^;&|<>\n]*+;?\s*")


class Note(NamedTuple):
    """The host's own syntax beside a command, which is shown as a part of that statement."""

    start: int  # In the host's text.
    end: int
    meaning: str  # Our own words, with code between backticks. So is the risk.
    risk: str = ""
    language: Literal["cron"] | None = None  # What its text is to be read as.


class Above(NamedTuple):
    """A place for a comment in the host's own syntax."""

    line_start: int
    indentation: str


@dataclass(frozen=True, slots=True)
class Code:
    shell: Traced
    notes: Sequence[Note] = ()
    risk: str = ""  # Of its first statement.
    is_list: bool = False  # It is one command, which fills the region with its quotes and commas.


@dataclass(frozen=True, slots=True)
class Region:
    start: int  # In the host's text. Regions do not overlap.
    end: int
    read: Callable[[], Code]  # Called when the region is first needed.
    options: tuple[str, ...] = ()  # Those of `set -o` that the shell starts with.
    dialect: Dialect = "bash"
    in_steps: bool = True  # A long `a && b && c` at its end is a statement for each step.
    # What may not be shell, unless it names a known program. A first word may be an argument or
    # a user's name, and a line in a document may be output.
    doubtful: Literal["first word", "lines"] | None = None
    above: Above | None = None  # For its first statement.
    # Who would skip a comment line among its lines, if anybody.
    comments: Literal["shell", "host"] | None = None
    inert: tuple[str, str] | None = (
        None  # What the host would act on in a comment, and its spelling there.
    )


def shell_options(words: Sequence[str]) -> tuple[str, ...] | None:
    """The options that a command such as `bash -eo pipefail -c` sets; None for another language."""
    words = [word for word in words if PurePath(word).name not in ("env", "busybox")]
    if not words or not _SHELLS.fullmatch(PurePath(words[0]).name):
        return None
    letters = "".join(word for word in words if re.fullmatch(r"-[a-zA-Z]+", word))
    named = [word for word in words if word in ("errexit", "nounset", "pipefail")]
    return (*(name for letter, name in _SHELL_OPTIONS.items() if letter in letters), *named)


def short_lived(shell: Traced, reason: str) -> str:
    """The risk of code that does nothing but change a shell which then ends."""
    found = _CHANGES_ITS_SHELL.fullmatch(shell.text)
    return f"this `{found[1]}` does not last, as {reason}" if found else ""
