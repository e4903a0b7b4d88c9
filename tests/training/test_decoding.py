import pytest
import torch

from bash2com_model.checkpoint import Checkpoint
from bash2com_model.layers import Dropout
from bash2com_training.batches import encode_pairs
from bash2com_training.consensus import Member, Pool, Settings, tune
from bash2com_training.corpora import Pair
from bash2com_training.decoding import generate, log_probabilities
from bash2com_training.retrieval import Index, with_neighbours
from tiny_model import PAIRS


@pytest.fixture(scope="module")
def model(tiny_run):
    return Checkpoint.load(tiny_run)


@pytest.mark.parametrize("members", [1, 2])
def test_the_cache_changes_nothing_and_nor_does_a_twin(model, members):
    sources = [example.source for example in encode_pairs(PAIRS, model, truncate=False)]
    cached = generate([model] * members, [sources] * members, 3)
    for candidates, hypotheses in zip(cached, model.network.generate(sources, 3), strict=True):
        assert [c.text for c in candidates] == [
            model.target_tokenizer.decode(h.tokens) for h in hypotheses
        ]
        assert [c.score for c in candidates] == pytest.approx(
            [h.score for h in hypotheses], abs=1e-4
        )


def test_scoring_a_sentence_agrees_with_writing_it(model):
    (source,) = (example.source for example in encode_pairs(PAIRS[:1], model, truncate=False))
    (candidates,) = generate([model], [[source]], 3)
    examples = encode_pairs(
        [Pair(PAIRS[0].source, c.text) for c in candidates], model, truncate=False
    )
    totals = [c.score * (len(c.text.split()) + 1) for c in candidates]
    assert log_probabilities(model, examples) == pytest.approx(totals, abs=1e-3)


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(share):
    torch.manual_seed(0)
    dropped = Dropout(share)(torch.ones(301, 333))
    assert float((dropped == 0).float().mean()) == pytest.approx(share, abs=0.01)
    assert float(dropped.mean()) == pytest.approx(1, abs=0.01)


def test_consensus_prefers_what_others_agree_with_to_the_first_beam():
    beams = [Member("show the time", -0.1, None), Member("list all the files", -0.2, None)]
    neighbours = [Member("list all files", -1, 0.9), Member("list the files", -1, 0.9)]
    pool = Pool([*beams, *neighbours])
    assert pool.choose(Settings()) == 1
    assert pool.choose(Settings(neighbour_share=0)) == 0


def test_tuning_climbs_each_setting():
    best = tune(lambda settings: settings.order_ratio - settings.beam_sharpness)
    assert best == Settings(order_ratio=1, beam_sharpness=0)


def test_neighbours():
    train = [Pair("ls -l", "long"), Pair("ls -l -a", "all"), Pair("pwd", "where")]
    assert Index([pair.source for pair in train]).nearest("pwd", 2) == [(2, 1), (0, 0)]
    assert with_neighbours(train[:1], train, 1) == [Pair("ls -l <comment> long", "long")]
    assert with_neighbours(train, train, 1)[0] == Pair("ls -l <comment> all", "long")
