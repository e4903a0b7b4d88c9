"""A format in words."""

from collections.abc import Iterator
from functools import cache
from itertools import count
from pathlib import Path

import tomli

from bash2com.languages.formats import Item, Kind, parse
from bash2com.phrasing.context import Piece
from bash2com.phrasing.pieces import characters
from bash2com.semantics.values import Value
from bash2com.text.prose import Code
from bash2com.text.wording import Wording, marked_up

_DATE_FLAGS = {
    "": "", "-": ", unpadded", "_": ", padded with spaces", "0": ", padded with zeros",
    "^": ", in capitals",
}  # fmt: skip
_FRACTIONS = {"3": "the milliseconds", "6": "the microseconds", "9": "the nanoseconds"}
_NUMBER_FLAGS = {
    "+": ", always with a sign",
    " ": ", with a space in place of a plus sign",
    "'": ", with the locale's thousands separators",
    "#": ", in its alternative form",
}


def _table(name: str) -> dict[str, str]:
    return _tables()[name]


@cache
def _tables() -> dict[str, dict[str, str]]:
    return tomli.loads(Path(__file__).with_name("directives.toml").read_text("utf-8"))


def pieces(value: Value, kind: Kind) -> list[Piece]:
    """Its directives and escapes: plain text speaks for itself. Empty if one cannot be read."""
    items = parse(value.program, kind) or []
    # An expansion may hold directives, which would take arguments of their own.
    numbers = None if any(item.kind == "hole" for item in items) else count(1)
    found = []
    for item in items:
        if item.kind in ("text", "hole"):
            continue
        meaning = _escape(item) if item.kind == "escape" else _directive(item, kind, numbers)
        if meaning is None:
            return []
        at = value.slice(item.start, item.end)
        inner = []
        if kind == "printf" and item.argument:
            inner = pieces(at.slice(at.text.index("(") + 1, len(at.text) - 2), "date")
        found.append(Piece(at, meaning, inner))
    return found


def _escape(item: Item) -> Wording:
    return "a percent sign" if item.text == "%" else characters.literal(item.text)


def _directive(item: Item, kind: Kind, numbers: Iterator[int] | None) -> Wording | None:
    if kind == "printf":
        return _printf(item, numbers)
    if kind == "git":
        return _git(item)
    if kind == "date":
        return _date(item)
    name = _find_time(item.text) if len(item.text) == 2 and kind == "find" else None
    name = name or _table(kind.removesuffix("-printf")).get(item.text)
    if name is None or item.precision is not None or item.flags.strip("-"):
        return name and (marked_up(name), ", laid out by ", Code(_layout(item)))
    return (marked_up(name), _width(item, item.width, zeros=False))


def _layout(item: Item) -> str:
    return item.flags + item.width + ("" if item.precision is None else f".{item.precision}")


def _printf(item: Item, numbers: Iterator[int] | None) -> Wording | None:
    how = _table("printf").get(item.text)
    if how is None or (item.text == "T") != (item.argument is not None):
        return None

    def argument() -> str:
        return f"argument {next(numbers)}" if numbers else "an argument"

    width = f"as many as {argument()} says" if item.width == "*" else item.width
    precision = item.precision
    if precision is not None:
        precision = (
            f"as many as {argument()} says" if precision == "*" else str(int(precision or 0))
        )
    numeric = item.text not in "sbqcT"
    words = f"{argument()} {how}"
    if precision == "0" and item.text in "sb":
        words = f"{words.removesuffix(how)}used up, with none of it printed"
    elif precision is not None and item.text != "c":
        lead, unit = (
            ("cut to", "character") if not numeric
            else ("with", "decimal place") if item.text in "fFeE"
            else ("with at most", "significant digit") if item.text in "gG"
            else ("with at least", "digit")
        )  # fmt: skip
        words += f", {lead} {_amount(precision, unit)}"
    if numeric:
        words += "".join(_NUMBER_FLAGS.get(flag, "") for flag in dict.fromkeys(item.flags))
    zeros = numeric and "0" in item.flags and (precision is None or item.text in "fFeEgG")
    return words + _width(item, width, zeros)


def _amount(number: str, unit: str) -> str:
    if not number.isdigit():
        return number.replace("many", f"many {unit}s")
    return f"{number} {unit}{'' if number == '1' else 's'}"


def _width(item: Item, width: str, zeros: bool) -> str:
    if not width:
        return ""
    how = (
        "left-aligned in"
        if "-" in item.flags
        else "zero-padded to"
        if zeros
        else "right-aligned in"
    )
    return f", {how} {_amount(width, 'column')}"


def _date(item: Item) -> Wording | None:
    name = _table("date").get(item.text)
    if name and item.text == "N" and item.width and not item.flags:
        return _FRACTIONS.get(
            item.width, f"the second's fraction, to {_amount(item.width, 'digit')}"
        )
    if name and item.flags in ("-", "_", "0"):
        name = name.removesuffix(", padded with a space")
    width = f", at least {item.width} wide" if item.width and item.flags != "-" else ""
    return name and name + _DATE_FLAGS[item.flags] + width


def _find_time(name: str) -> str | None:
    time = _table("find-times")[name[0]]
    if name[1] in "@+":
        return f"{time}, " + ("in seconds since 1970" if name[1] == "@" else "as date+time")
    part = _table("date").get(name[1])
    return part and f"{time}: {part}"


def _git(item: Item) -> Wording | None:
    name, argument = item.text, item.argument
    if item.flags:
        return None
    if name == "C" and argument:
        plain = {
            "reset": _table("git")["Creset"],
            "auto": "colour what follows as git usually does",
        }
        return plain.get(argument) or ("switch to the colour ", Code(argument))
    if name in ("<", ">") and argument and (width := argument.split(",")[0]).isdigit():
        cut = ", cutting it if longer" if argument.endswith("trunc") else ""
        return f"{'left' if name == '<' else 'right'}-align the next field in {width} columns{cut}"
    if len(name) == 3 and name[0] == "x":
        return characters.literal(chr(int(name[1:], 16)))
    if len(name) == 2 and name[0] in "ac" and name[1] in _table("git-people"):
        who = "author" if name[0] == "a" else "committer"
        return marked_up(f"the {who}'s {_table('git-people')[name[1]]}")
    return _table("git").get(name)
