"""The parts that a bundle may add to its network: examples, associations and a ranking."""

import numpy as np
import pytest

from bash2com.suggesting.associations import Associations, facts_of
from bash2com.suggesting.examples import Examples, outline, pattern
from bash2com.suggesting.operands import Filled
from bash2com.suggesting.ranking import Candidate, Ranking
from bash2com.suggesting.request import read_request
from bash2com.suggesting.spelling import respelt
from bash2com.suggesting.steps import steps_of
from bash2com.suggesting.vetting import vet


def candidate(code, house):
    vetted = vet(Filled(code, frozenset()), read_request("list the files"))
    return Candidate(vetted, {"house": house, "coverage": 1})


def test_nothing_is_suggested_below_the_threshold():
    ranking = Ranking.read(Ranking({"house": 1}, threshold=0.6).saved())
    best = ranking.best_of([candidate("ls -l", -1), candidate("ls", 1), candidate("ls -a", -9)])
    assert [each.vetted.code for each in best] == ["ls", "ls -l"]
    assert best[0].confidence == pytest.approx(0.731, abs=0.001)
    assert ranking.best_of([candidate("ls", 0)]) == []


def test_the_nearest_example_is_found_and_takes_the_slots_of_the_request():
    axes = np.eye(2, dtype=np.float32)
    known = Examples(["pwd", outline("cp §2 ¿target")], axes, np.zeros(2, np.float32), axes)
    examples = Examples.read(known.saved())
    vector = examples.projected(np.array([3, 4], dtype=np.float32))
    assert examples.nearest(vector, 1) == {"cp § ¿target": pytest.approx(0.8)}
    program, source, target = pattern("cp § ¿target", read_request("copy a.txt"))
    assert (program, source[0], target) == (["cp"], "§1", ["¿target", "§1"])


def test_a_word_with_no_fact_behind_it_lowers_the_fit():
    request = read_request("list hidden in /srv")
    known = Associations({"list": {"ls": (1, 1)}, "hidden": {"ls -a": (0.2, 1)}})
    whole, short = (
        Associations.read(known.saved()).fit(request, {"§1"}, facts_of(steps_of(code), request))
        for code in ("ls --all /srv", "ls /srv")
    )
    assert (whole.worst_word, short.worst_word, short.worst_fact) == (1, 0, 1)


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("find dierctories", "find directories"),
        ("find directries", "find directories"),
        ("find liar", "find liar"),
        ("find 'dierctories'", "find <name>"),
        ("branch dierctories", "branch dierctories"),
    ],
)
def test_a_slip_is_mended_but_its_operand_stays_as_typed(text, read):
    request = read_request(text)
    mended = respelt(request, {"liar"}.__contains__)
    assert " ".join(word for word, _ in mended.pieces) == read
    assert mended.slots == request.slots
