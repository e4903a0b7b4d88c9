"""What it says of a text that a pattern matches it, where that is simple: "starts with `#`"."""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal, NamedTuple, TypeAlias

from bash2com.languages.patterns import (
    Anchor,
    AnyCharacter,
    Character,
    Class,
    Group,
    Node,
    Opaque,
    Range,
    Regex,
    Repeat,
    Set,
    options,
    walk,
)
from bash2com.phrasing.pieces import characters
from bash2com.phrasing.pieces.patterns import Describer, Run, is_any_text, steps
from bash2com.text.wording import Wording, listed, separated

Form: TypeAlias = Literal["singular", "plural", "participle"]

# The singular, the plural and the participle.
_AFFIRMED = ("{}s {}", "{} {}", "{}ing {}")
_DENIED = ("does not {} {}", "do not {} {}", "not {}ing {}")
_VERBS = {
    "be": ("is", "are", "that is", "is not", "are not", "that is not"),
    **{
        verb: tuple(
            form.format(*verb.partition(" ")[::2]).strip() for form in (*_AFFIRMED, *_DENIED)
        )
        for verb in ("start with", "end with", "contain", "consist only of")
    },
}
_MOST_CLAIMS = 6
_BLANKS = {Class("space"), Class("blank"), Range(" ", " "), Range("\t", "\t")}


class Claim(NamedTuple):
    verb: str
    what: Wording
    open_ended: bool = False  # An "or" after it would seem to be part of it.


def claims(regex: Regex, whole: bool = False) -> list[Claim] | None:
    """A text matches exactly if one of these holds of it."""
    found: list[Claim] = []
    if any(map(_is_unusual, walk(regex.root))):
        return None
    for option in options(regex.root):
        more = _claims(Describer(regex), option.items, whole, whole)
        if more is None:
            return None
        found += more
    return found


def _is_unusual(node: Node) -> bool:
    stray = isinstance(node, Character) and node.stray
    return stray or (isinstance(node, Repeat) and node.manner == "possessive")


def worded(found: Sequence[Claim] | None, form: Form, negated: bool = False) -> Wording | None:
    if not found or len(found) > _MOST_CLAIMS or any(claim.open_ended for claim in found[:-1]):
        return None
    index = ("singular", "plural", "participle").index(form) + 3 * negated
    said = [
        (_VERBS[verb][index], " ", listed((claim.what for claim in group), "or"))
        for verb, group in groupby(found, lambda claim: claim.verb)
    ]
    return separated(said, " and " if negated else " or ") if len(said) <= 2 else None


def _claims(
    describer: Describer, items: Sequence[Node], starts: bool, ends: bool
) -> list[Claim] | None:
    items = list(items)
    if items and isinstance(items[0], Anchor) and items[0].kind == "start":
        starts, items = True, items[1:]
    if items and isinstance(items[-1], Anchor) and items[-1].kind == "end":
        ends, items = True, items[:-1]
    if items and is_any_text(items[0]):
        starts, items = False, items[1:]
    if items and is_any_text(items[-1]):
        ends, items = False, items[:-1]
    if len(items) == 1 and isinstance(items[0], Group) and items[0].kind in ("capture", "plain"):
        each = [_claims(describer, o.items, starts, ends) for o in options(items[0].body)]
        return None if None in each else [c for one in each for c in one or ()]
    if not items:
        return [Claim("be", "empty")] if starts and ends else None
    if starts and (indent := _indent(items[0])):
        if len(items) == 1:
            return [Claim("be", "blank")] if ends and indent == "whitespace" else None
        what = None if ends else _text(describer, items[1:])
        return [Claim("start with", (what, f" after any {indent}"), True)] if what else None
    verb = (
        "be" if starts and ends else "start with" if starts else "end with" if ends else "contain"
    )
    if what := _text(describer, items):
        return [Claim(verb, what)]
    return _counted(describer, items[0], verb) if len(items) == 1 else None


def _indent(node: Node) -> str | None:
    if not isinstance(node, Repeat) or (node.least, node.most) != (0, None):
        return None
    match node.body:
        case Character(character=" "):
            return "spaces"
        case Set(members=members, negated=False, holes=()) if _BLANKS.issuperset(members):
            if Class("space") in members:
                return "whitespace"
            both = Class("blank") in members or len(set(members)) == 2
            return "spaces or tabs" if both else None
    return None


def _text(describer: Describer, items: Sequence[Node]) -> Wording | None:
    """Literal text, in which quoted expansions may stand."""
    text = ""
    for step in steps(items):
        if isinstance(step, Opaque) and step.quoted:
            text += describer.regex.text[step.start : step.end]
        elif isinstance(step, Run) and not set("$`") & set(step.text[:-1]):
            text += step.text
        else:
            return None
    return characters.literal(text)


def _counted(describer: Describer, node: Node, verb: str) -> list[Claim] | None:
    body = node.body if isinstance(node, Repeat) else node
    noun = describer.noun(body)
    if noun is None or (isinstance(body, Set) and body.holes):
        return None
    least, most = (node.least, node.most) if isinstance(node, Repeat) else (1, 1)
    open_ended = isinstance(body, Set) and body.negated
    if verb == "be" and (least, most) != (1, 1):
        if least > 1 or most is not None:
            return [Claim(verb, describer.phrase(node) or (), True)] if least else None
        if isinstance(body, AnyCharacter):
            return None
        return [*[Claim("be", "empty")] * (not least), Claim("consist only of", noun.many, True)]
    # With an open end, whatever goes beyond the least is free anyway.
    if isinstance(body, AnyCharacter) and verb != "be" and least:
        amount = "one character" if least == 1 else f"{least} characters"
        return [Claim("contain", f"at least {amount}")]
    if least == 1:
        return [Claim(verb, noun.one, open_ended)]
    in_a_row = " in a row" if verb == "contain" else ""
    return [Claim(verb, (f"{least} ", noun.many, in_a_row), True)] if least else None
