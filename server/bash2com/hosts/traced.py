"""Text that is taken from a host file, in which each character remembers where it stood."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

# An expression takes up one character, so that nothing looks inside it. Unicode assigns none here.
OPAQUE = "\ufdd0"

_ESCAPE = r"\\(?:u[dD][89abAB]\w\w\\u\w{4}|x\w\w|u\w{4}|U\w{8}|.)"
_BLANK_ESCAPE = re.compile(r"\\(?:[tnr \t\r\n]|(?:x|u00|U000000)(?:20|0[9aAdD]))")
_BLANKS = " \t\r\n"
_UNITS = {
    "": re.compile(r"[^ \t\r\n]"),
    "'": re.compile(r"''|[^ \t\r\n]"),
    '"': re.compile(rf"{_ESCAPE}|[^ \t\r\n]", re.DOTALL),
}


@dataclass(frozen=True, slots=True)
class Expression:
    """Something that the host replaces before the shell starts."""

    shown: str
    meaning: str  # Our own words, with code between backticks. So is the risk.
    risk: str = ""
    is_name: bool = False  # It stands where the shell wants a name, and no expansion.


@dataclass(frozen=True, slots=True)
class Traced:
    text: str
    # For each character, the span of the host's text that it comes from. One that the host's
    # text does not hold has an empty span.
    starts: Sequence[int]
    ends: Sequence[int]
    expressions: Mapping[int, Expression] = field(default_factory=dict)  # By their starts.

    @classmethod
    def of(cls, host: str, start: int, end: int) -> "Traced":
        return cls(host[start:end], range(start, end), range(start + 1, end + 1))

    @classmethod
    def standing_for(cls, text: str, start: int, end: int | None = None) -> "Traced":
        return cls(text, [start] * len(text), [start if end is None else end] * len(text))

    @classmethod
    def joined(cls, pieces: Iterable["Traced"]) -> "Traced":
        pieces = list(pieces)
        tables = {id(piece.expressions): piece.expressions for piece in pieces}
        return cls(
            "".join(piece.text for piece in pieces),
            list(chain.from_iterable(piece.starts for piece in pieces)),
            list(chain.from_iterable(piece.ends for piece in pieces)),
            {start: each for table in tables.values() for start, each in table.items()},
        )

    @classmethod
    def decoded(cls, value: str, host: str, start: int, end: int, quote: str = "") -> "Traced":
        """The value that a YAML or JSON parser made of `host[start:end]`; empty if it is not that.

        Folding and indentation change only blanks, so all other characters pair off in order.
        """
        if host[start:end] == value:
            return cls.of(host, start, end)
        units = (
            unit.span()
            for unit in _UNITS[quote].finditer(host, start, end)
            if not _BLANK_ESCAPE.fullmatch(unit[0])
        )
        starts, ends, text = [], [], []
        position, unit = start, next(units, None)
        for character in value:
            if character in _BLANKS:
                span = position, unit[0] if unit else end
            elif unit:
                span, position, unit = unit, unit[1], next(units, None)
                if span[1] - span[0] == 1:  # The parser may have been given a stand-in.
                    character = host[span[0]]
            else:
                return EMPTY
            text.append(character)
            starts.append(span[0])
            ends.append(span[1])
        return EMPTY if unit else cls("".join(text), starts, ends)

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, span: slice) -> "Traced":
        return Traced(self.text[span], self.starts[span], self.ends[span], self.expressions)

    def group(self, found: re.Match[str], name: int | str = 0) -> "Traced":
        return self[found.start(name) : found.end(name)]

    def between(self, before: str, after: str) -> "Traced":
        """It with text around it that the host does not hold."""
        first, last = self.starts[0], self.ends[-1]
        return Traced.joined(
            [self.standing_for(before, first), self, self.standing_for(after, last)]
        )

    def replaced(self, changes: Iterable[tuple[int, int, "Replacement"]]) -> "Traced":
        """The changes are in order. One that replaces nothing goes before a character."""
        pieces, position = [], 0
        for start, end, new in changes:
            first = self.starts[start]
            last = self.ends[end - 1] if end > start else first
            if isinstance(new, Expression):
                new = Traced(OPAQUE, [first], [last], {first: new})
            elif isinstance(new, str):
                new = self.standing_for(new, first, last)
            pieces += [self[position:start], new]
            position = end
        return Traced.joined([*pieces, self[position:]]) if pieces else self

    def sub(self, pattern: str, new: "str | Callable[[re.Match[str]], Replacement]") -> "Traced":
        return self.replaced(
            (*found.span(), new if isinstance(new, str) else new(found))
            for found in re.finditer(pattern, self.text)
        )

    def opaque(self) -> Iterator[tuple[int, Expression]]:
        for found in re.finditer(OPAQUE, self.text):
            if expression := self.expressions.get(self.starts[found.start()]):
                yield found.start(), expression


Replacement = str | Expression | Traced
EMPTY = Traced("", (), ())


def lines(text: str) -> Iterator[tuple[int, int]]:
    """The span of each line, without its ending or a byte-order mark."""
    start = int(text.startswith("\ufeff"))
    for ending in re.finditer(r"\r?\n", text):
        yield start, ending.start()
        start = ending.end()
    yield start, len(text)
