"""What the engine tells the language server and the command line about a statement."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from bash2com.records import record
from bash2com.text.prose import Code, Text

Role: TypeAlias = Literal[
    "command", "option", "operand", "operator", "keyword", "redirection", "expansion", "assignment"
]


@record
class Part:
    """A piece of a statement. Parts may nest: an expansion lies inside its operand."""

    text: str  # As shown: `-z` for the `z` of `-xzf`.
    start: int  # Counted from the start of the statement.
    end: int
    role: Role
    meaning: Text | None
    pieces: tuple["Part", ...] = ()  # Of a regex, a format or a program, in order.

    @property
    def label(self) -> str:
        """Its text on one line. Spaces at its ends would not be seen, and are marked."""
        text = self.text if "\n" not in self.text else self.text.strip() or self.text
        line = re.sub(r"\n\s*", " ", text) if text.strip() else text
        inner = line.strip(" ")
        before = len(line) - len(line.lstrip(" "))
        return ("␣" * before + inner).ljust(len(line), "␣")

    def told(self) -> Text:
        """Its meaning, or what stands in for one."""
        return self.meaning or Text(("made up of:" if self.pieces else "not known",))

    def outline(self, depth: int = 0) -> Iterator[tuple[int, "Part"]]:
        """Itself and its pieces at every depth, in reading order."""
        yield depth, self
        for piece in self.pieces:
            yield from piece.outline(depth + 1)


class Fact(NamedTuple):
    """A line about the function that a statement defines, such as its arguments."""

    label: str
    text: Text


class Example(NamedTuple):
    """What a filter prints for some input. Both lack their last newline."""

    input: str
    output: str

    def told(self) -> Text:
        before, after = (
            Code(f'"{text}"' if text != text.strip(" ") else text.replace("\n", " ⏎ "))
            if text
            else "nothing"
            for text in self
        )
        return Text((before, " → ", after))


@record
class Explanation:
    code: str
    summary: Text
    source: Literal["model", "composed"]
    parts: tuple[Part, ...]
    risks: tuple[Text, ...]
    # False where the summary only repeats the code, as for `x=1` or an unknown program.
    informative: bool
    example: Example | None = None
    facts: tuple[Fact, ...] = ()
    detail: Text | None = None  # The complete sentence, unless the summary is that.

    @property
    def complete(self) -> Text:
        return self.detail or self.summary

    def listed_parts(self) -> list[Part]:
        """The parts worth showing a reader: none if nothing is known.

        An unknown option is worth pointing out; an operand with no meaning only repeats the code.
        """
        if not any(part.meaning for part in self.parts):
            return []
        return [
            part
            for part in self.parts
            if part.meaning or part.pieces or part.role in ("command", "option")
        ]
