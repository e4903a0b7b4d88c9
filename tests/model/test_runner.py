from concurrent.futures import ThreadPoolExecutor

import pytest

from bash2com_model.errors import Cancelled
from bash2com_model.runner import Runner
from tiny_model import PAIRS

SOURCES = [pair.source for pair in PAIRS]


@pytest.fixture(scope="module")
def runner(tiny_bundle):
    return Runner(tiny_bundle, "cpu")


@pytest.mark.parametrize("beam", [1, 4])
def test_a_trained_and_exported_network_writes_what_it_learnt(runner, beam):
    results = runner.generate(SOURCES, beam)
    assert [found[0].text for found in results] == [pair.target for pair in PAIRS]
    for found in results:
        scores = [candidate.score for candidate in found]
        assert scores == sorted(scores, reverse=True)
        assert len({candidate.text for candidate in found}) == beam


@pytest.mark.parametrize("beam", [1, 3])
def test_a_result_does_not_depend_on_its_batch(runner, beam):
    sources = [*SOURCES, SOURCES[0], *(f"<house> ls{' -r' * count}" for count in range(40))]
    for source, batched in zip(sources, runner.generate(sources, beam), strict=True):
        (alone,) = runner.generate([source], beam)
        assert batched == [(text, pytest.approx(score, abs=1e-6)) for text, score in alone]


@pytest.mark.parametrize(
    ("source", "fits"),
    [
        ("", True),
        ("ls " * 62, True),
        ("ls " * 63, False),
        ("q" * 62, True),
        ("q" * 63, False),
        ("ls 日本", True),
        ("ls \udc80", False),
    ],
    ids=range(7),
)
def test_a_source_fits_whole_or_not_at_all(runner, source, fits):
    assert runner.fits(source) is fits
    found, neighbour = runner.generate([source, "<house> pwd"], 4)
    assert bool(found) is fits
    assert neighbour[0].text == "print the current directory"


def test_no_sources(runner):
    assert runner.generate([], 4) == []


def test_a_beam_wider_than_the_vocabulary_writes_no_marks(runner):
    (found,) = runner.generate(["<house> pwd"], 1000)
    assert len(found) > 10
    assert not any("mark>" in candidate.text for candidate in found)


def test_a_beam_of_nothing_is_refused(runner):
    with pytest.raises(ValueError, match="at least 1"):
        runner.generate(SOURCES, 0)


def test_cancelling_stops_between_steps(runner):
    answers = iter([False, False, True])
    with pytest.raises(Cancelled):
        runner.generate(SOURCES, 2, lambda: next(answers))
    assert runner.generate(SOURCES, 1)[0][0].text == "create directory §1"


def test_threads_share_a_runner(runner):
    def generate(source):
        return runner.generate([source], 3)

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(generate, SOURCES * 5)) == list(map(generate, SOURCES * 5))


def test_following_a_pattern_takes_and_scores_the_likeliest_tokens(runner):
    ((best, _),) = runner.generate(SOURCES[:1], 2)
    first, *rest = best.text.split()
    pattern = [[rest[-1], first], *([token] for token in rest)]
    same, strange = runner.follow(SOURCES[0], [pattern, [["unheard"]]])
    assert same == (best.text, pytest.approx(best.score, abs=1e-5))
    assert strange.text == "unheard"
    assert strange.score < same.score


def test_a_vector_does_not_depend_on_its_batch(runner):
    alone, batched = runner.embed(SOURCES[:1]), runner.embed([SOURCES[0], "ls " * 99])
    assert batched[0] == pytest.approx(alone[0], abs=1e-5)
    assert batched[1] != pytest.approx(alone[0], abs=1e-2)
