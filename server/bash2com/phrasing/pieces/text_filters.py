"""The pieces of `tr` sets and `cut` lists, and a before and after for those two and grep."""

import string
from collections.abc import Iterator, Sequence
from itertools import groupby

from bash2com.languages import selections, translation
from bash2com.languages.matching import Unsure, search
from bash2com.languages.patterns import Class, Range, Regex
from bash2com.languages.samples import near_miss, sample
from bash2com.phrasing.context import Piece
from bash2com.phrasing.explanation import Example
from bash2com.phrasing.pieces import characters
from bash2com.semantics.arguments import Call
from bash2com.semantics.values import Value

_MOST_FIELDS = 10
_TEXTS = ("Hello, World 42", "Hello,  World  42")


def set_pieces(value: Value) -> list[Piece]:
    """None for a set that only lists its characters."""
    items = translation.parse(value.program) or []
    if all(item.end - item.start == 1 for item in items):
        return []
    found = []
    for plain, group in groupby(items, lambda item: item.end - item.start == 1):
        run = list(group)
        for some in [run] if plain else [[item] for item in run]:
            at = value.slice(some[0].start, some[-1].end)
            noun = characters.members([item.member for item in some], "and")
            note = " (brackets are ordinary characters here)" if at.text in ("[", "]") else ""
            found.append(Piece(at, (noun.many, note)))
    return found


def list_pieces(value: Value, units: str) -> list[Piece]:
    stretches = selections.parse(value.program) or []
    found = []
    for start, end, first, last in stretches if not value.text.isdigit() else ():
        one = f"{units.removesuffix('s')} {first}"
        several = f"{units} {first} to {last}" if last else f"{one} and all after it"
        found.append(Piece(value.slice(start, end), one if first == last else several))
    return found


def _has_only(call: Call, *spellings: str) -> bool:
    known = set(map(call.entry.option, spellings))
    return all(given.option in known for given in call.given)


def tr_example(call: Call) -> Example | None:
    sets = [translation.parse(value.program) or [] for value in call.operands]
    if not sets or not _has_only(call, "-d", "-s", "-c"):
        return None
    delete, squeeze, complement = map(call.has, ("-d", "-s", "-c"))
    members = [item.member for item in sets[0]]
    singles = [m.low for m in members if isinstance(m, Range) and m.low == m.high][:3]
    run = 2 if squeeze else 1
    joined = "foo" + "".join(
        c * run + w for c, w in zip(singles, ("bar", "baz", "qux"), strict=False)
    )
    broad = any(isinstance(m, Class) or m.low != m.high for m in members)
    natural = _TEXTS[squeeze]
    for text in (natural, joined) if broad else (joined, natural):
        printed = translation.translated(f"{text}\n", sets, delete, squeeze, complement)
        if printed != f"{text}\n" and (text + printed).isascii():
            return Example(text, printed.removesuffix("\n"))
    return None


def cut_example(call: Call, value: Value) -> Example | None:
    stretches = selections.parse(value.program)
    lists = [given for spelling in ("-f", "-c", "-b") for given in call.occurrences(spelling)]
    known = ("-f", "-d", "-s", "--output-delimiter") if call.has("-f") else ("-c", "-b")
    if not stretches or len(lists) != 1 or not _has_only(call, "--complement", *known):
        return None
    size = max(3, *((stretch.last or stretch.first + 1) + 1 for stretch in stretches))
    if size > (_MOST_FIELDS if call.has("-f") else len(string.ascii_lowercase)):
        return None
    items = string.ascii_lowercase[:size]
    kept = selections.selected(items, stretches, call.has("--complement"))
    if not call.has("-f"):
        return Example(items, "".join(kept))
    old = _literal(call.values("-d"), "\t")
    new = _literal(call.values("--output-delimiter"), old)
    if len(old) != 1 or not new or old in f"{items}\n" or not old.isascii():
        return None
    return Example(old.join(items), new.join(kept))


def _literal(values: Sequence[Value], default: str) -> str:
    if len(values) > 1 or not all(value.literal for value in values):
        raise Unsure
    return values[0].text if values else default


def grep_example(call: Call, regex: Regex) -> Example | None:
    ignore_case, only = call.has("-i"), call.has("-o")
    line = sample(regex, ignore_case)
    if not line or not _has_only(call, "-E", "-G", "-P", "-e", "-i", "-x", "-v", "-o", "-c"):
        return None
    if only and call.has("-v", "-c", "-x"):
        return None
    lines = [line] if only else [line, near_miss(regex, ignore_case) or ""]
    if not all(text.isprintable() and text for text in lines):
        return None
    if not only:
        return Example("\n".join(lines), "1" if call.has("-c") else lines[call.has("-v")])
    for text in (f"one {line} two", f"{line} two", f"one {line}", line):
        found = list(_matches(regex, text, ignore_case))
        if found and found != [text]:
            return Example(text, "\n".join(found))
    return None


def _matches(regex: Regex, text: str, ignore_case: bool) -> Iterator[str]:
    position = 0
    while match := search(regex, text, position, ignore_case):
        if match.end == match.start:
            raise Unsure
        yield match.group()
        position = match.end
