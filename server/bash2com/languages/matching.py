"""Matches a pattern against a short text, within a budget, or says that it cannot be sure."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from bash2com.languages.patterns import (
    CLASSES,
    Alternation,
    Anchor,
    AnchorKind,
    AnyCharacter,
    Backreference,
    Character,
    Flags,
    Group,
    Node,
    Opaque,
    Regex,
    Repeat,
    Series,
    Set,
    holds,
    options,
    walk,
)

Span: TypeAlias = tuple[int, int]
# An offset, and the span of each group so far. That of group 0 records a `\K`.
_State: TypeAlias = tuple[int, tuple[Span | None, ...]]

_BUDGET = 8_000
_LONGEST_TEXT = 200
_MOST_ROUNDS = 30


class Unsure(Exception):
    """The real program might give another answer."""


@dataclass(frozen=True, slots=True)
class Match:
    text: str
    start: int
    end: int
    # Of group 1 onward. None where programs might divide the match between the groups differently.
    spans: tuple[Span | None, ...] | None

    def span(self, number: int = 0) -> Span | None:
        """None for a group that took no part. Raises `Unsure` if the groups are ambiguous."""
        if number == 0:
            return self.start, self.end
        if self.spans is None or number > len(self.spans):
            raise Unsure
        return self.spans[number - 1]

    def group(self, number: int = 0) -> str:
        return self.text[slice(*(self.span(number) or (0, 0)))]


def search(regex: Regex, text: str, start: int = 0, ignore_case: bool = False) -> Match | None:
    """The leftmost match from an offset: the longest one, or for Perl the first."""
    matcher = _Matcher(regex, text, ignore_case)
    for offset in range(start, len(text) + 1):
        if not (states := matcher.starting_at(offset)):
            continue
        end = states[0][0] if regex.perl else max(end for end, _ in states)
        (kept, *spans), *rivals = (groups for at, groups in states if at == end)
        # Greed settles the groups, unless there are alternatives or repeated groups to weigh.
        sure = regex.perl or not rivals or not any(map(_has_choices, matcher.nodes))
        return Match(text, kept[0] if kept else offset, end, tuple(spans) if sure else None)
    return None


def matches_whole(regex: Regex, text: str, ignore_case: bool = False) -> bool:
    return len(text) in ends(regex, text, 0, ignore_case)


def ends(regex: Regex, text: str, start: int = 0, ignore_case: bool = False) -> set[int]:
    """Where the matches that begin at an offset may end."""
    return {end for end, _ in _Matcher(regex, text, ignore_case).starting_at(start)}


def _has_choices(node: Node) -> bool:
    repeated_group = isinstance(node, Repeat) and isinstance(node.body, Group | Repeat)
    return repeated_group or isinstance(node, Alternation)


def _opens_by_looking_ahead(series: Series) -> bool:
    for node in walk(series):
        if isinstance(node, Group) and node.kind == "ahead":
            return True
        if isinstance(node, Character | Set | AnyCharacter):
            break
    return False


def _unique(states: Iterable[_State]) -> list[_State]:
    return list(dict.fromkeys(states))


class _Matcher:
    def __init__(self, regex: Regex, text: str, ignore_case: bool) -> None:
        self.regex, self.text, self.budget = regex, text, _BUDGET
        self.nodes = list(walk(regex.root))
        flags = [node for node in self.nodes if isinstance(node, Flags)]
        if (
            len(text) > _LONGEST_TEXT
            or not (text + regex.text).isascii()
            or any(isinstance(node, Opaque) for node in self.nodes)
            or any(node.start or ("\n" in text and node.letters != "i") for node in flags)
        ):
            raise Unsure
        self.ignore_case = ignore_case or any("i" in node.letters for node in flags)
        if self.meets_a_quirk():
            raise Unsure

    def meets_a_quirk(self) -> bool:
        """Whether GNU's matcher or PCRE2 is known to overlook matches of such a pattern."""
        if self.regex.perl:
            return any(map(_opens_by_looking_ahead, options(self.regex.root)))
        # Seen in grep 3.8.
        refers_back = any(isinstance(node, Backreference) for node in self.nodes)
        stray = any(isinstance(node, Character) and node.stray for node in self.nodes)
        return (refers_back and any(map(_has_choices, self.nodes))) or (stray and self.ignore_case)

    def starting_at(self, offset: int) -> list[_State]:
        return self.after(self.regex.root, (offset, (None,) * (self.regex.groups + 1)))

    def after(self, node: Node, state: _State) -> list[_State]:
        """Every state in which a node may leave the match, the preferred ones first."""
        self.budget -= 1
        if self.budget < 0:
            raise Unsure
        at, groups = state
        match node:
            case Character() | AnyCharacter() | Set():
                return [(at + 1, groups)] if self.accepts(node, at) else []
            case Series(items=items):
                states = [state]
                for item in items:
                    states = _unique(new for old in states for new in self.after(item, old))
                    if not states:
                        break
                return states
            case Alternation(options=choices):
                return _unique(new for choice in choices for new in self.after(choice, state))
            case Repeat():
                states = self.repeat(node, state)
                return states[:1] if node.manner == "possessive" else states
            case Group():
                return self.group(node, state)
            case Anchor(kind="keep"):
                return [(at, ((at, at), *groups[1:]))]
            case Anchor(kind=kind):
                return [state] if self.anchored(kind, at) else []
            case Backreference(number=number):
                span = groups[number]
                if span is None or span[0] == span[1] or self.ignore_case:
                    raise Unsure
                again = self.text[slice(*span)]
                return [(at + len(again), groups)] if self.text.startswith(again, at) else []
        return [state]

    def accepts(self, node: Character | AnyCharacter | Set, at: int) -> bool:
        if at >= len(self.text):
            return False
        found = self.text[at]
        if isinstance(node, Set):
            return holds(node, found, self.ignore_case)
        if isinstance(node, Character):
            wanted = node.character
            return found == wanted or (self.ignore_case and found.lower() == wanted.lower())
        return found != "\n" or not self.regex.perl

    def repeat(self, node: Repeat, state: _State) -> list[_State]:
        if not isinstance(node.body, Character | AnyCharacter | Set):
            return self.rounds(node, state, 0)
        at, groups = state
        count = 0
        while count != node.most and self.accepts(node.body, at + count):
            count += 1
        self.budget -= count
        states = [(at + taken, groups) for taken in range(node.least, count + 1)]
        return states if node.manner == "lazy" else states[::-1]

    def rounds(self, node: Repeat, state: _State, done: int) -> list[_State]:
        if done > _MOST_ROUNDS:
            raise Unsure
        further: list[_State] = []
        for new in self.after(node.body, state) if done != node.most else ():
            if new[0] > state[0] or done < node.least:
                further += self.rounds(node, new, done + 1)
            else:  # A round that matched nothing is the last.
                further.append(new)
        stop = [state] if done >= node.least else []
        return _unique(stop + further if node.manner == "lazy" else further + stop)

    def group(self, node: Group, state: _State) -> list[_State]:
        at, groups = state
        if node.kind in ("behind", "not_behind"):
            tried = (self.after(node.body, (start, groups)) for start in range(at + 1))
            states = [new for found in tried for new in found if new[0] == at]
            if any(map(_varies, options(node.body))):
                raise Unsure  # Most engines refuse to look behind by a varying length.
        else:
            states = self.after(node.body, state)
        match node.kind:
            case "capture":
                number = node.number
                return [
                    (end, (*old[:number], (at, end), *old[number + 1 :])) for end, old in states
                ]
            case "atomic":
                return states[:1]
            case "ahead" | "behind":
                return [(at, found) for _, found in states[:1]]
            case "not_ahead" | "not_behind":
                return [] if states else [state]
            case "except":
                taken = {end for end, _ in states}
                self.budget -= len(self.text) - at
                return [(end, groups) for end in range(at, len(self.text) + 1) if end not in taken]
        return states

    def anchored(self, kind: AnchorKind, at: int) -> bool:
        if kind in ("start", "text_start"):
            return at == 0
        if kind == "last_line_end" or (kind == "end" and self.regex.perl):
            return self.text[at:] in ("", "\n")
        if kind in ("end", "text_end"):
            return at == len(self.text)
        before = at > 0 and self.text[at - 1] in CLASSES["word"]
        after = at < len(self.text) and self.text[at] in CLASSES["word"]
        if kind == "no_boundary":
            if not before and not after:
                raise Unsure
            return before == after
        return before != after and kind in ("boundary", "word_start" if after else "word_end")


def _varies(series: Series) -> bool:
    return any(
        isinstance(node, Alternation) or (isinstance(node, Repeat) and node.least != node.most)
        for node in walk(series)
    )
