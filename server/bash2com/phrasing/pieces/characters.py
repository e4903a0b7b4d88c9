"""Names for characters and for sets of them."""

from collections.abc import Sequence
from typing import NamedTuple

from bash2com.languages.patterns import CLASSES, Class, Range, Set
from bash2com.semantics.values import shortened
from bash2com.text.prose import Code
from bash2com.text.wording import Wording, listed


class Noun(NamedTuple):
    one: Wording
    many: Wording


def _noun(name: str, many: str = "") -> Noun:
    return Noun(f"{'an' if name[0] in 'aeiou' else 'a'} {name}", many or f"{name}s")


_CHARACTERS = {
    " ": _noun("space"), "\t": _noun("tab"), "\n": _noun("newline"), "\0": _noun("NUL"),
    "\r": _noun("carriage return"), "\x1b": _noun("escape character"), "\a": _noun("bell"),
    "\b": _noun("backspace"), "\f": _noun("form feed"), "\v": _noun("vertical tab"),
    ".": _noun("dot"), ",": _noun("comma"), ":": _noun("colon"), ";": _noun("semicolon"),
    "/": _noun("slash", "slashes"), "\\": _noun("backslash", "backslashes"), "-": _noun("hyphen"),
    "_": _noun("underscore"), '"': _noun("double quote"), "'": _noun("single quote"),
    "`": _noun("backtick"),
}  # fmt: skip
_CLASSES = {
    "alpha": _noun("letter"),
    "lower": _noun("lowercase letter"),
    "upper": _noun("uppercase letter"),
    "digit": _noun("digit"),
    "xdigit": _noun("hex digit"),
    "space": _noun("whitespace character"),
    "punct": _noun("punctuation mark"),
    "graph": _noun("visible character"),
    "print": _noun("printable character"),
    "cntrl": _noun("control character"),
}
_UNIONS: dict[str, list[Range | Class]] = {
    "alnum": [Class("alpha"), Class("digit")],
    "word": [Class("alpha"), Class("digit"), Range("_", "_")],
    "blank": [Range(" ", " "), Range("\t", "\t")],
}
_RANGES = {Range("a", "z"): "lower", Range("A", "Z"): "upper", Range("0", "9"): "digit"}
_DIGIT, _LOWER_HEX, _UPPER_HEX = Class("digit"), Range("a", "f"), Range("A", "F")
_MERGERS: list[tuple[set[Range | Class], Class]] = [
    ({Class("lower"), Class("upper")}, Class("alpha")),
    ({_DIGIT, _LOWER_HEX, _UPPER_HEX}, Class("xdigit")),
    ({_DIGIT, _LOWER_HEX}, Class("lowercase hex digit")),
    ({_DIGIT, _UPPER_HEX}, Class("uppercase hex digit")),
]
_OPPOSITES: dict[tuple[Range | Class, ...], str] = {
    (Class("space"),): "non-whitespace character",
    (Range("\0", "\x7f"),): "non-ASCII character",
}
_MOST_NAMED = 3


def character(text: str) -> Noun:
    if text in _CHARACTERS:
        return _CHARACTERS[text]
    if not text.isprintable():
        return Noun(f"the character with code {ord(text)}", f"characters with code {ord(text)}")
    return Noun(Code(text), (Code(text), " characters"))


def literal(text: str) -> Wording:
    if len(text) == 1:
        return character(text).one
    if not text.strip(" "):
        return f"{len(text)} spaces" if text else "nothing"
    return Code(shortened(f'"{text}"' if text != text.strip() else text))


def members(found: Sequence[Range | Class], conjunction: str = "or") -> Noun:
    return _listed(_nouns(found), conjunction)


def of_set(node: Set, text: str) -> Noun:
    """`text` is the whole pattern, in which the set's expansions stand."""
    nouns = _nouns(node.members)
    for hole in node.holes:
        source = Code(shortened(text[hole.start : hole.end]))
        nouns.append(Noun(("a character in ", source), ("characters in ", source)))
    if not node.negated:
        return _listed(nouns, "or")
    if node.members in _OPPOSITES and not node.holes:
        return _noun(_OPPOSITES[node.members])
    others = _listed(nouns, "or").one
    return Noun(("a character other than ", others), ("characters other than ", others))


def _listed(nouns: Sequence[Noun], conjunction: str) -> Noun:
    # `a`, `b` or `c` characters: the noun is said once.
    codes = [noun.one for noun in nouns if isinstance(noun.one, Code)]
    many = [noun.many for noun in nouns if not isinstance(noun.one, Code)]
    if codes:
        many += [*codes[:-1], (codes[-1], " characters")]
    return Noun(listed((noun.one for noun in nouns), conjunction), listed(many, conjunction))


def _nouns(found: Sequence[Range | Class]) -> list[Noun]:
    simple = _simplified(found)
    singles = [m.low for m in simple if isinstance(m, Range) and m.low == m.high]
    lumped = [c for c in singles if c in CLASSES["graph"]] if len(singles) > _MOST_NAMED else []
    lumped = lumped if len(lumped) > 1 else []
    nouns = [_member(m) for m in simple if not (m[0] == m[1] and m[0] in lumped)]
    if lumped:
        together = Code("".join(lumped))
        nouns.append(Noun(("one of the characters ", together), ("characters from ", together)))
    return nouns


def _simplified(found: Sequence[Range | Class]) -> list[Range | Class]:
    simple: list[Range | Class] = []
    for member in found:
        if isinstance(member, Range):
            simple.append(Class(_RANGES[member]) if member in _RANGES else member)
        else:
            simple += [member] if member.negated else _UNIONS.get(member.name, [member])
    for merged, whole in _MERGERS:
        if merged <= set(simple):
            simple = [whole if member in merged else member for member in simple]
    return list(dict.fromkeys(simple))


def _member(member: Range | Class) -> Noun:
    if isinstance(member, Class):
        if member.negated:
            return of_set(Set(0, 0, (Class(member.name),), negated=True), "")
        return _CLASSES.get(member.name) or _noun(member.name)
    low, high = member
    if low == high:
        return character(low)
    if (low + high).isascii() and (low + high).isdigit():
        return Noun(f"a digit from {low} to {high}", f"digits from {low} to {high}")
    span: Wording = (" from ", Code(low), " to ", Code(high))
    if not (low + high).isprintable() or low == " ":
        span = f" with a code from {ord(low)} to {ord(high)}"
    alike = any(low in CLASSES[name] and high in CLASSES[name] for name in ("lower", "upper"))
    kind = _noun("letter" if alike else "character")
    return Noun((kind.one, span), (kind.many, span))
