"""An overview as plain data. Lines count from 1, in the file that was asked about."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from bash2com.text.prose import Text

Lines: TypeAlias = tuple[int, ...]


def in_order(lines: Iterable[int]) -> Lines:
    return tuple(sorted(set(lines)))


class Claim(NamedTuple):
    text: Text
    lines: Lines


class InputClaim(NamedTuple):
    kind: str
    name: str
    default: str | None
    lines: Lines


class ProgramClaim(NamedTuple):
    name: str
    lines: Lines


class EffectClaim(NamedTuple):
    kind: str
    target: str | None
    text: Text
    lines: Lines


class FunctionClaim(NamedTuple):
    name: str
    line: int
    summary: Text


class Overview(NamedTuple):
    """All that was found."""

    summary: Text
    inputs: list[InputClaim]
    programs: list[ProgramClaim]
    effects: list[EffectClaim]
    risks: list[Claim]
    functions: list[FunctionClaim]
    unseen: list[Claim]


class Section(NamedTuple):
    title: str
    rows: list[Text]  # Each has its lines in it.
    warns: bool = False


class Page(NamedTuple):
    """What fits on one page."""

    summary: Text
    sections: list[Section]
