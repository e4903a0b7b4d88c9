"""The numbers in a command, each with what it measures where that is known."""

import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from bash2com.semantics.arguments import Call


class Unit(NamedTuple):
    dimension: str
    size: Fraction = Fraction(1)


class Amount(NamedTuple):
    number: Fraction
    unit: Unit | None
    written: str  # The code that holds it.
    digits: str


def _units(dimension: str, **sizes: int | Fraction) -> dict[str, Unit]:
    return {
        word: Unit(dimension, Fraction(size))
        for words, size in sizes.items()
        for word in words.split("_")
    }


_UNITS = {
    **_units("time", millisecond_msec_ms=Fraction(1, 1000), second_sec=1, minute_min=60),
    **_units("time", hour_hr=3600, day=86400, week=604800, month=2592000, year=31536000),
    **_units("size", byte=1, kb_kib_kilobyte=2**10, mb_mib_megabyte=2**20),
    **_units("size", gb_gib_gigabyte=2**30, tb_tib_terabyte=2**40),
    **_units("size", character_char=1),
    **_units("count", time_attempt_try_trie_retry_retrie_iteration_line_row_entrie_item=1),
    **_units("count", file_backup_copie_argument_arg_parameter_param_job_thread_worker=1),
    **_units("count", processe_packet_level_digit_bit_percent_commit_replica_result_space=1),
    **_units("field", field_column=1),
    **_units("port", port=1),
    **_units("mode", mode_permission_perm_chmod_umask=1),
    **_units("status", status_code_exit_return=1),
}
_SUFFIXES = {
    "time": {"s": "second", "m": "minute", "h": "hour", "d": "day"},
    "size": {"c": "byte", "k": "kb", "m": "mb", "g": "gb", "t": "tb"},
}
_OF_OPERAND = {
    "sleep": "second",
    "timeout": "second",
    "chmod": "mode",
    "umask": "mode",
    "exit": "status",
    "return": "status",
}
_OF_OPTION = {
    **{("find", f"-{letter}time"): "day" for letter in "acm"},
    **{("find", f"-{letter}min"): "minute" for letter in "acm"},
    ("find", "-perm"): "mode",
    ("find", "-maxdepth"): "level",
    ("cut", "-f"): "field",
    ("head", "-n"): "line",
    ("tail", "-n"): "line",
}
NUMBER = r"\d{1,12}(?:\.\d{1,6})?"
_VALUE = re.compile(rf"[-+]?({NUMBER})([a-zA-Z]?)")
# Not a descriptor, a parameter, or a piece of a name, a version or a range of characters.
_LOOSE = re.compile(
    rf"(?<![\w.$&/\\])(?<!\$\{{)(?<!\d-)({NUMBER})(?:([kKMGT])i?B?|([smhd]))?(?![\w.<>/]|-\w)"
)
_NAMED = re.compile(r"([A-Za-z][\w-]*)(?:=|:?[-=]|\}?\"? -(?:eq|ne|[lg][te]) | )[\"']?$")
_FOLLOWING = re.compile(r" ?([a-z]+)")
_LONGEST_NAME = 60


def unit_named(word: str) -> Unit | None:
    word = word.lower()
    return _UNITS.get(word) or _UNITS.get(word.removesuffix("s"))


def suffixed(letter: str, dimension: str) -> Unit | None:
    return _UNITS.get(_SUFFIXES.get(dimension, {}).get(letter.lower(), ""))


def amounts_of(call: Call) -> Iterator[Amount]:
    """Those whose unit the program fixes."""
    program = call.entry.name
    texts = [operand.text for operand in call.operands]
    found = [(_OF_OPERAND.get(program, ""), program, text) for text in texts[:1]]
    for spelling, text in pairwise(texts):
        found.append((_OF_OPTION.get((program, spelling), ""), spelling, text))
    for given in call.given:
        if given.option and len(given.values) == 1:
            words = [_OF_OPTION.get((program, s), "") for s in given.option.spellings]
            word = next(filter(unit_named, [*words, *given.option.value_names]), "")
            found.append((word, given.spelling, given.values[0].text))
    for word, before, text in found:
        if (unit := unit_named(word)) and (value := _VALUE.fullmatch(text)):
            unit = suffixed(value[2], unit.dimension) if value[2] else unit
            yield Amount(Fraction(value[1]), unit, f"{before} {text}".strip(), value[1])


def amounts_in(code: str) -> Iterator[Amount]:
    """Every number that stands alone. A suffix, the next word or a name may give its unit."""
    for found in _LOOSE.finditer(code):
        named = _NAMED.search(code, max(found.start() - _LONGEST_NAME, 0), found.start())
        following = _FOLLOWING.match(code, found.end())
        words = re.split("[-_]", named[1])[-1:] if named else []
        words = [word for word in words if word.lower() not in ("time", "min", "code")]
        units = [
            suffixed(found[2] or "", "size"),
            suffixed(found[3] or "", "time"),
            following and unit_named(following[1]),
            *map(unit_named, words),
        ]
        written = code[named.start() : found.end()] if named and "=" in named[0] else found[0]
        unit = next(filter(None, units), None)
        yield Amount(Fraction(found[1]), unit, re.sub("[\"']", "", written), found[1])
