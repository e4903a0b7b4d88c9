"""A very long function, whose body is read a part at a time."""

from functools import cached_property

from bash2com.shell.offsets import Offsets
from bash2com.shell.outline import Outline
from bash2com.shell.parser import parse
from bash2com.shell.scanner import Scanner, new_lexer
from bash2com.shell.tree import AndOr, Body, Function, Group, Pipeline


class LongFunction:
    """A part is one command line of the body, with the comments above it.

    Offsets are the script's, but those in trees count from `start`, as in the whole block's tree.
    """

    def __init__(self, text: str, start: int, end: int, bounds: Offsets) -> None:
        self.start, self.end = start, end  # Of its block.
        self._text, self._bounds = text, bounds
        self.parts = range(bounds.count_to(start), bounds.count_to(end) - 1)

    @cached_property
    def source(self) -> str:
        return self._text[self.start : self.end]

    def part_at(self, offset: int) -> int | None:
        part = self._bounds.count_to(offset) - 1
        return part if part in self.parts else None

    def part_start(self, part: int) -> int:
        """For the number after the last part's, where that one ends."""
        return self._bounds[part]

    def outline(self, part: int) -> Outline:
        lexer = new_lexer(self.source, len(self.source))
        return Outline(lexer, Scanner(lexer, self.part_start(part) - self.start, depth=1).run())

    @cached_property
    def _empty(self) -> Function:
        header = self._text[self.start : self.part_start(self.parts.start)]
        match parse(header + ":\n}"):
            case (AndOr(pipelines=(Pipeline(stages=(Function() as function,)),)),):
                return function
        raise AssertionError("The scanner divided something that is no function.")

    def with_body(self, body: Body) -> Function:
        """Its definition, with other commands between the braces."""
        end = len(self.source)
        return self._empty._replace(
            end=end, body=Group(self._empty.body.start, end, False, body, ())
        )
