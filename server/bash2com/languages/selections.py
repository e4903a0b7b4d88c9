"""The lists of positions that `cut` takes, such as `1,3-5`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bash2com.languages.source import Program

_LONGEST = 200
_ITEM = re.compile(r"([1-9][0-9]{0,5})?(-?)([1-9][0-9]{0,5})?")


class Stretch(NamedTuple):
    start: int
    end: int
    first: int
    last: int | None


def parse(program: Program) -> list[Stretch] | None:
    if program.holes or len(program.text) > _LONGEST:
        return None
    stretches = []
    position = 0
    for item in program.text.split(","):
        found = _ITEM.fullmatch(item)
        if not found or not (found[1] or found[3]) or (found[3] and not found[2]):
            return None
        first = int(found[1] or 1)
        last = int(found[3]) if found[3] else None if found[2] else first
        if last is not None and last < first:
            return None
        stretches.append(Stretch(position, position + len(item), first, last))
        position += len(item) + 1
    return stretches


def selected(items: Sequence[str], stretches: Sequence[Stretch], complement: bool) -> list[str]:
    """They keep their order, whatever that of the list."""
    return [
        item
        for number, item in enumerate(items, 1)
        if any(s.first <= number <= (s.last or number) for s in stretches) != complement
    ]
