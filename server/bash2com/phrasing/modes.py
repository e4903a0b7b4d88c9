"""Permission modes, octal and symbolic."""

import re

from bash2com.semantics.values import Value
from bash2com.text.wording import Wording, listed, separated, shorter

_WHO = {"u": "the owner", "g": "the group", "o": "others"}
_BITS = ((4, "read"), (2, "write"), (1, "execute"))
_SPECIAL_BITS = ((4, "setuid"), (2, "setgid"), (1, "sticky"))
_LETTERS = {"r": "read", "w": "write", "x": "execute"}
_CHANGE = re.compile(r"([ugoa]*)([-+=])([rwxXst]*)")


def mode(value: Value) -> Wording:
    """`640` as "mode 640 (read and write for the owner, read for the group)"."""
    if not re.fullmatch("0?[0-7]?[0-7]{3}", value.text):
        return ("mode ", value.quote)
    special, *digits = map(int, value.text.zfill(4)[-4:])
    holders: dict[int, list[str]] = {}
    for digit, who in zip(digits, _WHO.values(), strict=True):
        if digit:
            holders.setdefault(digit, []).append(who)
    grants: list[Wording] = [
        (_access(digit), " for ", "everyone" if len(who) == 3 else listed(who))
        for digit, who in holders.items()
    ]
    if list(holders.values()) == [["the owner"]]:
        grants = [(grants[0], " only")]
    flags = [name for bit, name in _SPECIAL_BITS if special & bit]
    meaning = (" (", separated([*(grants or ["no access"]), *flags], ", "), ")")
    return (f"mode {value.text}", shorter(meaning, ((), 0.9)))


def _access(digit: int) -> Wording:
    return "full access" if digit == 7 else listed(name for bit, name in _BITS if digit & bit)


def change(value: Value) -> Wording | None:
    """`u+x` as "add execute permission for the owner"."""
    changes = []
    for item in value.text.split(","):
        found = _CHANGE.fullmatch(item)
        worded = _change(*found.groups()) if found else None
        if worded is None:
            return None
        changes.append(worded)
    return listed(changes)


def _change(who: str, operator: str, letters: str) -> Wording | None:
    everyone = "a" in who or set(who) == set(_WHO)
    whom = "everyone" if everyone else listed(_WHO[w] for w in _WHO if w in who) if who else None
    audience = () if whom is None else (" for ", whom)
    if bit := {"us": "setuid", "gs": "setgid", "t": "sticky", "ot": "sticky"}.get(who + letters):
        return {"+": f"set the {bit} bit", "-": f"clear the {bit} bit"}.get(operator)
    if set(letters) & set("st"):
        return None
    if not letters:
        return ("remove all permissions", audience) if operator == "=" else None
    names = [name for letter, name in _LETTERS.items() if letter in letters]
    if "X" in letters and "x" not in letters:
        names.append("execute (on directories and executables only)")
    verb = {"+": "add ", "-": "remove ", "=": "give exactly "}[operator]
    return (verb, listed(names), " permission", audience)
