"""A parsed sed script beside the arguments that spell it, so that its nodes can be quoted."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate

from bash2com.languages import regex
from bash2com.languages.patterns import Character, Group, Node, Regex, Repeat, options
from bash2com.languages.regex import Dialect
from bash2com.languages.sed_tree import Atom, Pattern, Script, Text
from bash2com.phrasing.pieces import characters
from bash2com.semantics.values import Value
from bash2com.text.wording import Wording, separated


class Source:
    def __init__(
        self, script: Script, words: Sequence[Value], dialect: Dialect, nul_ended: bool
    ) -> None:
        self.script, self.words, self.nul_ended = script, words, nul_ended
        self.dialect: Dialect = dialect
        self.commands = list(script.commands())
        self._offsets = [0, *accumulate(len(word.text) + 1 for word in words)]
        self._regexes: dict[Pattern, Regex | None] = {}

    def word_index(self, offset: int) -> int:
        return min(bisect_right(self._offsets, offset), len(self.words)) - 1

    def slice(self, start: int, end: int) -> Value:
        """What reaches into a later `-e` is cut at the end of its own."""
        index = self.word_index(start)
        word, offset = self.words[index], self._offsets[index]
        return word.slice(start - offset, min(end - offset, len(word.text)))

    def of(self, node: Text | Atom | Pattern) -> Value:
        return self.slice(node.start, node.end)

    def number(self, number: Text) -> Wording:
        return self.of(number).number or self.of(number).quote

    def regex(self, pattern: Pattern) -> Regex | None:
        if pattern not in self._regexes:
            self._regexes[pattern] = regex.parse(pattern.program, self.dialect)
        return self._regexes[pattern]

    def regex_value(self, pattern: Pattern) -> Value:
        """The regex without the backslashes that only protect its delimiter."""
        written, text = self.of(pattern), pattern.program.text
        if written.text == text:
            return written
        kept: list[int] = []
        for index, character in enumerate(written.text):
            kept += [index] if text[len(kept) : len(kept) + 1] == character else []
        spans = zip(written.holes, pattern.program.holes, strict=False)
        return replace(
            Value.of(text, written.start, written.end),
            literal=written.literal,
            holes=tuple(hole._replace(start=start, end=end) for hole, (start, end) in spans),
            places=[written.slice(index, index + 1).start for index in kept],
        )

    def text(self, atoms: Sequence[Atom]) -> Wording:
        """Text and expansions, with the escapes resolved and what is invisible named."""
        if not atoms:
            return "nothing"
        text, written = "".join(a.value for a in atoms), self.slice(atoms[0].start, atoms[-1].end)
        if text == written.text and text.isprintable() and text.strip():
            return written.quote
        return spelled(text)

    @cached_property
    def one_line_at_a_time(self) -> bool:
        """Whether no command takes in more than the line that was read."""
        return not self.script.opaque and not any(c.name in "NGgxe" for c in self.commands)

    @cached_property
    def _first_newline(self) -> float:
        """The offset of the first command that may put a newline into the text worked on."""
        if self.nul_ended or not self.one_line_at_a_time or self.script.runs_commands:
            return -1
        loops = any(command.name in "btTD" for command in self.commands)
        for command in self.commands:
            new = command.substitution.replacement if command.substitution else ()
            if any(a.kind == "hole" or "\n" in a.value for a in (*new, *sum(command.mapping, ()))):
                return -1 if loops else command.end
        return float("inf")

    def never_matches(self, pattern: Pattern) -> bool:
        """sed takes the newline off each line that it reads."""
        parsed = self.regex(pattern)
        if parsed is None or pattern.start >= self._first_newline:
            return False
        return not pattern.program.holes and _needs_newline(parsed.root)


def _needs_newline(node: Node) -> bool:
    match node:
        case Character(character=character):
            return character == "\n"
        case Repeat(body=body, least=least):
            return least > 0 and _needs_newline(body)
        case Group(body=body):
            return _needs_newline(body)
    sides = options(node)
    return all(any(item is not node and _needs_newline(item) for item in s.items) for s in sides)


def spelled(text: str) -> Wording:
    runs = re.findall(r"[^\x00-\x1f]+|[\x00-\x1f]", text)
    if len(runs) > 5:
        return characters.literal(text.replace("\n", " ⏎ "))
    return separated(map(characters.literal, runs), " followed by " if len(runs) == 2 else " + ")
