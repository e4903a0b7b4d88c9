"""What the backslashes mean in sed's replacements, in its added text and around its regexes."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby

from bash2com.languages.sed_tree import Atom
from bash2com.languages.source import Program

_CONTROLS = dict(zip("afnrtv\n", "\a\f\n\r\t\v\n", strict=True))
_UNIT = re.compile(r"\\(?:x[0-9a-fA-F]{1,2}|o[0-7]{1,3}|d[0-9]{1,3}|c[@-Za-z\[]|.)|.", re.DOTALL)
_BASES = {"x": 16, "o": 8, "d": 10}


def _units(program: Program, start: int, end: int) -> Iterator[tuple[int, int, bool]]:
    """The span of each character, escape and hole, and whether it is a hole."""
    holes = program.holes
    inside = holes[bisect_left(holes, (start, 0)) : bisect_left(holes, (end, 0))]
    for hole_start, hole_end in (*inside, (end, end)):
        for unit in _UNIT.finditer(program.text, start, hole_start):
            yield unit.start(), unit.end(), False
        if hole_start < hole_end:
            yield hole_start, hole_end, True
        start = hole_end


def regex(program: Program, start: int, end: int, delimiter: str) -> Program:
    texts, holes, length = [], [], 0
    for first, last, is_hole in _units(program, start, end):
        text = program.text[first:last]
        if is_hole:
            holes.append((length, length + len(text)))
        elif text in ("\\" + delimiter, "\\\n"):
            text = text[1]
        texts.append(text)
        length += len(text)
    return Program("".join(texts), tuple(holes))


def atoms(
    program: Program, start: int, end: int, delimiter: str, references: bool = False
) -> tuple[Atom, ...]:
    singles = (
        Atom(first, last, "hole", program.text[first:last])
        if is_hole
        else _atom(first, program.text[first:last], delimiter, references)
        for first, last, is_hole in _units(program, start, end)
    )
    merged: list[Atom] = []
    for is_text, group in groupby(singles, lambda atom: atom.kind == "text"):
        run = list(group)
        text = "".join(atom.value for atom in run)
        merged += [Atom(run[0].start, run[-1].end, "text", text)] if is_text else run
    return tuple(merged)


def _atom(start: int, written: str, delimiter: str, references: bool) -> Atom:
    end, letter = start + len(written), written[1:2]
    if references and written == "&":
        return Atom(start, end, "group", "0")
    if not letter or letter == delimiter:
        return Atom(start, end, "text", written[1:] or written)
    if references and letter in "0123456789":
        return Atom(start, end, "group", letter)
    if references and letter in "LUluE":
        return Atom(start, end, "case", letter)
    if len(written) == 2:
        return Atom(start, end, "text", _CONTROLS.get(letter, letter))
    code = ord(written[2].upper()) ^ 64 if letter == "c" else int(written[2:], _BASES[letter]) % 256
    # Past ASCII an escape gives one byte, whose meaning depends on its neighbours.
    return Atom(start, end, "text", chr(code)) if code < 128 else Atom(start, end, "hole", written)


def plain(parts: Sequence[Atom]) -> str | None:
    """The text that some atoms always give, if there is one."""
    fixed = all(atom.kind == "text" for atom in parts)
    return "".join(atom.value for atom in parts) if fixed else None
