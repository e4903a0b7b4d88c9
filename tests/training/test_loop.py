import re
import shutil
import subprocess
import sys

import pytest
import torch

from bash2com_model.checkpoint import BEST, Checkpoint
from bash2com_training import loop
from bash2com_training.__main__ import main
from bash2com_training.batches import Example, encode_pairs, epoch_batches
from bash2com_training.corpora import Pair
from bash2com_training.errors import TrainingError
from bash2com_training.optimiser import make_optimiser, rate_share
from bash2com_training.recipe import Model, Recipe, Training
from bash2com_training.splits import read_splits
from tiny_model import PAIRS, train_tiny


def validation_loss(run):
    return float(re.findall(r"validation loss (\S+)", (run / loop.LOG).read_text())[-1])


def test_a_resumed_run_equals_an_unbroken_one(tiny_recipe, tmp_path, monkeypatch):
    settings = [
        *("training.steps=9", "training.batch_size=3", "training.checkpoint_minutes=0"),
        *("model.dropout=0.1", "adversary.share=0.4", "validation.every=2"),
        f"data.folder={shutil.copytree(tiny_recipe.parent / 'data', tmp_path / 'data')}",
    ]
    unbroken = train_tiny(tiny_recipe, tmp_path / "unbroken", *settings)
    interruptions = {4, 7}

    def interrupting(step, *rest):
        if step in interruptions:
            interruptions.remove(step)
            raise KeyboardInterrupt
        return rate_share(step, *rest)

    monkeypatch.setattr(loop, "rate_share", interrupting)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            train_tiny(tiny_recipe, tmp_path / "resumed", *settings)
    shutil.rmtree(tmp_path / "data")
    resumed = train_tiny(tiny_recipe, tmp_path / "resumed", *settings)
    log = (tmp_path / "resumed" / loop.LOG).read_text()
    assert re.findall(r"from step (\d+)", log) == ["0", "4", "7"]
    assert resumed.state["progress"] == unbroken.state["progress"]
    torch.testing.assert_close(
        resumed.network.state_dict(), unbroken.network.state_dict(), atol=0, rtol=0
    )


def test_two_processes_learn_what_one_does(tiny_recipe, tmp_path, monkeypatch):
    # Each process attacks its own share of a batch, so only an attack of no size is comparable.
    settings = ["training.steps=8", "adversary.share=0.5", "adversary.epsilon=1e-9"]
    train_tiny(tiny_recipe, tmp_path / "one", *settings)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    launcher = ["torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    command = ["bash2com_training", "train", tiny_recipe, "--out", tmp_path / "two"]
    subprocess.run(
        [sys.executable, "-m", *launcher, "--nproc-per-node=2", "-m", *command, "--set", *settings],
        check=True,
    )
    log = (tmp_path / "two" / loop.LOG).read_text()
    assert log.count("on cpu x 2") == log.count("finished at step 8") == 1
    assert validation_loss(tmp_path / "two") == pytest.approx(
        validation_loss(tmp_path / "one"), abs=2e-3
    )


def test_the_log_gives_the_stages_and_the_perturbation(tiny_run):
    log = (tiny_run / loop.LOG).read_text()
    assert "147 plain steps of 150" in log
    norms = [float(norm) for norm in re.findall(r"perturbation (\S+)", log)]
    # Four embedding tensors each reach the edge of their ball of radius 0.01.
    assert norms == [0, 0, pytest.approx(0.02)]


@pytest.mark.parametrize(
    ("metric", "scores", "share", "best", "last"),
    [
        ("loss", [3, 2, 4, 1, 2, 2, 0, 0], 0, 4, 6),
        ("bleu", [1, 5, 4, 4, 9, 9, 9, 9], 1, 2, 4),
        ("loss", [1, 2, 2, 2, 2, 2, 2, 2], 0.5, 1, 6),
    ],
)
def test_early_stopping(tiny_recipe, tmp_path, monkeypatch, metric, scores, share, best, last):
    remaining = iter(scores)
    monkeypatch.setattr(loop, "validate", lambda *_: {metric: next(remaining)})
    settings = ["training.steps=8", "validation.every=1", "validation.patience=2"]
    settings += [f"validation.metric={metric}", f"adversary.share={share}"]
    assert train_tiny(tiny_recipe, tmp_path, *settings).data["step"] == last
    assert Checkpoint.load(tmp_path / BEST).data["step"] == best


def test_a_run_can_be_lengthened_but_not_changed(tiny_recipe, tmp_path):
    epochs = ["training.steps=0", "training.batch_size=4"]
    assert train_tiny(tiny_recipe, tmp_path, *epochs, "training.epochs=1").data["step"] == 2
    assert train_tiny(tiny_recipe, tmp_path, *epochs, "training.epochs=2.5").data["step"] == 5
    with pytest.raises(TrainingError, match=r"holds a run with model\.masa = lstm, not gru"):
        train_tiny(tiny_recipe, tmp_path, *epochs, "model.masa=gru")


def test_validation_by_bleu(tiny_recipe, tiny_run, tmp_path):
    settings = [f"model.start_from={tiny_run}", "training.steps=1", "training.learning_rate=0"]
    settings += ["training.pretrained_learning_rate=0", "validation.metric=bleu"]
    train_tiny(tiny_recipe, tmp_path, *settings)
    scores = Checkpoint.load(tmp_path).data["validation"]
    assert (scores["bleu"], scores["exact"]) == (100, 1)


def test_the_schedule_rises_and_falls():
    shares = [rate_share(step, 6, warmup=0.34) for step in range(6)]
    assert shares == [0.5, 1, 1, 0.75, 0.5, 0.25]


def test_pretrained_and_new_weights_have_their_own_rates(tiny_run):
    network = Checkpoint.load(tiny_run).network
    recipe = Recipe(
        model=Model(vocabulary="compact"),
        training=Training(learning_rate=3, pretrained_learning_rate=1),
    )
    optimiser = make_optimiser(network, recipe)
    rates = {
        weight: group["peak"] for group in optimiser.param_groups for weight in group["params"]
    }
    for name, weight in network.named_parameters():
        assert rates[weight] == (1 if name.startswith("encoder.") else 3), name


def test_an_epoch_deals_every_example_once():
    examples = [Example([0] * (number % 9), [], str(number)) for number in range(103)]
    first, second = (epoch_batches(examples, 10, 0, epoch) for epoch in (0, 1))
    assert sorted(example for batch in first for example in batch) == sorted(examples)
    assert {len(batch) for batch in first} == {9, 10}
    assert first == epoch_batches(examples, 10, 0, 0) != second


def test_long_pairs_are_dropped_or_cut(tiny_run):
    model = Checkpoint.load(tiny_run)
    pairs = [Pair("ls " * 62, "list " * 15), Pair("ls " * 63, "list"), Pair("ls", "list " * 16)]
    (kept,) = encode_pairs(pairs, model, truncate=False)
    _, long_source, long_target = encode_pairs(pairs, model, truncate=True)
    assert (long_source.source, long_target.target) == (kept.source, kept.target)


def test_pairs_may_have_a_byte_order_mark_and_crlf(tiny_recipe, tmp_path):
    for name in ("train.jsonl", "valid.jsonl"):
        clean = (tiny_recipe.parent / "data" / name).read_bytes()
        (tmp_path / name).write_bytes(b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n"))
    assert read_splits(tmp_path) == (PAIRS, PAIRS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "at least one training pair"),
        ('\n{"source": "ls"}', 'train.jsonl, line 2: expected a JSON object with "source"'),
        ("ls", "train.jsonl, line 1"),
    ],
)
def test_bad_pairs_get_one_message(tiny_recipe, tmp_path, capsys, content, message):
    for name in ("train.jsonl", "valid.jsonl"):
        (tmp_path / name).write_text(content)
    command = ["train", str(tiny_recipe), "--out", str(tmp_path / "run")]
    assert main([*command, "--set", f"data.folder={tmp_path}"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
