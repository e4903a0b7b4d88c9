"""Words for the nodes of a regex or a glob."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Protocol

from bash2com.languages.patterns import (
    Alternation,
    Anchor,
    AnchorKind,
    AnyCharacter,
    Backreference,
    Character,
    Flags,
    Group,
    GroupKind,
    Node,
    Opaque,
    Regex,
    Repeat,
    Series,
    Set,
    options,
    walk,
)
from bash2com.phrasing.context import Piece
from bash2com.phrasing.pieces import characters
from bash2com.phrasing.pieces.characters import Noun
from bash2com.semantics.values import Value, shortened
from bash2com.text.prose import Code
from bash2com.text.wording import Wording, listed, separated

_ANCHORS: dict[AnchorKind, str] = {
    "start": "the start",
    "end": "the end",
    "text_start": "the very start",
    "text_end": "the very end",
    "last_line_end": "the end, or just before a final newline",
    "boundary": "the edge of a word",
    "no_boundary": "a place that is not the edge of a word",
    "word_start": "the start of a word",
    "word_end": "the end of a word",
    "keep": "what came before must be there, but is left out of the match",
}
_FLAGS = {
    "i": "case is ignored",
    "m": "the start and the end are those of any line",
    "s": "a dot also matches a newline",
}
# What comes before the group's contents, and what comes after.
_GROUPS: dict[GroupKind, tuple[str, str]] = {
    "ahead": ("only if followed by ", ", which is not part of the match"),
    "not_ahead": ("only if not followed by ", ""),
    "behind": ("only if preceded by ", ", which is not part of the match"),
    "not_behind": ("only if not preceded by ", ""),
    "atomic": ("", ", never giving any of it back"),
    "except": ("anything but ", ""),
}
_STRAY = " (in this syntax, GNU ignores the backslash)"
_MANNERS = {"greedy": "", "lazy": ", as little as possible", "possessive": ", giving none back"}
# A phrase that names more things than this is harder to read than their list.
_MOST_IN_PHRASE = 3
_MOST_OPTIONS = 6


class Source(Protocol):
    def slice(self, start: int, end: int) -> Value: ...


@dataclass(frozen=True, slots=True)
class Run(Node):
    """Literal characters in a row."""

    text: str


def steps(items: Sequence[Node]) -> list[Node]:
    """The items of a series, with literal characters joined."""
    found: list[Node] = []
    for plain, group in groupby(items, lambda node: isinstance(node, Character) and not node.stray):
        run = list(group)
        text = "".join(node.character for node in run if isinstance(node, Character))
        found += [Run(run[0].start, run[-1].end, text)] if plain else run
    return found


def is_any_text(node: Node) -> bool:
    unbounded = isinstance(node, Repeat) and (node.least, node.most) == (0, None)
    return unbounded and isinstance(node, Repeat) and isinstance(node.body, AnyCharacter)


@dataclass(frozen=True)
class Describer:
    regex: Regex
    star: str = "any text"  # What `.*`, or a glob's `*`, is called.
    captures: bool = True  # Whether anything can refer to the groups by number.

    def pieces(self, value: Source, node: Node | None = None) -> list[Piece]:
        node = node or self.regex.root
        if not isinstance(node, Alternation):
            return [self._piece(value, step) for step in steps(options(node)[0].items)]
        found: list[Piece] = []
        for option in node.options:
            lead = "or " if found else "either "
            if not option.items:
                bar = max(option.start - 1, node.start)
                found.append(Piece(value.slice(bar, bar + 1), f"{lead}nothing"))
                continue
            inner = self.pieces(value, option)
            at = value.slice(option.start, option.end)
            if len(inner) == 1:
                found.append(Piece(at, (lead, inner[0].meaning), inner[0].pieces))
            elif (short := self.phrase(option)) and not self._numbers_groups(option):
                found.append(Piece(at, (lead, short)))
            else:
                found.append(Piece(at, f"{lead}this:", inner))
        return found

    def _numbers_groups(self, node: Node) -> bool:
        return self.captures and any(isinstance(n, Group) and n.number for n in walk(node))

    def _piece(self, value: Source, node: Node) -> Piece:
        at = value.slice(node.start, node.end)
        group = node.body if isinstance(node, Repeat) else node
        if not isinstance(group, Group | Repeat):
            greedy = self._reaches_far(node)
            return Piece(at, (self._leaf(node), ", as much as possible" if greedy else ""))
        body = group.body if isinstance(group, Group) else group
        short = None if self._numbers_groups(body) else self.phrase(body)
        if (
            isinstance(group, Group)
            and group.kind == "except"
            and any(map(is_any_text, walk(body)))
        ):
            short = ("what matches ", self._code(body))
        elif short and isinstance(node, Repeat) and len(steps(options(body)[0].items)) > 1:
            short = ("(", short, ")")
        meaning: Wording = short or ("one of these" if isinstance(body, Alternation) else "this")
        if isinstance(group, Group) and group.kind in _GROUPS:
            before, after = _GROUPS[group.kind]
            meaning = (before, meaning, after)
        if isinstance(node, Repeat):
            meaning = (_times(node, meaning), _MANNERS[node.manner])
        if isinstance(group, Group) and group.number and self.captures:
            label = Code(group.name) if group.name else str(group.number)
            meaning = (meaning, " (group ", label, ")")
        return Piece(at, meaning) if short else Piece(at, (meaning, ":"), self.pieces(value, body))

    def _reaches_far(self, node: Node) -> bool:
        """A regex's `.*` runs to the last place where the rest matches, which surprises readers."""
        text = self.regex.text
        is_star = is_any_text(node) and text[node.start : node.end] == ".*"
        return self.captures and is_star and bool(text[node.end :].strip("\\)$"))

    def _leaf(self, node: Node) -> Wording:
        match node:
            case Run(text=text) if len(text) > 1 and text.strip():
                return ("the text ", characters.literal(text))
            case Run(text=text) if isinstance(characters.literal(text), Code):
                return ("the character ", Code(text))
            case Character(character=letter, stray=True):
                return ("just ", Code(letter), _STRAY)
            case Opaque(quoted=quoted):
                how = "taken literally" if quoted else "read as part of the pattern"
                return ("whatever ", self._code(node), f" gives, {how}")
            case Repeat(body=Opaque() as body):
                return (self._leaf(body), "; ", _times(node, "its last item"))
            case Repeat(body=Character(stray=True) as body):
                return (_times(node, Code(body.character)), _STRAY)
            case AnyCharacter() if self.regex.text[node.start] == ".":
                return "any one character, not only a dot"
            case Anchor(kind=kind):
                return _ANCHORS[kind]
            case Flags(letters=letters):
                return ("from here on, ", listed(_FLAGS[letter] for letter in letters))
        words = self.phrase(node)
        assert words is not None
        return words

    def _code(self, node: Node) -> Code:
        return Code(shortened(self.regex.text[node.start : node.end]))

    def noun(self, node: Node) -> Noun | None:
        """For what matches exactly one character."""
        match node:
            case Character(character=text):
                return characters.character(text)
            case AnyCharacter():
                return Noun("any one character", "characters")
            case Set():
                return characters.of_set(node, self.regex.text)
        return None

    def phrase(self, node: Node) -> Wording | None:
        """All that a node matches, as a noun phrase, if a short one is unambiguous."""
        match node:
            case Run(text=text):
                return characters.literal(text)
            case Opaque(quoted=quoted):
                return self._code(node) if quoted else ("the pattern in ", self._code(node))
            case Backreference(number=number):
                return f"the same text as group {number} matched"
            case Anchor(kind=kind) if kind not in ("keep", "last_line_end"):
                return _ANCHORS[kind]
            case Group(kind="capture" | "plain", body=body):
                return self.phrase(body)
            case Series(items=items):
                return self.series(steps(items))
            case Alternation(options=choices) if len(choices) <= _MOST_OPTIONS:
                single = all(_is_simple(choice) for choice in choices)
                each = [words for choice in choices if (words := self.phrase(choice))]
                return listed(each, "or") if single and len(each) == len(choices) else None
            case Repeat():
                counted = self._counted(node)
                return counted and (counted, _MANNERS[node.manner])
        return noun.one if (noun := self.noun(node)) else None

    def series(self, found: Sequence[Node]) -> Wording | None:
        if len(found) == 1:
            return self.phrase(found[0])
        if len(found) > _MOST_IN_PHRASE or not all(map(_is_simple, found)):
            return None
        each = [words for step in found if (words := self.phrase(step))]
        if len(each) < len(found):
            return None
        return separated(each, " followed by " if len(each) == 2 else ", then ") or "nothing"

    def _counted(self, node: Repeat) -> Wording | None:
        least, most = node.least, node.most
        if is_any_text(node):
            return self.star
        noun = self.noun(node.body)
        if noun is None:
            if isinstance(node.body, Opaque) or not _is_simple(node.body):
                return None
            inner = self.phrase(node.body)
            return inner and _times(node, inner)
        if (least, most) == (0, 1):
            bare = isinstance(noun.one, Code)
            return ("an optional ", noun.one) if bare else ("optionally ", noun.one)
        if (least, most) == (1, 1):
            return noun.one
        return ("any number of " if (least, most) == (0, None) else f"{_count(node)} ", noun.many)


def _is_simple(node: Node) -> bool:
    """Whether its phrase can stand in a list or a series without blurring into its neighbours."""
    match node:
        case Series(items=items):
            return len(found := steps(items)) <= 1 and all(map(_is_simple, found))
        case Group(body=body):
            return _is_simple(body)
        case Repeat(body=body):
            return node.manner == "greedy" and isinstance(body, Character | AnyCharacter | Set)
    return not isinstance(node, Alternation)


def _count(node: Repeat) -> str:
    least, most = node.least, node.most
    if most is None:
        return f"{'one' if least == 1 else least} or more"
    return str(least) if least == most else f"{least} to {most}" if least else f"up to {most}"


def _times(node: Repeat, what: Wording) -> Wording:
    if (node.least, node.most) == (0, 1):
        return ("optionally ", what)
    times = "any number of" if (node.least, node.most) == (0, None) else _count(node)
    return (what, ", once" if node.least == node.most == 1 else f", {times} times")
