"""Puts values into words: counts, sizes, signals, modes. None stands for "cannot be read"."""

import re
from collections.abc import Callable, Sequence
from typing import TypeAlias

from bash2com.phrasing import modes
from bash2com.semantics.values import Value, enumerated, joined
from bash2com.text.wording import Wording, listed

Filter: TypeAlias = Callable[[Sequence[Value], str], Wording | None]

_TIME_UNITS = {"s": "second", "m": "minute", "h": "hour", "d": "day", "w": "week"}
# Only these numbers are the same on every system.
_SIGNAL_NUMBERS = {
    "1": "HUP", "2": "INT", "3": "QUIT", "6": "ABRT", "9": "KILL", "13": "PIPE", "14": "ALRM",
    "15": "TERM",
}  # fmt: skip
_SIGNAL_NAMES = {
    *_SIGNAL_NUMBERS.values(), "BUS", "CHLD", "CONT", "FPE", "ILL", "IO", "PWR", "SEGV", "STOP",
    "SYS", "TRAP", "TSTP", "TTIN", "TTOU", "URG", "USR1", "USR2", "WINCH", "XCPU", "XFSZ",
}  # fmt: skip
_CHARACTERS = {
    ",": "a comma", ":": "a colon", ";": "a semicolon", " ": "a space", "\t": "a tab",
    "\\t": "a tab", "\n": "a newline", "\\n": "a newline", "\\0": "a NUL", "\0": "a NUL",
}  # fmt: skip


def plural(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + ("es" if re.search("(s|x|ch|sh)$", noun) else "s")


def count(value: Value, noun: str) -> Wording | None:
    if value.text == "1":
        return f"1 {noun}"
    number = value.quote if re.fullmatch(r"\d*\.\d+", value.text) else value.number
    return None if number is None else (number, f" {plural(noun)}")


def duration(value: Value, _: str = "") -> Wording | None:
    found = re.fullmatch(r"([\d.]+|\$\{\w+\})([smhdw]|min|hours?|days?|weeks?)", value.text)
    if found:
        return count(value.group(found, 1), _TIME_UNITS[found[2][0]])
    return count(value, "second")


def size(value: Value, _: str = "") -> Wording | None:
    found = re.fullmatch(r"(\d+|\$\{\w+\})([kKmMgGT])(B|iB)?", value.text)
    if not found:
        return count(value, "byte")
    unit = found[2].upper() + ("B" if found[3] == "B" else "iB")
    number = value.group(found, 1).number
    return None if number is None else (number, f" {unit}")


def signal(value: Value, _: str = "") -> Wording | None:
    name = _SIGNAL_NUMBERS.get(value.text, value.text.upper().removeprefix("SIG"))
    if name in _SIGNAL_NAMES:
        return f"SIG{name}"
    return None if value.number is None or value.text == "0" else ("signal ", value.number)


def character(value: Value, _: str = "") -> Wording:
    return _CHARACTERS.get(value.text) or value.quote


def separators(text: str) -> Wording:
    """The characters of `IFS`, each of which counts alone."""
    each = (character(Value.of(one, 0, 0)) for one in dict.fromkeys(text[:12]))
    return listed(each, "or") if text else "nothing"


def separator(value: Value) -> Wording:
    return separators(value.text) if value.literal and value.text[1:] else character(value)


def ranges(value: Value, noun: str) -> Wording | None:
    if value.number is not None:
        return (f"{noun} ", value.number)
    spans: list[Wording] = []
    items = list(re.finditer("[^,]+", value.text))
    if re.fullmatch(r"[\d,-]{1,200}", value.text):
        # Whatever the order of the list, they come out in that of the line, and once.
        unique = {item[0]: item for item in reversed(items)}.values()
        items = sorted(unique, key=lambda item: int(item[0].partition("-")[0] or 0))
    for item in items:
        span = value.group(item, 0)
        found = re.fullmatch(r"([^-]*)-([^-]*)", span.text)
        if not found:
            ends, rest = [span.number], ""
        elif not found[2]:
            ends, rest = [span.group(found, 1).number], " onward"
        else:
            first = span.group(found, 1).number if found[1] else "1"
            ends, rest = [first, " to ", span.group(found, 2).number], ""
        if None in ends:
            return None
        spans.append((*(end for end in ends if end is not None), rest))
    return (f"{plural(noun)} ", listed(spans)) if spans else None


def noun(values: Sequence[Value], name: str) -> Wording:
    if len(values) == 1 and values[0].prose is not None:
        return f"those {plural(name)}" if values[0].splat else f"each such {name}"
    first = values[0]
    a_list = re.fullmatch(r"\$\{?\w*(?:[^su]s|list)\}?|\$\(.*\)|[^'\"]*\*.*", first.written, re.I)
    several = len(values) > 1 or first.splat or a_list
    return (f"{plural(name) if several else name} ", enumerated(values))


def _each(word: Callable[[Value, str], Wording | None]) -> Filter:
    def apply(values: Sequence[Value], argument: str) -> Wording | None:
        worded = [word(value, argument) for value in values]
        return None if None in worded else listed(w for w in worded if w is not None)

    return apply


# By the name that a template gives after a colon. `count`, `noun` and `ranges` also take a noun, as
# in `{-n:count line}`.
FILTERS: dict[str, Filter] = {
    "": lambda values, _: enumerated(values),
    "or": lambda values, _: enumerated(values, "or"),
    "joined": lambda values, _: joined(
        values, as_written=len(values) > 1 and any(" " in value.text for value in values)
    ),
    "noun": noun,
    "count": _each(count),
    "number": _each(lambda value, _: value.number),
    "duration": _each(duration),
    "size": _each(size),
    "signal": _each(signal),
    "character": _each(character),
    "ranges": _each(ranges),
    "mode": _each(lambda value, _: modes.mode(value)),
    "chmod": _each(lambda value, _: modes.change(value)),
}
