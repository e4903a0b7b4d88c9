"""One thing that a sed script does, as an instruction or as a modifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from bash2com.text.wording import Wording, listed


class Verb(NamedTuple):
    plain: str
    gerund: str


ADD, PUT, REMOVE = Verb("add", "adding"), Verb("put", "putting"), Verb("remove", "removing")
REPLACE, REDUCE = Verb("replace", "replacing"), Verb("reduce", "reducing")
DELETE, STOP = Verb("delete", "leaving out"), Verb("stop", "stopping")
EMPTY, INSERT = Verb("empty", "emptying"), Verb("insert", "inserting")


@dataclass(frozen=True)
class Edit:
    verb: Verb
    rest: Wording
    yields: Wording | None = None  # What the lines that it changes become.
    trims: tuple[str, bool] | None = None  # The blanks that it removes, and whether from the start.
    loses: Wording = ()  # For a stop: the part of the input that is never printed.

    def instruction(self) -> Wording:
        return (self.verb.plain, " ", self.rest)


def in_turn(edits: Sequence[Edit], as_modifier: bool = False) -> Wording:
    """Deletions in a row share their verb."""
    steps: list[Wording] = []
    for verb, run in groupby(edits, lambda edit: edit.verb):
        rests = [edit.rest for edit in run]
        word = verb.gerund if as_modifier else verb.plain
        steps += ((word, " ", rest) for rest in ([listed(rests)] if verb == DELETE else rests))
    return listed(steps)
