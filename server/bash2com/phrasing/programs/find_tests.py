"""The tests of find, as what follows "the files": "named `x`", "larger than 5 MiB"."""

import re
from collections.abc import Sequence

from bash2com.phrasing.clause import say
from bash2com.phrasing.filling import Unfit
from bash2com.phrasing.filters import count
from bash2com.semantics.values import Value, enumerated
from bash2com.text.wording import Wording, listed

_KINDS = {
    "f": "files",
    "d": "directories",
    "l": "symbolic links",
    "p": "named pipes",
    "s": "sockets",
    "b": "block devices",
    "c": "character devices",
}
_TESTS = {
    "-name": "named {0}",
    "-iname": "named {0} in any case",
    "-path": "matching the path {0}",
    "-wholename": "matching the path {0}",
    "-ipath": "matching the path {0} in any case",
    "-iwholename": "matching the path {0} in any case",
    "-regex": "matching the regular expression {0} with their whole path",
    "-iregex": "matching the regular expression {0} with their whole path in any case",
    "-lname": "linking to {0}",
    "-ilname": "linking to {0} in any case",
    "-user": "owned by {0}",
    "-uid": "owned by user ID {0}",
    "-group": "in the group {0}",
    "-gid": "in the group with ID {0}",
    "-nouser": "owned by an unknown user",
    "-nogroup": "in an unknown group",
    "-samefile": "sharing an inode with {0}",
    "-inum": "having inode {0}",
    "-fstype": "on a file system of type {0}",
    "-context": "with an SELinux context matching {0}",
}
_QUALITIES = {
    "-empty": "empty",
    "-executable": "executable",
    "-readable": "readable",
    "-writable": "writable",
}
_TIMES = {"m": "modified", "a": "last accessed", "c": "changed in status", "B": "created"}
_NEWER = {"-newer": "mm", "-anewer": "am", "-cnewer": "cm"} | {
    f"-newer{own}{other}": own + other for own in _TIMES for other in (*_TIMES, "t")
}
_SIZE_UNITS = {"k": "KiB", "M": "MiB", "G": "GiB"}
_AMOUNT = re.compile(r"([-+]?)([0-9]{1,18}|\$\w+|\$\{[^{}]+\})([a-zA-Z]?)")


def kind(letters: Value, conjunction: str = "and") -> Wording:
    if not all(letter in _KINDS for letter in letters.text.split(",")):
        raise Unfit
    return listed((_KINDS[letter] for letter in letters.text.split(",")), conjunction)


def qualifier(
    name: str, values: Sequence[Value], negated: bool = False, by_calendar: bool = False
) -> Wording:
    """Several values are alternatives. `by_calendar` is for a test that follows `-daystart`."""
    that_are = "that are not " if negated else "that are "
    if name in _QUALITIES:
        return that_are + _QUALITIES[name]
    if name == "-type":
        return (that_are, kind(values[0], "or"))
    if name == "-xtype" and values[0].text == "l":
        return that_are + "broken links"
    if name == "-xtype":
        return (that_are, kind(values[0], "or"), " or links to such")
    if name in _TESTS:
        if name in ("-uid", "-gid", "-inum") and values[0].number is None:
            raise Unfit
        worded = say(_TESTS[name], enumerated(values, "or") if values else "")
    elif name in _NEWER:
        own, other = _NEWER[name][0], _NEWER[name][1]
        event = "" if other == "t" else " was" if own == other else f" was {_TIMES[other]}"
        worded = say(f"{_TIMES[own]} after {{0}}{event}", values[0])
    elif re.fullmatch("-[mac](time|min)", name):
        worded = (_TIMES[name[1]], " ", _age(values[0], name.endswith("time"), by_calendar))
    elif name == "-size":
        worded = _size(values[0])
    elif name == "-perm":
        worded = _permissions(values[0])
    elif name == "-links":
        sign, number, _ = _amount(values[0])
        bound = {"+": "more than ", "-": "fewer than ", "": "exactly "}[sign]
        worded = ("having ", bound, _counted(number, "hard link"))
    else:
        raise Unfit
    return ("not ", worded) if negated else worded


def _amount(value: Value, units: Sequence[str] = ()) -> tuple[str, Value, str]:
    found = _AMOUNT.fullmatch(value.text)
    if not found or found[3] not in ("", *units):
        raise Unfit
    sign, number = found[1], value.group(found, 2)
    # A variable may bring its own sign, and nothing is less than zero.
    if number.number is None or not (sign or number.literal) or (sign, number.text) == ("-", "0"):
        raise Unfit
    return sign, number, found[3]


def _counted(number: Value, noun: str, added: int = 0) -> Wording:
    if added and not number.literal:
        return say(f"{{0}} + {added} {noun}s", number)
    if added:
        total = int(number.text) + added
        return f"{total} {noun}{'' if total == 1 else 's'}"
    return count(number, noun) or ()


def _age(value: Value, in_days: bool, by_calendar: bool) -> Wording:
    """find drops the fraction from an age in days, so `+1` asks for two whole days."""
    sign, number, _ = _amount(value)
    written = sign + number.text
    if not in_days:
        if by_calendar or number.text == "0":
            raise Unfit
        text = {"+": "more than {0} ago", "-": "in the last {0}", "": "{1} to {0} ago"}
        before = str(int(number.text) - 1) if number.literal else ""
        return say(text[sign], _counted(number, "minute"), before)
    if by_calendar:
        named = {"0": "today", "-1": "today", "1": "yesterday", "+0": "before today"}
        bound = {"+": "more than ", "-": "fewer than ", "": ""}[sign]
        return named.get(written) or (bound, _counted(number, "calendar day"), " ago")
    if written in ("0", "-1", "+0"):
        return "at least 24 hours ago" if sign == "+" else "in the last 24 hours"
    if sign == "-":
        return say("in the last {0}", _counted(number, "day"))
    beyond = _counted(number, "day", added=1)
    if sign:
        return say("at least {0} ago", beyond)
    return (number.number or (), " to ", beyond, " ago")


def _size(value: Value) -> Wording:
    """Sizes are rounded up to whole units, so `-size -2M` stops at 1 MiB."""
    sign, number, unit = _amount(value, ("b", "c", *_SIZE_UNITS))
    if (sign, number.text) in (("", "0"), ("-", "1")):
        return "of size zero"
    if (sign, number.text) == ("+", "0"):
        return "of non-zero size"
    if unit in _SIZE_UNITS:
        amount: Wording = (number.number or (), " " + _SIZE_UNITS[unit])
    else:
        amount = _counted(number, "byte" if unit == "c" else "512-byte block")
    if sign == "+":
        return say("larger than {0}", amount)
    if unit == "c":
        return ("smaller than " if sign else "of exactly ", amount)
    if not sign:
        return ("of a size that rounds up to ", amount)
    if not number.literal:
        return ("smaller than ", amount, " even when rounded up to whole units")
    less = int(number.text) - 1
    limit = f"{less} {_SIZE_UNITS[unit]}" if unit in _SIZE_UNITS else f"{less * 512} bytes"
    return f"of at most {limit}"


def _permissions(value: Value) -> Wording:
    named = {
        "4000": "setuid",
        "u+s": "setuid",
        "u=s": "setuid",
        "2000": "setgid",
        "g+s": "setgid",
        "002": "world-writable",
        "0002": "world-writable",
        "o+w": "world-writable",
        "o=w": "world-writable",
    }
    sign = value.text[:1]
    if sign in ("-", "/") and not value.text[1:].strip("0"):
        raise Unfit  # With no bits to ask for, every file passes.
    if sign in ("-", "/") and value.text[1:] in named:
        return f"marked {named[value.text[1:]]}"
    if sign in ("-", "/"):
        return say(
            f"having {'all' if sign == '-' else 'any'} of the permission bits {{0}}", value.slice(1)
        )
    if sign in ("+", "$"):
        raise Unfit
    return say("having exactly the permissions {0}", value)
