"""What formats print for fixed sample values, in the C locale. Each may raise `Unsure`."""

import re
from collections.abc import Mapping, Sequence
from itertools import cycle

from bash2com.languages.formats import Item, Kind
from bash2com.languages.matching import Unsure

# Thursday, 27 March 2025, 14:05:09.123456789 UTC. No two of its fields can be mistaken.
INSTANT = "1743084309.123456789"
_SECONDS, _NANOSECONDS = INSTANT.split(".")
# Each number, with its usual width and padding.
_DATE_NUMBERS = {
    "C": (20, 2, "0"), "d": (27, 2, "0"), "e": (27, 2, " "), "g": (25, 2, "0"), "G": (2025, 4, "0"),
    "H": (14, 2, "0"), "I": (2, 2, "0"), "j": (86, 3, "0"), "k": (14, 2, " "), "l": (2, 2, " "),
    "m": (3, 2, "0"), "M": (5, 2, "0"), "q": (1, 1, "0"), "S": (9, 2, "0"), "u": (4, 1, "0"),
    "U": (12, 2, "0"), "V": (13, 2, "0"), "w": (4, 1, "0"), "W": (12, 2, "0"), "y": (25, 2, "0"),
    "Y": (2025, 4, "0"),
}  # fmt: skip
_DATE_TEXTS = {
    "a": "Thu", "A": "Thursday", "b": "Mar", "h": "Mar", "B": "March", "D": "03/27/25",
    "F": "2025-03-27", "n": "\n", "t": "\t", "N": _NANOSECONDS, "p": "PM", "P": "pm",
    "r": "02:05:09 PM", "R": "14:05", "s": _SECONDS, "T": "14:05:09", "z": "+0000", ":z": "+00:00",
    "::z": "+00:00:00", "Z": "UTC",
}  # fmt: skip
_LONG_TIME = f"2025-03-27 14:05:09.{_NANOSECONDS} +0000"
# A file `docs/notes.txt` that root owns, and a commit, both of that instant.
_FIELDS: dict[str, Mapping[str, str]] = {
    "stat": {
        "s": "1234", "U": "root", "G": "root", "u": "0", "g": "0",
        "a": "644", "A": "-rw-r--r--", "F": "regular file", "h": "1", "n": "docs/notes.txt",
        "x": _LONG_TIME, "y": _LONG_TIME, "X": _SECONDS, "Y": _SECONDS,
    },
    "find": {
        "s": "1234", "u": "root", "g": "root", "U": "0", "G": "0", "m": "644", "M": "-rw-r--r--",
        "n": "1", "p": "./docs/notes.txt", "P": "docs/notes.txt", "f": "notes.txt", "h": "./docs",
        "d": "2", "y": "f", "T@": f"{INSTANT}0", "TY": "2025", "Tm": "03", "Td": "27", "TH": "14",
        "TM": "05", "T+": f"2025-03-27+14:05:09.{_NANOSECONDS}0",
    },
    "git": {
        "H": "e0c95177f487576c6b0e372092ac068acec195aa", "h": "e0c9517",
        "s": "Fix a typo", "f": "Fix-a-typo", "n": "\n",
        **{
            who + name: text
            for who in "ac"
            for name, text in {
                "n": "Ann Lee", "N": "Ann Lee", "e": "ann@example.com", "E": "ann@example.com",
                "t": _SECONDS, "s": "2025-03-27", "i": "2025-03-27 14:05:09 +0000",
                "D": "Thu, 27 Mar 2025 14:05:09 +0000",
            }.items()
        },
    },
}  # fmt: skip
_WIDEST = 60


def printed(items: Sequence[Item], kind: Kind) -> str:
    """For printf, the arguments are those that `arguments` gives."""
    values = iter(arguments(items) if kind == "printf" else ())
    text = ""
    for item in items:
        if item.kind == "hole" or (item.kind == "escape" and not item.text.isascii()):
            raise Unsure
        if item.kind != "directive":
            text += item.text
        elif item.width == "*" or int(item.width or 0) > _WIDEST:
            raise Unsure
        elif kind == "printf":
            text += _printf(item, next(values))
        else:
            text += _date(item) if kind == "date" else _field(item, kind)
    return text


def arguments(items: Sequence[Item]) -> list[str]:
    words = cycle(("foo", "bar", "baz"))
    return [
        "3.14159" if name in "fFeEgG" else "42" if name in "diuoxX" else next(words)
        for name in (item.text for item in items if item.kind == "directive")
    ]


def _printf(item: Item, value: str) -> str:
    name, flags, precision = item.text, item.flags, item.precision
    if name not in "sbcdiuoxXfFeEgG" or precision == "*" or int(precision or 0) > 10:
        raise Unsure
    # Python's `%` is C's, but for these.
    allowed = "-" if name in "sbc" else "-0" if name in "uoxX" else "-0+ "
    if flags.strip(allowed) or (precision is not None and "0" in flags and name in "diuoxX"):
        raise Unsure
    directive = f"%{flags}{item.width}{'' if precision is None else '.' + precision}"
    if name in "sbc":
        if name == "c" and precision is not None:
            raise Unsure
        return f"{directive}s" % (value[0] if name == "c" else value)
    return (directive + name) % (float(value) if name in "fFeEgG" else int(value))


def _date(item: Item) -> str:
    name, flag = item.text, item.flags
    if name in _DATE_NUMBERS and not item.width:
        number, width, padding = _DATE_NUMBERS[name]
        return str(number).rjust(width * (flag != "-"), {"_": " ", "0": "0"}.get(flag, padding))
    if name == "N" and not flag and re.fullmatch("[1-9]", item.width):
        return _NANOSECONDS[: int(item.width)]
    if name not in _DATE_TEXTS or item.width or (flag and (flag != "^" or name not in "aAbB")):
        raise Unsure
    return _DATE_TEXTS[name].upper() if flag else _DATE_TEXTS[name]


def _field(item: Item, kind: Kind) -> str:
    if kind == "git" and re.fullmatch("x[0-7].", item.text) and not item.flags:
        return chr(int(item.text[1:], 16))
    text = _FIELDS[kind.removesuffix("-printf")].get(item.text)
    if text is None or item.precision is not None or item.flags.strip("-" * (kind != "git")):
        raise Unsure
    return (text.ljust if item.flags else text.rjust)(int(item.width or 0))
