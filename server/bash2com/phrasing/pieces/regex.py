"""A regex in words."""

from collections.abc import Container

from bash2com.languages.patterns import Anchor, Class, Repeat, Series, Set
from bash2com.languages.regex import Dialect, parse
from bash2com.phrasing.context import Piece
from bash2com.phrasing.pieces.patterns import Describer, is_any_text, steps
from bash2com.semantics.values import Value
from bash2com.text.wording import Wording


def pieces(value: Value, dialect: Dialect, quoted: Container[int] = ()) -> list[Piece]:
    """Empty if it cannot be read."""
    regex = parse(value.program, dialect, quoted)
    return Describer(regex).pieces(value) if regex else []


def described(value: Value, dialect: Dialect) -> Wording | None:
    """What it matches in any text, as a noun phrase: "one or more digits", "leading spaces"."""
    regex = parse(value.program, dialect)
    if regex is None:
        return None
    describer = Describer(regex)
    if not isinstance(regex.root, Series):
        return describer.phrase(regex.root)
    found = steps(regex.root.items)
    starts = bool(found) and isinstance(found[0], Anchor) and found[0].kind == "start"
    ends = bool(found) and isinstance(found[-1], Anchor) and found[-1].kind == "end"
    inner = found[starts : len(found) - ends]
    if not inner:
        return "an empty text" if starts and ends else describer.series(found) if found else None
    if len(inner) == 1 and is_any_text(inner[0]):
        return "everything" if isinstance(inner[0], Repeat) and inner[0].manner != "lazy" else None
    if starts != ends and len(inner) == 1 and isinstance(run := inner[0], Repeat):
        noun = describer.noun(run.body)
        if noun and run.least <= 1 and run.most is None and run.manner == "greedy":
            blank = isinstance(run.body, Set) and run.body.members == (Class("space"),)
            blank = blank and isinstance(run.body, Set) and not (run.body.negated or run.body.holes)
            return ("leading " if starts else "trailing ", "whitespace" if blank else noun.many)
    words = describer.series(inner)
    if words is None or not (starts or ends):
        return words
    if starts and ends:
        return ("a text that is just ", words)
    return (words, "," if len(inner) > 1 else "", " at the start" if starts else " at the end")
