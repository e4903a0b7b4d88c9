"""The tests of find, as what follows "the files": "named `x`", "larger than 5 MiB"."""

import re
from collections.abc import Sequence

from bash2com.phrasing.clause import say
from bash2com.phrasing.filling import Unfit
from bash2com.phrasing.filters import count
from bash2com.semantics.values import Value, enumerated
from bash2com.text.wording import Wording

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
    "-regex": "matching the regular expression {0}",
    "-iregex": "matching the regular expression {0} in any case",
    "-lname": "linking to {0}",
    "-user": "owned by {0}",
    "-uid": "owned by user ID {0}",
    "-group": "in the group {0}",
    "-gid": "in the group with ID {0}",
    "-nouser": "owned by an unknown user",
    "-nogroup": "in an unknown group",
    "-newer": "modified after {0} was",
    "-newermt": "modified after {0}",
    "-samefile": "sharing an inode with {0}",
    "-inum": "having inode {0}",
    "-fstype": "on a file system of type {0}",
}
_QUALITIES = {
    "-empty": "empty",
    "-executable": "executable",
    "-readable": "readable",
    "-writable": "writable",
}
_TIMES = {"m": "modified", "a": "last accessed", "c": "changed in status"}
_SIZE_UNITS = {"k": "KiB", "M": "MiB", "G": "GiB"}
_AMOUNT = re.compile(r"([-+]?)(\d+|\$\w+|\$\{[^{}]+\})([a-zA-Z]?)")


def kind(letters: Value) -> str:
    if not all(letter in _KINDS for letter in letters.text.split(",")):
        raise Unfit
    return " and ".join(_KINDS[letter] for letter in letters.text.split(","))


def qualifier(name: str, values: Sequence[Value], negated: bool = False) -> Wording:
    that_are = "that are not " if negated else "that are "
    if name in _QUALITIES:
        return that_are + _QUALITIES[name]
    if name == "-type":
        return that_are + kind(values[0])
    if name == "-xtype" and values[0].text == "l":
        return that_are + "broken links"
    if re.fullmatch("-[mac]time today", name):
        worded: Wording = f"{_TIMES[name[1]]} today"
    elif name in _TESTS:
        if name in ("-uid", "-gid", "-inum") and values[0].number is None:
            raise Unfit
        worded = say(_TESTS[name], enumerated(values, "or") if values else "")
    elif re.fullmatch("-[mac](time|min)", name):
        worded = _age(name, values[0])
    elif name == "-size":
        worded = _size(values[0])
    elif name == "-perm":
        worded = _permissions(values[0])
    else:
        raise Unfit
    return ("not ", worded) if negated else worded


def _age(name: str, value: Value) -> Wording:
    found = _AMOUNT.fullmatch(value.text)
    if not found or found[3]:
        raise Unfit
    days = name.endswith("time")
    sign, number = found[1], value.group(found, 2)
    amount = count(number, "day" if days else "minute")
    verb = _TIMES[name[1]]
    if days and (sign, number.text) in (("", "0"), ("-", "1")):
        return f"{verb} in the last 24 hours"
    if days and (sign, number.text) == ("+", "0"):
        return f"{verb} at least 24 hours ago"
    if amount is None or number.text == "0" or not (sign or number.literal):
        raise Unfit
    text = {"+": "more than {0} ago", "-": "(in|within) the last {0}", "": "{0} ago"}[sign]
    return say(f"{verb} {text}", amount)


def _size(value: Value) -> Wording:
    found = _AMOUNT.fullmatch(value.text)
    if not found or found[3] not in ("", "b", "c", *_SIZE_UNITS):
        raise Unfit
    sign, number, unit = found[1], value.group(found, 2), found[3]
    # Sizes are rounded up to whole units, so `-size -1M` finds only empty files.
    if (sign, number.text) in (("", "0"), ("-", "1")):
        return "of size zero"
    if (sign, number.text) == ("+", "0"):
        return "of non-zero size"
    amount: Wording | None
    if unit in _SIZE_UNITS:
        amount = None if number.number is None else (number.number, " " + _SIZE_UNITS[unit])
    else:
        amount = count(number, "byte" if unit == "c" else "512-byte block")
    if amount is None or not (sign or number.literal):
        raise Unfit
    exact = "of exactly {0}" if unit == "c" else "whose size rounds up to {0}"
    return say({"+": "(larger|bigger) than {0}", "-": "smaller than {0}", "": exact}[sign], amount)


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
    if sign in ("-", "/") and value.text[1:] in named:
        return f"marked {named[value.text[1:]]}"
    if sign in ("-", "/"):
        return say(
            f"having {'all' if sign == '-' else 'any'} of the permission bits {{0}}", value.slice(1)
        )
    if sign in ("+", "$"):
        raise Unfit
    return say("having exactly the permissions {0}", value)
