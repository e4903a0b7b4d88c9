"""Reads a script as GNU sed does. The regexes in it are delimited, and not parsed."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bash2com.languages.sed_text import atoms, plain, regex
from bash2com.languages.sed_tree import (
    OPAQUE,
    Address,
    Command,
    Pattern,
    Script,
    Substitution,
    Text,
)
from bash2com.languages.source import Program

__all__ = ["OPAQUE", "Address", "Command", "Pattern", "Script", "Text", "joined", "parse"]

_MAX_DEPTH = 40
# The parser looks at a copy of the text in which each hole is one `_HOLE` and then `_FILL`s.
_HOLE, _FILL = "\0", "\1"
_NUMBER = re.compile(r"(?:[0-9]|\x00\x01*){1,18}")
_BLANKS = re.compile(r"[ \t]*")
_SEPARATORS = re.compile(r"[; \t\n\r\f\v]*")
_REST_OF_LINE = re.compile(r"[^\n]*")
_LABEL = re.compile(r"[^ \t\n;}#]*")
_ADDED_TEXT = re.compile(r"(?:\\.|[^\\\n])*+", re.DOTALL)
_BRACKETS = re.compile(r"\[\^?+\]?+(?:\[[:.=][^\n]{0,32}?[:.=]\]|\[(?![:.=])|[^\[\]\n])*+\]")
_FLAG = re.compile(r"[gpiImMew]|[0-9]{1,9}|\x00\x01*")
_OPAQUE_COMMAND = re.compile(r"(?:\x00\x01*)+(?=[ \t]*(?:[;\n}]|\Z))")


class _Invalid(Exception):
    pass


def parse(program: Program) -> Script | None:
    """None if sed would refuse the script, or if holes hide its shape."""
    try:
        script = Script(_Parser(program).block(0), program.text.partition("\n")[0] == "#n")
    except _Invalid:
        return None
    labels = [c.argument for c in script.commands() if c.name == ":" and c.argument]
    if script.opaque or not all(label.literal for label in labels):
        return script
    defined = {label.text for label in labels}
    jumps = (c.argument for c in script.commands() if c.name in "btT" and c.argument)
    return script if all(j.text in defined or not j.literal for j in jumps) else None


def joined(programs: Sequence[Program]) -> Program:
    """The one script that several `-e` options make: a newline stands between each two."""
    holes, offset = [], 0
    for program in programs:
        holes += [(start + offset, end + offset) for start, end in program.holes]
        offset += len(program.text) + 1
    return Program("\n".join(program.text for program in programs), tuple(holes))


class _Parser:
    def __init__(self, program: Program) -> None:
        if _HOLE in program.text or _FILL in program.text:
            program = program._replace(text=re.sub("[\0\1]", "\2", program.text))
        shape = list(program.text)
        for start, end in program.holes:
            shape[start:end] = (_HOLE + _FILL * (end - start))[: end - start]
        self.program, self.shape, self.at = program, "".join(shape), 0

    def block(self, depth: int) -> tuple[Command, ...]:
        commands: list[Command] = []
        while True:
            self._take(_SEPARATORS)
            if self._next() in ("", "}"):
                if bool(depth) != self._skip("}") or depth > _MAX_DEPTH:
                    raise _Invalid
                return tuple(commands)
            commands.append(self._command(depth))

    def _next(self) -> str:
        return self.shape[self.at : self.at + 1]

    def _skip(self, character: str) -> bool:
        found = self._next() == character
        self.at += found
        return found

    def _take(self, pattern: re.Pattern[str]) -> Text | None:
        found = pattern.match(self.shape, self.at)
        if not found or not found[0]:
            return None
        start, self.at = found.span()
        return Text(start, self.at, self.program.text[start : self.at], _HOLE not in found[0])

    def _after_blanks(self, pattern: re.Pattern[str]) -> Text | None:
        before = self.at
        self._take(_BLANKS)
        found = self._take(pattern)
        self.at = self.at if found else before
        return found

    def _mark(self, character: str) -> bool:
        """Take a character, with the blanks on both sides of it, if it is next."""
        before = self.at
        self._take(_BLANKS)
        if not self._skip(character):
            self.at = before
            return False
        self._take(_BLANKS)
        return True

    def _command(self, depth: int) -> Command:
        start = self.at
        addresses = () if _OPAQUE_COMMAND.match(self.shape, start) else self._addresses()
        negated = self._mark("!")
        self._take(_BLANKS)
        command = Command(start, start, self._next(), self.at, addresses, negated)
        if self._take(_OPAQUE_COMMAND):
            return replace(command, name=OPAQUE, end=self.at)
        name = command.name
        self.at += 1
        most = 0 if name in ":#" else 1 if name in "qQ" else 2
        if not name or len(addresses) > most or depth > _MAX_DEPTH:
            raise _Invalid
        command = self._operands(command, depth)
        end = self.at
        self._take(_BLANKS)
        if name not in ":btTv" and self._next() not in ("", ";", "\n", "}", "#"):
            raise _Invalid
        return replace(command, end=end)

    def _operands(self, command: Command, depth: int) -> Command:
        name = command.name
        if name == "{":
            return replace(command, body=self.block(depth + 1))
        if name == "s":
            return self._substitution(command)
        if name == "y":
            return self._mapping(command)
        if name in "aic":
            return self._added_text(command)
        if name in "dDgGhHnNpPxz=F":
            return command
        if name not in "qQl:btTv#erRwW":
            raise _Invalid
        shape = _NUMBER if name in "qQl" else _LABEL if name in ":btTv" else _REST_OF_LINE
        argument = self._after_blanks(shape)
        if argument is None and name in ":rRwW":
            raise _Invalid
        return replace(command, argument=argument)

    def _addresses(self) -> tuple[Address, ...]:
        first = self._address()
        if first is None:
            return ()
        last = self._address() if (ranged := self._mark(",")) else None
        if first.kind in ("following", "multiple") or (ranged and last is None):
            raise _Invalid
        if first.kind == "line" and first.number == 0:
            reads_first = last is None and self.shape[self.at : self.at + 9].lstrip()[:1] == "r"
            if not reads_first and (last is None or last.kind != "pattern"):
                raise _Invalid
        return (first, last) if last else (first,)

    def _address(self) -> Address | None:
        start = self.at
        if self._skip("$"):
            return Address(start, self.at, "last")
        if self._skip("\\") or self._next() == "/":
            pattern = self._pattern(self._delimiter())
            while flag := self._after_blanks(re.compile("[IM]")):
                pattern = _flagged(pattern, flag.text)
            return Address(start, self.at, "pattern", pattern=pattern)
        following, multiple = self._skip("+"), self._skip("~")
        number = self._take(_NUMBER)
        if number is None or (following and multiple):
            if following or multiple:
                raise _Invalid
            return None
        if following or multiple:
            return Address(start, self.at, "following" if following else "multiple", (number,))
        if not self._mark("~"):
            return Address(start, self.at, "line", (number,))
        if not (step := self._take(_NUMBER)):
            raise _Invalid
        return Address(start, self.at, "step", (number, step))

    def _delimiter(self) -> str:
        delimiter = self._next()
        if delimiter in ("", "\n", "\\", _HOLE) or not delimiter.isascii():
            raise _Invalid
        self.at += 1
        return delimiter

    def _delimited(self, delimiter: str, is_regex: bool = False) -> tuple[int, int]:
        start = self.at
        while (character := self._next()) != delimiter:
            if character in ("", "\n"):
                raise _Invalid
            if character != "[" or not is_regex:
                self.at += 2 if character == "\\" else 1
            elif not self._take(_BRACKETS):
                raise _Invalid
        self.at += 1
        return start, self.at - 1

    def _pattern(self, delimiter: str) -> Pattern:
        start, end = self._delimited(delimiter, is_regex=True)
        return Pattern(start, end, regex(self.program, start, end, delimiter))

    def _substitution(self, command: Command) -> Command:
        delimiter = self._delimiter()
        pattern = self._pattern(delimiter)
        replacement = atoms(self.program, *self._delimited(delimiter), delimiter, references=True)
        flags: list[Text] = []
        file = None
        while file is None and (flag := self._after_blanks(_FLAG)):
            flags.append(flag)
            pattern = _flagged(pattern, flag.text)
            if flag.text == "w" and not (file := self._after_blanks(_REST_OF_LINE)):
                raise _Invalid
        numbers = [int(flag.text) for flag in flags if flag.text.isdigit()]
        letters = [flag.text for flag in flags]
        if len(numbers) > 1 or 0 in numbers or letters.count("g") > 1 or letters.count("p") > 1:
            raise _Invalid
        substitution = Substitution(pattern, replacement, tuple(flags))
        return replace(command, substitution=substitution, argument=file)

    def _mapping(self, command: Command) -> Command:
        delimiter = self._delimiter()
        sides = tuple(atoms(self.program, *self._delimited(delimiter), delimiter) for _ in "ab")
        old, new = map(plain, sides)
        if old is not None and new is not None and len(old) != len(new):
            raise _Invalid
        return replace(command, mapping=sides)

    def _added_text(self, command: Command) -> Command:
        self._take(_BLANKS)
        if not self._next():
            raise _Invalid
        if self._skip("\\"):
            self._skip("\n")
        start = self.at
        self._take(_ADDED_TEXT)
        text = atoms(self.program, start, self.at, "")
        self._skip("\\")
        return replace(command, text=text)


def _flagged(pattern: Pattern, flag: str) -> Pattern:
    if flag in ("i", "I", "m", "M") and pattern.start == pattern.end:
        raise _Invalid
    if flag in ("i", "I"):
        return replace(pattern, ignores_case=True)
    return replace(pattern, multiline=True) if flag in ("m", "M") else pattern
