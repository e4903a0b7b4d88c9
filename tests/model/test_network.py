import pytest
import torch

from bash2com_model.checkpoint import BEST, Checkpoint
from bash2com_model.errors import ModelError
from bash2com_model.layers import Packed
from bash2com_model.masa import Masa

CPU = torch.device("cpu")


@pytest.mark.parametrize("kind", ["lstm", "gru", "bilstm"])
def test_masa_mixes_whole_layers_by_their_first_tokens(kind):
    torch.manual_seed(0)
    masa, layers = Masa(4, kind), torch.randn(3, 5, 4)
    expected = []
    for sentence in (layers[:, :2], layers[:, 2:]):
        states, _ = masa.recurrent(sentence[:, 0])
        scores = (states.tanh() * masa.context).sum(1).exp()
        expected.append(sum(s / scores.sum() * x for s, x in zip(scores, sentence, strict=True)))
    mixed = masa(layers, Packed.of([[0, 0], [0, 0, 0]], CPU))
    torch.testing.assert_close(mixed, torch.cat(expected))


def test_a_token_sees_neither_later_tokens_nor_other_sentences(tiny_run):
    network = Checkpoint.load(tiny_run).network

    def logits(sources, targets):
        return network(Packed.of(sources, CPU), Packed.of(targets, CPU))

    alone = logits([[0, 5, 1]], [[0, 4]])
    batched = logits([[0, 5, 1], [0, 6, 7, 8, 1]], [[0, 4, 9], [0, 3, 5, 6, 7]])
    torch.testing.assert_close(batched[:2], alone, atol=1e-4, rtol=0)


def test_mixed_precision_gives_nearly_the_same_logits(tiny_run):
    network = Checkpoint.load(tiny_run).network
    batch = Packed.of([[0, 5, 1], [0, 1]], CPU), Packed.of([[0], [0, 4]], CPU)
    with torch.autocast("cpu", torch.bfloat16):
        halved = network(*batch)
    torch.testing.assert_close(halved.float(), network(*batch), atol=0.5, rtol=0)


def test_unusable_checkpoints(tiny_run, tmp_path):
    with pytest.raises(ModelError, match="There is no checkpoint"):
        Checkpoint.load(tmp_path)
    for content in (b"", b"some text", (tiny_run / BEST).read_bytes()[:5000]):
        (tmp_path / BEST).write_bytes(content)
        with pytest.raises(ModelError, match="is damaged, or is not a checkpoint"):
            Checkpoint.load(tmp_path)
    torch.save({"format": 3}, tmp_path / BEST)
    with pytest.raises(ModelError, match="has format 3; this version reads up to 2"):
        Checkpoint.load(tmp_path)
