"""Arguments as a command receives them: without their quotes, with expansions left as written."""

import re
from collections.abc import Sequence
from dataclasses import field, replace
from typing import NamedTuple

from bash2com.languages.source import Program
from bash2com.records import record
from bash2com.semantics import terms
from bash2com.semantics.terms import Term, Unknown
from bash2com.shell.tree import Segment, Word
from bash2com.text.wording import Quote, Wording, listed

# Longer code is cut short in a sentence, and longer lists are counted.
_QUOTE_LENGTH = 90
_LIST_LENGTH = 8
_BRACE_LIMIT = 16
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_RANGE = re.compile(r"\{\w+\.\.\w+(?:\.\.\d+)?\}")
_SPLAT = re.compile(r"\$(?:[@*]|\{(?:[@*]|!?\w+\[[@*]\]|1\+).*\})")
_JOINED = re.compile(r'"\$(?:\*|\{(?:\*|!?\w+\[\*\])[^@]*\})"')
# Without their quotes, these would read as something that the shell expands.
_LOOKS_ACTIVE = re.compile(r"[$`*?]|^~")
VARIABLE = r"(?:\$(?:\w+|[#?$!]|\{[^{}]*\}|\(.*\)))"


class Origin(NamedTuple):
    """The characters of an argument that a value stands for."""

    argument: tuple[int, str]  # Its offset and its whole text.
    start: int
    end: int


class Hole(NamedTuple):
    """Where an expansion stands in a value's text."""

    start: int
    end: int
    content: Unknown


@record
class Value:
    text: str
    start: int
    end: int
    origin: Origin
    written: str = ""  # As in the script, when it is a whole word.
    shown: str = ""  # When its text alone would mislead.
    text_start: int | None = None  # Where the text stands in the script, if it stands there whole.
    segments: tuple[Segment, ...] = field(default=(), compare=False)
    literal: bool = True
    splat: bool = False  # It stands for any number of arguments, as `"$@"` does.
    settled: bool = field(default=False, compare=False)  # Flow knows all that it may expand to.
    prose: Wording | None = None  # Words that stand in for it: "them", for what xargs passes on.
    holes: tuple[Hole, ...] = field(default=(), compare=False)
    # Without a `text_start`, where each character stands in the script.
    places: Sequence[int] = field(default=(), compare=False)

    @classmethod
    def of(cls, text: str, start: int, end: int, prose: Wording | None = None) -> "Value":
        """An argument that the script does not spell out."""
        return cls(text, start, end, Origin((start, text), 0, len(text)), prose=prose)

    @classmethod
    def holding(cls, term: Term, start: int = 0, end: int = 0, written: str = "") -> "Value":
        """An argument whose text flow has worked out."""
        if len(term) == 1 and isinstance(text := term[0], str):
            return cls(text, start, end, Origin((start, text), 0, len(text)), written)
        text, holes = "", []
        for piece in term:
            if not isinstance(piece, str):
                holes.append(Hole(len(text), len(text) + len(piece.shown), piece))
            text += piece if isinstance(piece, str) else piece.shown
        origin = Origin((start, text), 0, len(text))
        splat = any(hole.content.spread for hole in holes)
        return cls(
            text, start, end, origin, written, literal=not holes, splat=splat, holes=tuple(holes)
        )

    @property
    def term(self) -> Term:
        if not self.holes:
            return (self.text,) if self.text else ()
        pieces: list[str | Unknown] = []
        position = 0
        for hole in self.holes:
            pieces += [self.text[position : hole.start], hole.content]
            position = hole.end
        return terms.joined([*pieces, self.text[position:]])

    @property
    def program(self) -> Program:
        """It as the input of a parser in `languages`."""
        return Program(self.text, tuple((hole.start, hole.end) for hole in self.holes))

    @property
    def quote(self) -> Wording:
        if self.prose is not None:
            return self.prose
        blank_edge = not self.text or self.text != self.text.strip()
        shown = self.shown or (f'"{self.text}"' if blank_edge else self.text)
        return Quote(shortened(shown))

    @property
    def unquoted(self) -> str:
        """The literal text outside quotes, where `*` and `{` are special."""
        return "".join(s.inner for s in self.segments if s.kind == "literal" and not s.quoted)

    @property
    def expansion(self) -> Segment | None:
        """The expansion that is all of the word, if one is."""
        filled = [s for s in self.segments if s.kind != "literal" or s.inner]
        return filled[0] if len(filled) == 1 and filled[0].kind != "literal" else None

    @property
    def number(self) -> Wording | None:
        """It as a count: plain digits or a variable, but nothing with a sign or a unit."""
        if self.text.isascii() and self.text.isdigit():
            return Quote(self.text, bare=True)
        return self.quote if not self.literal and re.fullmatch(VARIABLE, self.text, re.S) else None

    def slice(self, start: int, end: int | None = None) -> "Value":
        end = len(self.text) if end is None else end
        if (start, end) == (0, len(self.text)):
            return self
        text = self.text[start:end]
        at = None if self.text_start is None else self.text_start + start
        span = (self.start, self.end) if at is None else (at, at + len(text))
        if places := self.places[start:end]:
            span = places[0], places[-1] + 1
        holes = tuple(
            _cut(hole, self.text, start, end)
            for hole in self.holes
            if hole.start < end and start < hole.end
        )
        return Value(
            text,
            *span,
            Origin(self.origin.argument, self.origin.start + start, self.origin.start + end),
            text_start=at,
            literal=self.literal or not (holes if self.holes else re.search("[$`]", text)),
            holes=holes,
            places=places,
        )

    def group(self, found: re.Match[str], name: int | str) -> "Value":
        """What a group matched in this value's text."""
        return self.slice(*found.span(name))

    def strip(self) -> "Value":
        return self.slice(len(self.text) - len(self.text.lstrip()), len(self.text.rstrip()))


def _cut(hole: Hole, text: str, start: int, end: int) -> Hole:
    low, high = max(hole.start, start), min(hole.end, end)
    whole = (low, high) == (hole.start, hole.end)
    content = hole.content if whole else Unknown(text[low:high], marks=hole.content.marks)
    return Hole(low - start, high - start, content)


def _line_break(found: re.Match[str]) -> str:
    """A line break that may end a command stays visible, or two commands would read as one."""
    code, (start, end) = found.string, found.span()
    before, after = code[start - 1 : start], code[end : end + 1]
    return " " if "\\" in found[0] or before in "|&;,({'\"" or after in "})'\"" else " ⏎ "


def shortened(code: str, longest: int = _QUOTE_LENGTH) -> str:
    if "\n" in code and code.strip("\"'\r\n "):
        code = re.sub(r"\s*\\?\r?\n\s*", _line_break, code)
    return code if len(code) <= longest else code[: longest - 20].rstrip() + "…"


def value_of(word: Word, segments: tuple[Segment, ...]) -> Value:
    text, start = word
    is_bare = len(segments) == 1 and segments[0].inner == text and not segments[0].quoted
    if is_bare and text.isprintable():  # As most words are.
        origin = Origin((start, text), 0, len(text))
        return Value(text, start, word.end, origin, text, text_start=start, segments=segments)
    pieces = [s.inner if s.kind == "literal" else s.source.text for s in segments]
    for index, (segment, following) in enumerate(zip(segments, pieces[1:], strict=False)):
        # `"$a"b` is not `$ab`.
        if segment.source.text == f"${segment.inner}" and re.match(r"\w", following):
            pieces[index] = f"${{{segment.inner}}}"
    text = "".join(pieces)
    misleads = any(
        s.kind == "literal" and s.quoted and _LOOKS_ACTIVE.search(s.inner) for s in segments
    )
    literal = all(segment.kind == "literal" for segment in segments)
    misleads |= not literal and text[:1] == text[-1:] == "'"  # These quotes stop nothing.
    found = word.text.find(text)
    holes: list[Hole] = []
    places: list[int] = []
    position = 0
    for segment, piece in zip(segments, pieces, strict=True):
        if segment.kind != "literal":
            content = Unknown(piece, splits=not segment.quoted)
            holes.append(Hole(position, position + len(piece), content))
        if found < 0:
            places += _places(segment, piece)
        position += len(piece)
    return Value(
        text,
        word.start,
        word.end,
        Origin((word.start, text), 0, len(text)),
        written=word.text,
        shown=word.text if misleads or not text.isprintable() else "",
        text_start=word.start + found if found >= 0 else None,
        segments=segments,
        literal=literal,
        splat=not literal and bool(_SPLAT.fullmatch(text)) and not _JOINED.fullmatch(word.text),
        holes=tuple(holes),
        places=places,
    )


def _places(segment: Segment, piece: str) -> Sequence[int]:
    """Where the characters stand. Those of `$'\\n'` have no exact place, and stay within it."""
    first = segment.inner_start if segment.kind == "literal" else segment.source.start
    return [min(first + index, segment.source.end - 1) for index in range(len(piece))]


def as_quoted(value: Value) -> Value:
    """The same word, where nothing in it is a pattern."""
    if not re.search(r"[*?]", value.unquoted):
        return value
    runs = (run._replace(quoted=True) if run.kind == "literal" else run for run in value.segments)
    return replace(value, segments=tuple(runs))


def brace_expanded(value: Value) -> list[Value]:
    """The words that `a{b,c}` becomes. Ranges and long or quoted lists stay as written."""
    if "{" not in value.text:
        return [value]
    open_text = value.unquoted
    if "{" not in open_text or "," not in open_text:
        return [replace(value, splat=True) if _RANGE.search(open_text) else value]
    hidden = "".join(
        s.source.text if s.kind != "literal" else s.inner
        for s in value.segments
        if s.kind != "literal" or s.quoted
    )
    lists = list(_BRACES.finditer(value.text))
    plain = "," not in hidden and len(lists) == open_text.count("{") and not value.shown
    made: list[Term] = [()]
    position = 0
    for found in lists:
        items = [
            value.slice(found.start(1) + item.start(), found.start(1) + item.end() - 1).term
            for item in re.finditer("[^,]*,", found[1] + ",")
        ]
        if not plain or len(made) * len(items) > _BRACE_LIMIT:
            return [replace(value, splat=True)]
        between = value.slice(position, found.start()).term
        made = [(*term, *between, *item) for term in made for item in items]
        position = found.end()
    rest = value.slice(position).term
    return [Value.holding((*term, *rest), value.start, value.end) for term in made]


def joined(
    values: Sequence[Value], as_written: bool = False, longest: int = _QUOTE_LENGTH
) -> Wording:
    """Several arguments as one piece of code."""
    if len(values) == 1 and not as_written:
        return values[0].quote
    spelled = [value for value in values if value.prose is None]
    code = " ".join((v.written if as_written else v.shown) or v.text or "''" for v in spelled)
    quoted = [Quote(shortened(code, longest))] if spelled else []
    return listed([*quoted, *(value.prose for value in values if value.prose is not None)])


def enumerated(values: Sequence[Value], conjunction: str = "and") -> Wording:
    if len(values) <= _LIST_LENGTH:
        return listed((value.quote for value in values), conjunction)
    named = [value.quote for value in values[: _LIST_LENGTH - 3]]
    return listed([*named, f"{len(values) - len(named)} more"], conjunction)
