"""A number with its unit, against the numbers of the code."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from bash2com.ide.stale.claims import Claim, Contradiction
from bash2com.ide.stale.evidence import Evidence
from bash2com.semantics.amounts import (
    NUMBER,
    Amount,
    Unit,
    amounts_in,
    amounts_of,
    suffixed,
    unit_named,
)
from bash2com.shell.trivia import Span
from bash2com.text.prose import code_span

_SPELLED = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"]
_NUMBER = rf"(?<![\w.,$/:-])(?P<number>{NUMBER}|(?:{'|'.join(_SPELLED)})\b)"
_FORMS = [
    re.compile(
        rf"{_NUMBER}(?:[ -]*|(?: +(?:more|most recent|newest|latest|parallel))? +)"
        r"(?P<unit>[a-z]+\b|%)"
    ),
    re.compile(
        r"\b(?P<unit>port|mode|permissions?|chmod|umask|status|code|exit|return|field|column)s?"
        rf"(?: +(?:to|of|is|with))? +{_NUMBER}(?![\w-]|[.,]\d)"
    ),
    re.compile(
        rf"\b(?P<number>{'|'.join(_ORDINALS)}|\d(?=st|nd|rd|th))\w* +(?P<unit>field|column)\b"
    ),
    re.compile(
        r"\b(?:(?:default|limit|timeout|max|maximum|minimum|retrie|count)s?(?: +(?:to|of|is)|:)?"
        rf"|top|up to|at most|at least|first|last|than) +{_NUMBER}(?P<unit>)\b(?![.,]?\d| *[a-z%])"
    ),
]
# Not a version, a reference, or an item of a list.
_BARE = re.compile(r"(?<![\w.,$/:#(+-])(?<![$(]\{)(?P<number>\d{1,9})(?![\w/)-]|[.,:]\d|\+| bit)")
_LABELLED = re.compile(
    r"(?:.\b[A-Z]\w*|(?i:\b(?:step|test|case|version|bash|part|phase|stage|option))) +$"
)
_GUESS = re.compile(
    r"\b(?:about|around|roughly|approx\w*|(?<=\w )takes?|usually|total)\b|~ ?\d"
    r"|\bthe default \d|\brandom \d+-bit"
)
_SCALES: dict[str, list[Fraction | int]] = {
    "time": [Fraction(1, 10**6), Fraction(1, 1000), 1, 60, 3600, 86400, 604800],
    "size": [Fraction(1, 8), Fraction(1, 2), 1, 512, 2**10, 2**20, 2**30],
}
_EXACT = ("port", "mode", "status", "field")
_PLAIN = Unit("")
_MOST_FACTORS = 12


class _Said(NamedTuple):
    number: Fraction
    unit: Unit
    digits: Span
    span: Span


def wrong_numbers(claim: Claim, evidence: Evidence) -> Iterator[Contradiction]:
    if _GUESS.search(claim.prose):
        return
    everything = list(_said(claim))
    for said in everything:
        is_message = evidence.first.startswith(("echo ", "printf "))
        if said.unit == _PLAIN and (is_message or not evidence.is_told_by(claim)):
            continue
        if _is_borne_out(said, evidence, evidence.close_support(claim)):
            continue
        rivals = [
            rival
            for rival in _rivals(said, evidence)
            if not any(_agree(other, rival) for other in everything)
            and not re.search(rf"(?<![\w.]){rival.digits}(?!\w)", claim.text)
        ]
        if rivals:
            mend = _mended(claim, said, rivals[0]) if len(rivals) == 1 else None
            yield claim.against(said.span, f"has {code_span(rivals[0].written)}", mend)


def _said(claim: Claim) -> Iterator[_Said]:
    # A number may be in a code span of its own.
    text = list(claim.prose)
    for span in re.finditer(rf"`({NUMBER})`", claim.text):
        text[slice(*span.span())] = f" {span[1]} "
    taken = set()
    for form in _FORMS:
        for found in form.finditer("".join(text)):
            number, word = found["number"], found["unit"].replace("%", "percent")
            unit = unit_named(word) if word else Unit("count")
            if len(word) == 1 and found.start("unit") == found.end("number"):
                is_capital = claim.text[found.start("unit")].isupper()
                unit = suffixed(word, "size" if is_capital or word in "kg" else "time")
            if unit is None or (form is _FORMS[0] and unit.dimension in _EXACT):
                continue
            spelled = _SPELLED if number in _SPELLED else _ORDINALS
            value = Fraction(spelled.index(number) + 1 if number in spelled else number)
            if number != "one" or unit.dimension == "time":
                taken.add(found.start("number"))
                yield _Said(value, unit, found.span("number"), found.span())
    for found in _BARE.finditer("".join(text)) if claim.is_instruction else ():
        if found.start() not in taken and not _LABELLED.search(claim.text, 0, found.start()):
            yield _Said(Fraction(found[0]), _PLAIN, found.span(), found.span())


def _agree(said: _Said, amount: Amount) -> bool:
    dimension = said.unit.dimension
    if said.number == amount.number and (dimension not in _SCALES or amount.unit is None):
        return True
    if dimension in _EXACT or said.unit == _PLAIN:
        return False
    is_known = amount.unit is not None and amount.unit.dimension == dimension
    sizes: list[Fraction | int] = (
        [amount.unit.size] if amount.unit and is_known else _SCALES.get(dimension, [1])
    )
    total = said.number * said.unit.size
    # Bounds are often off by one, `find` rounds, and a kilobyte may be 1000 bytes.
    slack = 1 if dimension == "count" or amount.written.startswith(("-", "+")) else 0
    return any(
        abs(total - amount.number * size) <= max(slack * size, total * Fraction(8, 100))
        for size in sizes
    )


def _typed(evidence: Evidence) -> list[Amount]:
    found = [each for _, facts in evidence.facts if facts.call for each in amounts_of(facts.call)]
    for field in re.finditer(r"\bawk .*\{ ?print \$(\d) ?\}", evidence.paragraph):
        found.append(Amount(Fraction(field[1]), Unit("field"), f"${field[1]}", field[1]))
    for rounds in re.finditer(r"\{1\.\.(\d{1,9})\}|seq (?:1 )?(\d{1,9})(?=\))", evidence.paragraph):
        digits = rounds[1] or rounds[2]
        found.append(Amount(Fraction(digits), Unit("count"), rounds[0], digits))
    if step := re.match(r"\*/(\d\d?) \* ", evidence.first):
        found.append(Amount(Fraction(step[1]), unit_named("minute"), f"*/{step[1]}", step[1]))
    return found


def _is_borne_out(said: _Said, evidence: Evidence, support: str) -> bool:
    typed = [each for each in _typed(evidence) if each.digits in support]
    if said.unit == _PLAIN:
        # A bound may be put either way, and a shell counts from 0.
        slack = re.search(r"-[gl][te]\b| [<>]=? |\w<", evidence.first) is not None
        return any(
            abs(int(digits) - said.number) <= (slack and digits in evidence.first)
            for digits in re.findall(
                r"(?<![\w&$.])\d{1,9}(?![\d>])", f"{support} {evidence.implied}"
            )
        )
    loose = list(amounts_in(support))
    if said.unit.dimension in _EXACT:
        # These may be glued to anything, and only other statuses can bear out a status.
        digits = (
            r"(?:exit|return|=|-eq|-ne) *\"?" if said.unit.dimension == "status" else r"(?<!\d)"
        )
        if re.search(rf"{digits}0*{said.number}(?![\d>])", support):
            return True
        loose = []
    own = {amount.digits for amount in typed}
    if any(_agree(said, each) for each in [*typed, *(a for a in loose if a.digits not in own)]):
        return True
    # Ten rounds of `sleep 3`, or `60 * 60`.
    numbers = list({amount.number: amount for amount in [*loose, *typed]}.values())[:_MOST_FACTORS]
    if re.search(r"\d ?\* ?\d", support) and said.unit.dimension in _SCALES:
        return True
    is_repeated = re.search(r"\b(?:for|while|until)\b|(?i:retr|tries|attempt)", support)
    if (
        said.unit.dimension == "time"
        and is_repeated
        and any(
            _agree(said, one._replace(number=one.number * other.number))
            for one in numbers
            for other in numbers
            if one is not other
        )
    ):
        return True
    return any(_agree(said, each) for each in amounts_in(evidence.implied))


def _rivals(said: _Said, evidence: Evidence) -> list[Amount]:
    dimension = said.unit.dimension
    if said.unit == _PLAIN:
        return (
            []
            if evidence.function
            else list({a.number: a for a in amounts_in(evidence.first)}.values())
        )
    typed = _typed(evidence)
    own = {amount.digits for amount in typed}
    loose = [each for each in amounts_in(evidence.paragraph) if each.digits not in own]
    found = [each for each in [*typed, *loose] if each.unit and each.unit.dimension == dimension]
    if not found and not evidence.function and dimension != "field":
        found = [
            each
            for each in amounts_in(evidence.first)
            if each.unit is None and each.number > 1 and each.digits not in own
        ]
        is_status = re.search(r"(?i)\$\?|status|code|\brc\b", evidence.first)
        if len({each.number for each in found}) > 1 or (dimension == "status" and not is_status):
            return []
    return list({each.number: each for each in found}.values())


def _mended(claim: Claim, said: _Said, rival: Amount) -> str | None:
    dimension = said.unit.dimension
    if said.unit == _PLAIN:
        return None
    if dimension in _SCALES and rival.unit != said.unit:
        return None
    if not claim.text[slice(*said.digits)].isdigit() or dimension == "field":
        return None
    if dimension not in _EXACT and 1 in (said.number, rival.number):
        return None  # The noun would have to change too.
    start, end = said.span
    return claim.text[start : said.digits[0]] + rival.digits + claim.text[said.digits[1] : end]
