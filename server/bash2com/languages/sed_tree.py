"""A script for GNU sed, as a tree. Every `start` and `end` indexes the program's text."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from bash2com.languages.source import Program

STANDARD_STREAMS = ("/dev/stdin", "/dev/stdout", "/dev/stderr")
OPAQUE = "?"


class Text(NamedTuple):
    """A file name, a label, a number or the like, as written."""

    start: int
    end: int
    text: str
    literal: bool = True


class Atom(NamedTuple):
    """A stretch of a replacement, or of the text that a command adds.

    The value of `text` has its escapes resolved. That of `group` is a digit, with 0 for `&`, and
    that of `case` is the letter of `\\U` or its kin.
    """

    start: int
    end: int
    kind: Literal["text", "group", "case", "hole"]
    value: str


@dataclass(frozen=True)
class Pattern:
    """A regex between its delimiters. An empty one stands for the last that was used."""

    start: int
    end: int
    # What the regex engine receives: an escaped delimiter has lost its backslash.
    program: Program
    ignores_case: bool = False
    multiline: bool = False


@dataclass(frozen=True)
class Address:
    """`line` is `3`, `step` is `1~2`, `following` is `+3`, and `multiple` is `~4`.

    A `line` whose number is a hole may in truth be any address.
    """

    start: int
    end: int
    kind: Literal["line", "last", "pattern", "step", "following", "multiple"]
    numbers: tuple[Text, ...] = ()
    pattern: Pattern | None = None

    @property
    def number(self) -> int | None:
        return int(self.numbers[0].text) if self.numbers and self.numbers[0].literal else None


@dataclass(frozen=True)
class Substitution:
    pattern: Pattern
    replacement: tuple[Atom, ...]
    # Letters, a number or holes. The file of `w` is the command's argument.
    flags: tuple[Text, ...]

    def has(self, letter: str) -> bool:
        return any(flag.text == letter for flag in self.flags)

    @property
    def highest_group(self) -> int:
        return max((int(a.value) for a in self.replacement if a.kind == "group"), default=0)

    @property
    def occurrence(self) -> int:
        return next((int(flag.text) for flag in self.flags if flag.text.isdigit()), 1)


@dataclass(frozen=True)
class Command:
    """`name` is the command's letter, `{` for a block, or `OPAQUE` for a hole in its place."""

    start: int
    end: int
    name: str
    name_start: int
    addresses: tuple[Address, ...] = ()
    negated: bool = False
    argument: Text | None = None  # A label, a file, a number, or the command line of `e`.
    text: tuple[Atom, ...] = ()  # What `a`, `i` and `c` write, without the last newline.
    substitution: Substitution | None = None
    mapping: tuple[tuple[Atom, ...], ...] = ()  # The two sides of `y`.
    body: tuple["Command", ...] = ()

    def has_flag(self, letter: str) -> bool:
        return self.substitution is not None and self.substitution.has(letter)

    def patterns(self) -> list[Pattern]:
        own = [self.substitution.pattern] if self.substitution else []
        return [*(address.pattern for address in self.addresses if address.pattern), *own]

    @property
    def output_file(self) -> Text | None:
        return self.argument if self.name in "wW" or self.has_flag("w") else None

    @property
    def prints(self) -> bool:
        """Whether it may write to sed's own output, even under `-n`."""
        return self.name in "pPl=aicrRFe" or self.has_flag("p")

    @property
    def opaque(self) -> bool:
        flags = self.substitution.flags if self.substitution else ()
        return self.name == OPAQUE or not all(flag.literal for flag in flags)


@dataclass(frozen=True)
class Script:
    body: tuple[Command, ...]
    quiet: bool = False  # It starts with the line `#n`, which acts as `-n`.

    def commands(self) -> Iterator[Command]:
        """Every command in the order written, each block before those inside it."""
        waiting = list(reversed(self.body))
        while waiting:
            command = waiting.pop()
            yield command
            waiting += reversed(command.body)

    @property
    def files_written(self) -> list[Text]:
        """sed empties each of them as it starts, whether or not the command is ever reached."""
        files = (command.output_file for command in self.commands())
        return [file for file in files if file and file.text not in STANDARD_STREAMS]

    @property
    def files_read(self) -> list[Text]:
        files = (command.argument for command in self.commands() if command.name in "rR")
        return [file for file in files if file and file.text not in STANDARD_STREAMS]

    @property
    def runs_commands(self) -> bool:
        return any(command.name == "e" or command.has_flag("e") for command in self.commands())

    @property
    def prints(self) -> bool:
        """Whether anything may come out under `-n`. An opaque command may print."""
        return any(command.prints or command.opaque for command in self.commands())

    @property
    def opaque(self) -> bool:
        """Whether a hole stands where a command or a flag would, so that it may do anything."""
        return any(command.opaque for command in self.commands())
