"""Texts that a pattern matches, and texts that it just misses. Each is checked by matching it."""

from collections.abc import Callable, Iterator
from itertools import cycle, islice
from typing import TypeAlias

from bash2com.languages.matching import Unsure, matches_whole, search
from bash2com.languages.patterns import (
    CLASSES,
    Alternation,
    AnyCharacter,
    Backreference,
    Character,
    Group,
    Node,
    Regex,
    Repeat,
    Series,
    Set,
    holds,
)

Accepts: TypeAlias = Callable[[str], bool]

_LONGEST = 60
_MOST_MISSES = 24
_FORBIDDEN = -1
_WORDS = ("foo", "bar", "baz", "qux")
_NUMBERS = ("12", "3", "45", "6")


def sample(regex: Regex, ignore_case: bool = False, whole: bool = False) -> str | None:
    """A text in which the pattern is found, or with `whole` one that it matches from end to end."""
    return next(samples(regex, ignore_case, whole), None)


def samples(regex: Regex, ignore_case: bool = False, whole: bool = False) -> Iterator[str]:
    """A few different such texts, the fullest first."""
    accepts = _acceptor(regex, ignore_case, whole)
    try:
        for text in dict.fromkeys(_drafts(regex)):
            if accepts(text):
                yield text
    except Unsure:
        return


def near_miss(regex: Regex, ignore_case: bool = False, whole: bool = False) -> str | None:
    """A text that is much like the sample, and does not match."""
    text = sample(regex, ignore_case, whole)
    if text is None:
        return None
    accepts = _acceptor(regex, ignore_case, whole)
    try:
        misses = (_Draft(_FORBIDDEN).text(regex.root), *_variations(text))
        return next((miss for miss in misses if miss and not accepts(miss)), None)
    except Unsure:
        return None


def _acceptor(regex: Regex, ignore_case: bool, whole: bool) -> Accepts:
    if whole:
        return lambda text: matches_whole(regex, text, ignore_case)
    return lambda text: search(regex, text, 0, ignore_case) is not None


def _drafts(regex: Regex) -> Iterator[str]:
    for variant in range(3):
        text = _Draft(variant).text(regex.root)
        if len(text) <= _LONGEST:
            yield text


def _variations(text: str) -> Iterator[str]:
    """Small slips: something extra at an end, a wrong separator, a missing or wrong character."""
    backwards = range(len(text) - 1, -1, -1)
    changed = [f"{text}x", f"x{text}"]
    changed += (f"{text[:i]}-{text[i + 1 :]}" for i in backwards if text[i] in ".:/=_,")
    changed += (f"{text[:i]}{text[i + 1 :]}" for i in (*backwards[:1], 0))
    changed += (f"{text[:i]}x{text[i + 1 :]}" for i in backwards)
    changed = changed[:_MOST_MISSES]
    changed += [text.strip(), "foo", "123", "-"]
    return iter(dict.fromkeys(changed))


class _Draft:
    """Variant 0 takes all that is optional, 1 takes none of it, and later ones other choices.

    The variant `_FORBIDDEN` takes what the pattern rules out.
    """

    def __init__(self, variant: int) -> None:
        self.variant = variant
        self.words, self.numbers = cycle(_WORDS), cycle(_NUMBERS)
        self.groups: dict[int, str] = {}
        self.budget = 2000

    def text(self, node: Node) -> str:
        self.budget -= 1
        if self.budget < 0:
            raise Unsure
        match node:
            case Character(character=character):
                return character
            case AnyCharacter():
                return "x"
            case Set():
                return self.run(node, 1, 1)
            case Series(items=items):
                return "".join(map(self.text, items))[: _LONGEST + 1]
            case Alternation(options=choices):
                return self.text(choices[max(self.variant, 0) % len(choices)])
            case Backreference(number=number):
                return self.groups.get(number, "")
            case Group(kind="except" | "not_ahead" | "not_behind") if self.variant == _FORBIDDEN:
                return self.text(node.body)
            case Group(kind="except"):
                return next(self.words)
            case Group(kind="not_ahead" | "not_behind"):
                return ""
            case Group(body=body, number=number):
                self.groups[number] = self.text(body)
                return self.groups[number]
            case Repeat(body=body, least=least, most=most):
                wordy = isinstance(body, AnyCharacter) or (isinstance(body, Set) and body.negated)
                if most == 0 or (least == 0 and self.variant == 1 and (most or not wordy)):
                    return ""
                if isinstance(body, Set | AnyCharacter):
                    return self.run(body, max(least, 1), most)
                count = 2 if isinstance(body, Character) and most is None else 1
                return "".join(self.text(body) for _ in range(max(least, count)))[: _LONGEST + 1]
        return ""

    def run(self, node: Set | AnyCharacter, least: int, most: int | None) -> str:
        def allowed(text: str) -> str:
            return "".join(c for c in text if not isinstance(node, Set) or holds(node, c))

        if most == 1 and isinstance(node, Set) and node.negated and allowed("-"):
            return "-"
        if allowed("fobarzqux") == "fobarzqux" and least <= 3:
            return next(self.words)[:most] if most != 1 else "a"
        if allowed("FOBARZQUX") == "FOBARZQUX" and least <= 3:
            return next(self.words)[:most].upper() if most != 1 else "A"
        if allowed("123456") == "123456" and not allowed("aA") and least == 1:
            return next(self.numbers)[:most]
        mixed = allowed("a1b2c3d4e5f6") if allowed("a") else allowed("A1B2C3D4E5F67890")
        pool = mixed or allowed(" ") or allowed(CLASSES["graph"])[:2] or allowed("\t\n\r")[:1]
        size = least if most is not None or pool == " " else max(least, 2)
        return "".join(islice(cycle(pool), min(size, _LONGEST + 1)))
