import random

import pytest

from bash2com_export.export import export
from bash2com_model.bundle import MANIFEST, files
from bash2com_model.checkpoint import Checkpoint
from bash2com_model.choices import pooling
from bash2com_model.errors import ModelError
from bash2com_model.runner import Runner
from bash2com_training.corpora import Pair
from bash2com_training.headlines import labels, pairs
from bash2com_training.headlines.__main__ import renamed
from bash2com_training.splits import Splits, write_splits
from tiny_model import train_tiny

WORDS = ["list files", "directory", "copy files", "files"]


def choice(chance):
    """The option that copies is right, wherever it stands."""
    options = chance.sample(WORDS, len(WORDS))
    return Pair("\t".join(options), str(options.index("copy files")))


@pytest.fixture(scope="module")
def chooser(tiny_recipe, tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("chooser"), random.Random(0)
    write_splits(Splits(*([choice(chance) for _ in range(n)] for n in (64, 16))), folder / "data")
    settings = ["model.decoder_layers=0", "training.steps=60", f"data.folder='{folder}/data'"]
    train_tiny(tiny_recipe, folder / "run", *settings)
    return export(Checkpoint.load(folder / "run"), folder / "bundle")


def test_it_learns_to_choose_and_its_bundle_chooses_alike(chooser):
    parity = chooser.manifest.parity
    assert (parity["pairs"], parity["same"], parity["exact_bundle"]) == (16, 1, 1)
    (scores,) = Runner(chooser.path, "cpu").choose(["files\tcopy files\tdirectory"])
    assert scores.index(max(scores)) == 1


def test_its_bundle_has_no_decoder(chooser):
    assert chooser.manifest.format == 2
    assert {each.name for each in chooser.path.iterdir()} == {MANIFEST, *files(chooses=True)}
    with pytest.raises(ModelError, match="writes nothing"):
        Runner(chooser.path, "cpu").generate(["files"], 1)


def test_options_past_the_limit_get_no_score(chooser):
    long = "files " * 70
    scores = Runner(chooser.path, "cpu").choose([f"files\tdirectory\t{long}", f"{long}\tfiles"])
    assert list(map(len, scores)) == [2, 0]


def test_an_option_is_scored_by_its_own_tokens():
    assert pooling([0, 5, 1, 6, 7, 7, 1], end=1).tolist() == [
        [0, 1.5, 0.5, 0, 0, 0, 0],
        [0, 0, 0, 1.25, 0.25, 0.25, 0.25],
    ]


def test_labels_become_pairs_and_a_project_is_in_one_split(tmp_path, monkeypatch):
    labelled = {
        "a": '#> Make room for backups\n#= Create directory `$backup_dir`\nmkdir "$backup_dir"\n',
        "b": "#> Keep the file name\n#-\nname=${path##*/}\n",
    }
    for name, text in labelled.items():
        (tmp_path / f"{name}.sh").write_text(text)
    monkeypatch.setattr(labels, "FOLDER", tmp_path)
    headline, comment = sorted(pair for split in pairs.build_splits() for pair in split)
    assert headline.source.split("\t")[int(headline.target)].endswith("directory ` $ backup dir `")
    assert comment.source.startswith("¤none")
    assert comment.target == "0"


def test_a_variable_has_one_new_name_throughout_its_pair():
    before = [Pair("` $ log dir ` \t ` $ { log dir } `", "0"), Pair("` $ a ` ` $ b c `", "1")]
    first, second = renamed(before, random.Random(3))[0].source.replace("{ ", "").split("\t")
    assert first.strip() == second.replace("} ", "").strip() != "` $ log dir `"
