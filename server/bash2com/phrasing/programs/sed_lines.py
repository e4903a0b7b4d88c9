"""The lines that the addresses of a sed command select."""

from typing import NamedTuple

from bash2com.languages.patterns import Repeat
from bash2com.languages.sed_tree import Address, Command, Pattern
from bash2com.phrasing.clause import say
from bash2com.phrasing.filters import count
from bash2com.phrasing.programs.sed_shapes import anchored, blanks, literal_text
from bash2com.phrasing.programs.sed_source import Source, spelled
from bash2com.text.wording import Wording


class Lines(NamedTuple):
    """ "lines 2 to 5", and "each of lines 2 to 5"."""

    all: Wording
    each: Wording


EVERY_LINE = Lines("every line", "each line")
_VERBS = {
    (False, False): ("contain", "contains"),
    (True, False): ("start with", "starts with"),
    (False, True): ("end with", "ends with"),
}


def _blank_kind(source: Source, pattern: Pattern) -> str | None:
    match anchored(source, pattern):
        case (True, (), True):
            return "empty"
        case (True, (Repeat(body=body, least=0, most=None),), True):
            return "blank" if blanks(body) in ("whitespace", "spaces and tabs") else None
    return None


def that_match(source: Source, pattern: Pattern, negated: bool = False) -> Lines:
    """What follows "the lines", and what follows "each line"."""
    verbs = ("match", "matches")
    what = source.regex_value(pattern).quote if pattern.program.text else "the last regex used"
    shape, parsed = anchored(source, pattern), source.regex(pattern)
    text = literal_text(shape.items, parsed) if shape and parsed and shape.items else None
    simpler = text and text.isprintable() and text != pattern.program.text
    if shape and text and simpler and (shape.starts, shape.ends) in _VERBS:
        verbs, what = _VERBS[shape.starts, shape.ends], spelled(text)
    note = " (in any case)" * pattern.ignores_case
    if source.never_matches(pattern):
        note += " (which never happens, as a line is read without its newline)"
    plural, singular = verbs
    many, one = (f"do not {plural}", f"does not {plural}") if negated else (plural, singular)
    return Lines((f" that {many} ", what, note), (f" that {one} ", what, note))


def place(source: Source, address: Address, noun: str = "one") -> Wording:
    """One end of a range, or a single line."""
    if address.pattern:
        kind = _blank_kind(source, address.pattern)
        article = "an" if kind == "empty" else "a"
        return f"{article} {kind} line" if kind else (noun, that_match(source, address.pattern)[1])
    if address.kind == "last":
        return "the last line"
    number = source.number(address.numbers[0])
    if address.kind == "following":
        return (count(source.of(address.numbers[0]), "line") or (number, " lines"), " further on")
    if address.kind == "multiple":
        return ("the next line whose number is a multiple of ", number)
    if address.kind == "step":
        return _stepped(source, address).all
    return "the first line" if address.number == 1 else ("line ", number)


def _stepped(source: Source, address: Address) -> Lines:
    first, step = address.numbers
    if step.text == "2" and first.text in ("0", "1", "2"):
        kind = "odd" if first.text == "1" else "even"
        return Lines(f"the {kind}-numbered lines", f"each {kind}-numbered line")
    start = source.number(step if first.text == "0" else first)
    chosen = say("one line in every {0} from line {1} on", source.number(step), start)
    return Lines(*[("line ", start) if step.text == "0" else chosen] * 2)


def first_line(source: Source, address: Address, negated: bool = False) -> Wording:
    """The line at which an address first holds."""
    if address.pattern is None:
        return place(source, address)
    kind = _blank_kind(source, address.pattern)
    if kind:
        return f"the first {'non-' * negated}{kind} line"
    return ("the first line", that_match(source, address.pattern, negated).each)


def selected(source: Source, command: Command) -> Lines:
    negated = command.negated
    if not command.addresses:
        return Lines("no line", "no line") if negated else EVERY_LINE
    first, *rest = command.addresses
    if first.pattern and not rest:
        if kind := _blank_kind(source, first.pattern):
            kind = "non-" * negated + kind
            return Lines(f"the {kind} lines", f"each {kind} line")
        plural, singular = that_match(source, first.pattern, negated)
        return Lines(("the lines", plural), ("each line", singular))
    lines = _range(source, first, rest[0]) if rest else None
    if lines is None and first.kind == "step":
        lines = _stepped(source, first)
    lines = lines or Lines(place(source, first), place(source, first))
    return Lines(("all but ", lines.all), ("every line but ", lines.all)) if negated else lines


def _range(source: Source, first: Address, last: Address) -> Lines | None:
    """None if it ends on the line where it starts."""
    chosen: Wording
    if first.kind == last.kind == "line" and first.number and last.number is not None:
        if last.number <= first.number:
            return None
        chosen = say("lines {0} to {1}", *(source.number(a.numbers[0]) for a in (first, last)))
    elif first.kind == "last":
        return None
    elif first.kind == "line" and first.number == 0:
        chosen = ("the lines up to and including ", first_line(source, last))
    else:
        chosen = say("the lines from {0} to {1}", place(source, first), place(source, last))
    return Lines(chosen, ("each of ", chosen))
