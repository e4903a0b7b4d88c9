"""Feeds noise to the parsers of patterns and formats, and to all that words them."""

import argparse
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from random import Random
from typing import get_args

import random_patterns
from bash2com.languages import formats, globs, regex, translation
from bash2com.languages.matching import Unsure
from bash2com.languages.patterns import Regex
from bash2com.phrasing.context import Piece
from bash2com.phrasing.pieces import cron, examples, predicates, text_filters
from bash2com.phrasing.pieces import formats as format_words
from bash2com.phrasing.pieces import regex as regex_words
from bash2com.phrasing.pieces.patterns import Describer
from bash2com.semantics.terms import Unknown
from bash2com.semantics.values import Value
from bash2com.text.wording import phrase

_NOISE = (
    *"\\\\\\()[]{}|*+?.^$-,:!@%/<>= \n\0aAbdxT019é²", r"\(", r"\)", r"\{", "[:alpha:]", "(?",
    "{9999}", "(a*)*", "%(", "%C(", "mon", " * ",
)  # fmt: skip
_SCHEDULES = ("*/5 9-17 1,15 jan-mar 1-5", "0 0 * * 7", "@daily")


def _mutated(chance: Random, valid: str) -> Value:
    pieces: list[str | Unknown] = list(valid) if chance.random() < 0.5 else []
    for _ in range(chance.randint(1, 3 if pieces else 10)):
        at = chance.randint(0, len(pieces))
        noise = Unknown("$x") if chance.random() < 0.04 else chance.choice(_NOISE)
        pieces[at : at + chance.randint(0, 1)] = [noise]
    return Value.holding(tuple(pieces))


def _check(pieces: Sequence[Piece]) -> None:
    for piece in pieces:
        assert piece.at.text
        assert phrase(piece.meaning).pieces
        _check(piece.pieces)


def _pattern(value: Value, pattern: Regex | None, whole: bool) -> None:
    if pattern:
        _check(Describer(pattern).pieces(value))
        predicates.worded(predicates.claims(pattern, whole), "singular")
        examples.of_pattern(pattern, whole=whole)


def _regex(chance: Random) -> None:
    dialect = chance.choice(get_args(regex.Dialect))
    value = _mutated(chance, random_patterns.regex(chance, dialect, depth=1))
    _pattern(value, regex.parse(value.program, dialect), whole=False)
    regex_words.described(value, dialect)


def _glob(chance: Random) -> None:
    value = _mutated(chance, random_patterns.glob(chance))
    _pattern(value, globs.parse(value.program, extended=True), whole=True)


def _format(chance: Random) -> None:
    kind = chance.choice(get_args(formats.Kind))
    value = _mutated(chance, random_patterns.format_of(chance, kind))
    _check(format_words.pieces(value, kind))
    examples.of_format(value, kind)


def _set(chance: Random) -> None:
    value = _mutated(chance, random_patterns.tr(chance)[-1])
    _check(text_filters.set_pieces(value))
    with suppress(Unsure):
        translation.translated("Hello", [translation.parse(value.program) or []] * 2)


def _list(chance: Random) -> None:
    _check(text_filters.list_pieces(_mutated(chance, random_patterns.cut(chance)[2]), "fields"))


def _schedule(chance: Random) -> None:
    value = _mutated(chance, chance.choice(_SCHEDULES))
    _check(cron.pieces(value))
    cron.described(value)


TARGETS: dict[str, Callable[[Random], None]] = {
    "regex": _regex,
    "glob": _glob,
    "format": _format,
    "tr": _set,
    "cut": _list,
    "cron": _schedule,
}


def slowest(target: str, count: int, seed: int) -> float:
    """The most processor time that one input took, in seconds."""
    chance, worst = Random(seed), 0.0
    for _ in range(count):
        start = time.process_time()
        TARGETS[target](chance)
        worst = max(worst, time.process_time() - start)
    return worst


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--each", type=int, default=100_000, help="inputs for each parser")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--limit", type=float, default=0.25, help="seconds for one input")
    arguments = parser.parse_args()
    times = []
    for target in TARGETS:
        times.append(slowest(target, arguments.each, arguments.seed))
        print(f"{target}: {arguments.each} inputs, the slowest in {times[-1] * 1000:.0f} ms")
    return int(max(times) > arguments.limit)


if __name__ == "__main__":
    raise SystemExit(main())
