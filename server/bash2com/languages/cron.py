"""The five time fields of a crontab line, as Vixie cron and its descendants read them."""

import re
from typing import NamedTuple

from bash2com.languages.source import Program

MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
)  # fmt: skip
WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
NICKNAMES = {
    "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *", "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@hourly": "0 * * * *",
}  # fmt: skip

_LONGEST = 400
# The lowest and highest value of each field, and the names of its values.
_FIELDS = ((0, 59, ()), (0, 23, ()), (1, 31, ()), (1, 12, MONTHS), (0, 7, WEEKDAYS))
_ITEM = re.compile(r"(?:\*|(\w{1,3})-(\w{1,3}))(?:/([0-9]{1,3}))?|(\w{1,3})", re.ASCII)


class Field(NamedTuple):
    start: int
    end: int
    values: tuple[int, ...]  # In order. Sunday is 0.
    complete: bool
    starred: bool  # It begins with `*`.


class Schedule(NamedTuple):
    minute: Field
    hour: Field
    day: Field
    month: Field
    weekday: Field

    @property
    def either_day(self) -> bool:
        """Whether one of the two day fields is enough. Otherwise both must match."""
        return not self.day.starred and not self.weekday.starred


def parse(program: Program) -> Schedule | None:
    """The offsets of a nickname's fields are those of the text that it stands for."""
    text = NICKNAMES.get(program.text, program.text)
    words = list(re.finditer(r"[^ \t]+", text[: _LONGEST + 1]))
    if program.holes or len(text) > _LONGEST or len(words) != len(_FIELDS):
        return None
    try:
        return Schedule(*(_field(word, *kind) for word, kind in zip(words, _FIELDS, strict=True)))
    except ValueError:
        return None


def _field(word: re.Match[str], low: int, high: int, names: tuple[str, ...]) -> Field:
    short = [name[:3].lower() for name in names]

    def number(text: str) -> int:
        return int(text) if text.isdigit() else short.index(text.lower()) + low

    values: set[int] = set()
    for item in word[0].split(","):
        found = _ITEM.fullmatch(item)
        if not found:
            raise ValueError(item)
        first = number(found[1] or found[4] or str(low))
        last = number(found[2] or found[4] or str(high))
        if not low <= first <= last <= high:
            raise ValueError(item)
        values.update(range(first, last + 1, int(found[3] or 1)))
    count = len(names) or high - low + 1
    if names is WEEKDAYS:
        values = {value % count for value in values}
    return Field(*word.span(), tuple(sorted(values)), len(values) == count, word[0][0] == "*")
