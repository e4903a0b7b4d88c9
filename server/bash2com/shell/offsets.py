"""Sorted offsets into a text that is being edited."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import field
from typing import TypeAlias

from bash2com.records import record

_Numbers: TypeAlias = "array[int]"


@record
class Offsets:
    """Those after the latest edit are stored unmoved, with the distance that they have moved.

    An edit near the last one therefore copies memory, and does no arithmetic on each offset.
    """

    _head: _Numbers = field(default_factory=lambda: array("q"))
    _tail: _Numbers = field(default_factory=lambda: array("q"))
    _shift: int = 0

    def __len__(self) -> int:
        return len(self._head) + len(self._tail)

    def __getitem__(self, index: int) -> int:
        if index < len(self._head):
            return self._head[index]
        return self._tail[index - len(self._head)] + self._shift

    def last(self, default: int) -> int:
        return self[len(self) - 1] if len(self) else default

    def count_to(self, offset: int) -> int:
        """How many are at or before `offset`."""
        return bisect_right(self._head, offset) + bisect_right(self._tail, offset - self._shift)

    def spliced(self, low: int, high: int, new: Iterable[int], shift: int) -> "Offsets":
        """With `new` in the place of those from index `low` to `high`, and later ones moved."""
        gap = len(self._head)
        head = self._head[:low]
        head.extend(map(self._shift.__add__, self._tail[: max(low - gap, 0)]))
        head.extend(new)
        tail = array("q", map((-self._shift).__add__, self._head[high:]))
        tail.extend(self._tail[max(high - gap, 0) :])
        return Offsets(head, tail, self._shift + shift)
