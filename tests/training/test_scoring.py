import csv
import json
import math

import pytest

from bash2com_training import bootstrap, scoring
from bash2com_training.__main__ import main
from bash2com_training.baselines import bm25, nngen
from bash2com_training.bleu import bleu, bleu_counts
from bash2com_training.corpora import Pair
from bash2com_training.errors import TrainingError
from tiny_model import PAIRS


@pytest.fixture
def corpora(tmp_path):
    """A stand-in for the paper's split, in which the last two test commands are unseen."""
    (tmp_path / "bashexplainer").mkdir()
    splits = {"train": PAIRS[:5], "valid": PAIRS[:5], "test": PAIRS, "test_hyp": []}
    for name, pairs in splits.items():
        with (tmp_path / "bashexplainer" / f"{name}.csv").open("w", encoding="utf-8") as file:
            csv.writer(file).writerows([("code", "nl"), *pairs])
    return tmp_path


def skip_without_scorers(meteor):
    try:
        scoring.require_scorers(meteor)
    except TrainingError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize(
    ("comment", "reference", "expected"),
    [
        ("a b c d", "a b c d", 100),
        ("a b c d", "a b c d e f", 100 * math.exp(1 - 6 / 4)),
        ("a b c d a", "a b c d", 100 * (4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25),
        ("", "a b c d", 0),
    ],
)
def test_bleu(comment, reference, expected):
    assert bleu(bleu_counts(comment, reference)) == pytest.approx(expected)


def test_nngen_tells_equal_bags_of_words_apart_by_their_order():
    train = [Pair("sort | uniq", "sorted first"), Pair("uniq | sort", "sorted last")]
    assert nngen(train, ["uniq | sort -r", "sort | uniq -c"]) == ["sorted last", "sorted first"]


def test_bm25_prefers_rare_words_and_short_commands():
    train = [
        Pair("find a", "a"),
        Pair("find b", "b"),
        Pair("du c d", "long"),
        Pair("du c", "short"),
    ]
    train += [Pair("find e", "e")]
    assert bm25(train, ["find du", "find b"]) == ["short", "b"]


def test_one_command_trains_predicts_and_scores(tiny_recipe, corpora, tmp_path):
    skip_without_scorers(meteor=True)
    results = tmp_path / "results"
    command = ["reproduce", tiny_recipe, "--out", tmp_path / "run", "--results", results]
    command += ["--corpora", corpora, "--beam", "2", "--set", "data.source=paper"]
    assert main(list(map(str, command))) == 0
    comments = (results / scoring.COMMENTS).read_text(encoding="utf-8").splitlines()
    assert comments[:5] == [pair.target for pair in PAIRS[:5]]
    scores = json.loads((results / scoring.SCORES).read_text())
    assert [scores[rows]["rows"] for rows in ("all", "seen", "unseen")] == [7, 5, 2]
    assert [scores["seen"][name] for name in ("BLEU-4", "METEOR", "ROUGE-L")] == [100] * 3
    counts = sum(map(bleu_counts, comments, (pair.target for pair in PAIRS)))
    assert scores["all"]["BLEU-4"] == round(bleu(counts), 2) < 100


def test_paired_bootstrap(corpora, tmp_path):
    skip_without_scorers(meteor=False)
    right, flawed = tmp_path / "right", tmp_path / "flawed"
    scoring.write_comments(right, [pair.target for pair in PAIRS])
    scoring.write_comments(flawed, ["wrong", *(pair.target for pair in PAIRS[1:])])
    assert set(bootstrap.compare(flawed, flawed, corpora).values()) == {(0, 0, 0)}
    # One row in seven is lost; a resample holds it from none to three times.
    difference = bootstrap.compare(right, flawed, corpora)["ROUGE-L"]
    assert difference == pytest.approx((100 / 7, 0, 300 / 7))
    scoring.write_comments(flawed, ["one line"])
    with pytest.raises(TrainingError, match="has 1 lines, but the test split has 7"):
        bootstrap.compare(right, flawed, corpora)


def test_the_interval_of_one_system(corpora, tmp_path, capsys):
    skip_without_scorers(meteor=False)
    scoring.write_comments(tmp_path, ["wrong", *(pair.target for pair in PAIRS[1:])])
    command = ["interval", str(tmp_path), "--corpora", str(corpora)]
    assert main(command) == 0
    assert "ROUGE-L: 85.71, 95% interval 57.14 to 100.00\n" in capsys.readouterr().out
    assert main([*command, "--rows", "unseen"]) == 0
    assert "ROUGE-L: 100.00, 95% interval 100.00 to 100.00\n" in capsys.readouterr().out


def test_the_report_plots_the_ablations_that_have_results(corpora, tmp_path, capsys):
    skip_without_scorers(meteor=True)
    results, plot = tmp_path / "results", tmp_path / "plot.svg"
    for name, cut in [("masa-off", 1), ("adversary-none", 0)]:
        scoring.write_comments(results / name, [p.target.split(" ", cut)[-1] for p in PAIRS])
        scoring.score(results / name, corpora)
    assert main(["report", str(results), "--plot", str(plot), "--corpora", str(corpora)]) == 0
    printed = capsys.readouterr().out
    assert "| LSTM | +" in printed
    assert "Table 7" not in printed
    assert "Table 8" in plot.read_text()


def test_the_bootstrap_starts_from_the_scorers_own_figures(corpora, tmp_path):
    skip_without_scorers(meteor=True)
    comments = [PAIRS[0].target, "create directory §1 and more", "copy §2 to §1", "files", ""]
    scoring.write_comments(tmp_path, [*comments, *(pair.target for pair in PAIRS[5:])])
    scores = scoring.score(tmp_path, corpora)
    for rows in ("all", "seen"):
        for name, samples in bootstrap.resampled(tmp_path, corpora, rows).items():
            assert samples[0] == pytest.approx(scores[rows][name], abs=0.006)


@pytest.mark.parametrize("way", ["--consensus", "--average"])
def test_several_networks_predict_together(tiny_run, corpora, tmp_path, way):
    skip_without_scorers(meteor=False)
    command = ["predict", tiny_run, tiny_run, way, "--beam", 2, "--corpora", corpora]
    assert main(list(map(str, [*command, "--results", tmp_path]))) == 0
    assert scoring.read_comments(tmp_path, 7)[:5] == [pair.target for pair in PAIRS[:5]]
    assert len(json.loads((tmp_path / "recipe.json").read_text())["members"]) == 2
