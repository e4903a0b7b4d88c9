"""Formats: text with `%` directives and backslash escapes in it."""

import re
from typing import Literal, NamedTuple, TypeAlias

from bash2com.languages.source import Program

# "stat" takes its backslashes literally, as with `-c`; "stat-printf" does not.
Kind: TypeAlias = Literal["printf", "date", "stat", "stat-printf", "find", "git"]

_LONGEST = 2000
_SIZE = r"(?P<width>[0-9]{1,4})?(?:\.(?P<precision>[0-9]{1,4}))?"
_STAT = re.compile(rf"%(?P<flags>[-+ #0]*){_SIZE}(?P<name>[HL][dr]|[A-Za-z%])")
_DIRECTIVES: dict[Kind, re.Pattern[str]] = {
    "printf": re.compile(
        r"%(?P<flags>[-+ #0']{0,6})(?P<width>[0-9]{1,4}|\*)?(?:\.(?P<precision>[0-9]{0,4}|\*))?"
        r"(?:\((?P<argument>[^()]*)\)(?=T)|l{0,2})(?P<name>[A-Za-z%])"
    ),
    "date": re.compile(r"%(?P<flags>[-_0^]?)(?P<width>[0-9]{1,2})?(?P<name>:{0,3}z|[A-Za-z%])"),
    "stat": _STAT,
    "stat-printf": _STAT,
    "find": re.compile(rf"%(?P<flags>[-+ #0]*){_SIZE}(?P<name>[ABCT][A-Za-z@+]|[A-Za-z%])"),
    "git": re.compile(
        r"%(?P<flags>[-+ ]?)(?P<name>C(?:red|green|blue|reset)|x[0-9a-fA-F]{2}|[acgG][A-Za-z?]"
        r"|(?:C|w|<\|?|>[><]?\|?)?(?=\()|[A-Za-z%])(?:(?<=[%Cw<>|])\((?P<argument>[^()]*)\))?"
    ),
}
_ESCAPE = re.compile(r"\\(?:[0-7]{1,3}|x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {
    "n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v", "\\": "\\",
}  # fmt: skip
_PRINTF_ESCAPED = {"e": "\x1b", "E": "\x1b", '"': '"', "'": "'", "?": "?"}


class Item(NamedTuple):
    start: int
    end: int
    kind: Literal["text", "escape", "directive", "hole"]
    text: str  # What is printed, or for a directive its name: `s` for `%-20s`.
    flags: str = ""
    width: str = ""
    precision: str | None = None
    argument: str | None = None  # What stands in its parentheses.


def parse(program: Program, kind: Kind) -> list[Item] | None:
    """None if a directive or an escape is incomplete, or an expansion stands within one."""
    text, holes = program.text, dict(program.holes)
    if len(text) > _LONGEST:
        return None
    items: list[Item] = []
    position = 0
    while position < len(text):
        item: Item | None
        if position in holes:
            item = Item(position, holes[position], "hole", text[position : holes[position]])
        elif text[position] == "%":
            item = _directive(text, position, kind)
        elif text[position] == "\\" and kind in ("printf", "stat-printf", "find"):
            item = _escape(text, position, kind)
        else:
            start = items.pop().start if items and items[-1].kind == "text" else position
            item = Item(start, position + 1, "text", text[start : position + 1])
        if item is None or any(inner in holes for inner in range(position + 1, item.end)):
            return None
        items.append(item)
        position = item.end
    return items


def _directive(text: str, start: int, kind: Kind) -> Item | None:
    found = _DIRECTIVES[kind].match(text, start)
    if not found or (found["name"] == "%" and found[0] != "%%"):
        return None
    if found[0] == "%%":
        return Item(start, found.end(), "escape", "%")
    fields = found.groupdict()
    details = fields["flags"], fields.get("width") or "", fields.get("precision")
    return Item(start, found.end(), "directive", found["name"], *details, fields.get("argument"))


def _escape(text: str, start: int, kind: Kind) -> Item | None:
    found = _ESCAPE.match(text, start)
    if not found:
        return None
    code = found[0][1:]
    if code[0] in "01234567":
        character = chr(int(code, 8) % 256)
    elif len(code) > 1 and kind == "printf":
        character = chr(int(code[1:], 16))
    elif code in _ESCAPED or (kind == "printf" and code in _PRINTF_ESCAPED):
        character = (_ESCAPED | _PRINTF_ESCAPED)[code]
    elif kind == "printf" and not code.isalnum() and code != "%":
        return Item(start, found.end(), "text", found[0])
    else:
        return None
    return Item(start, found.end(), "escape", character)
