from pathlib import Path

import pytest

from bash2com.suggesting.operands import Filled
from bash2com.suggesting.systems import read_for_system
from bash2com.suggesting.vetting import Rejected, vet

LINES = Path(__file__).with_name("offers.txt").read_text(encoding="utf-8").splitlines()


def cases():
    text = None
    for line in LINES:
        if line.startswith("  "):
            verdict, code = line.split(maxsplit=1)
            yield pytest.param(text, code, verdict, id=f"{text}: {code}")
        elif line and not line.startswith("#"):
            text = line


def vetted(text, code):
    request = read_for_system(text)
    used = {
        slot
        for slot, literal in request.slots.items()
        for spelling in map(literal.spelling, ("", "*.", "-mtime ", "-mmin "))
        if spelling and spelling in code.partition(" ")[2]
    }
    return vet(Filled(code, frozenset(used)), request)


@pytest.mark.parametrize(("text", "code", "verdict"), list(cases()))
def test_what_may_be_offered(text, code, verdict):
    try:
        found = "doubt" if vetted(text, code).doubts else "yes"
    except Rejected:
        found = "no"
    assert found == verdict


def test_the_match_counts_what_is_missed_and_what_is_added():
    text = "count the empty files in /srv"
    right = vetted(text, "find /srv -type f -empty | wc -l").match
    assert (right.missed, right.added, right.coverage) == (set(), set(), 1)
    short = vetted(text, "find /srv -type f").match
    assert (short.missed, short.uncovered) == ({"count", "empty"}, ("count", "empty"))
    assert vetted(text, "find /srv -type f -empty | sort | wc -l").match.added == {"sort"}
