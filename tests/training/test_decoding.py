import math

import pytest
import torch

from bash2com_model.checkpoint import Checkpoint
from bash2com_model.layers import Dropout
from bash2com_training import decoding
from bash2com_training.batches import encode_pairs
from bash2com_training.decoding import generate, sample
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


def test_draws_are_as_frequent_as_the_beam_finds_them_likely(model, monkeypatch):
    monkeypatch.setattr(decoding, "_LEAST_CHANCE", 0)
    sources = [example.source for example in encode_pairs(PAIRS[:3], model, truncate=False)]
    for drawn, beam in zip(
        sample(model, sources, 300), generate([model], [sources], 2), strict=True
    ):
        for text, score in beam:
            chance = math.exp(score * (len(text.split()) + 1))
            assert drawn[text] / 300 == pytest.approx(chance, abs=0.02)


def test_draws_repeat_and_none_is_lost(model):
    sources = [example.source for example in encode_pairs(PAIRS, model, truncate=False)]
    drawn = sample(model, sources, 100)
    assert drawn == sample(model, sources, 100)
    assert [counts.total() for counts in drawn] == [100] * len(PAIRS)
    assert [counts.most_common(1)[0][0] for counts in drawn] == [pair.target for pair in PAIRS]


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(share):
    torch.manual_seed(0)
    dropped = Dropout(share)(torch.ones(301, 333))
    assert float((dropped == 0).float().mean()) == pytest.approx(share, abs=0.01)
    assert float(dropped.mean()) == pytest.approx(1, abs=0.01)
