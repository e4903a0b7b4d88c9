import re
from dataclasses import asdict, replace
from pathlib import Path

import pytest

from bash2com_training.errors import TrainingError
from bash2com_training.recipe import Recipe, read_recipe

ROOT = Path(__file__).parents[2]
RECIPES = ROOT / "training" / "recipes"


def test_the_paper_recipe_has_the_published_settings():
    recipe = read_recipe(RECIPES / "paper.toml")
    model, training = recipe.model, recipe.training
    assert (model.encoder, model.decoder_layers) == ("microsoft/codebert-base", 6)
    assert (model.source_limit, model.target_limit) == (48, 64)
    assert (training.epochs, training.batch_size, training.learning_rate) == (50, 64, 2e-4)
    assert (recipe.adversary.method, recipe.adversary.attacks) == ("npgd", 3)
    assert (recipe.validation.metric, recipe.validation.patience) == ("bleu", 5)


def test_the_shipped_recipe_trains_masa_with_npgd_on_the_product_data():
    recipe = read_recipe(RECIPES / "shipped.toml")
    assert (recipe.data.source, recipe.model.masa) == ("product", "lstm")
    assert recipe.adversary.method == "npgd"


@pytest.mark.parametrize("path", sorted((RECIPES / "ablations").iterdir()), ids=lambda p: p.stem)
def test_an_ablation_changes_only_what_it_is_named_for(path):
    table, value = path.stem.split("-")
    small = read_recipe(RECIPES / "small.toml")
    masa, method = (value, "none") if table == "masa" else ("lstm", value)
    assert read_recipe(path) == replace(
        small,
        model=replace(small.model, masa=masa),
        adversary=replace(small.adversary, method=method),
    )


def test_overrides_are_toml_values_or_bare_text():
    overrides = ["seed=3", "model.dropout=0", "model.encoder=a/b", "data.options.tags=[1, 2]"]
    recipe = read_recipe(RECIPES / "paper.toml", overrides)
    assert (recipe.seed, recipe.model.dropout, recipe.model.encoder) == (3, 0.0, "a/b")
    assert recipe.data.options == {"tags": [1, 2]}


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.layers=2", "There is no setting model.layers."),
        ("model.masa=rnn", "model.masa: Input should be 'lstm', 'gru', 'bilstm' or 'off'."),
        ("training.steps=1.5", "training.steps: Input should be a valid integer."),
        ("training.steps=true", "training.steps: Input should be a valid integer."),
        ("training.steps=-1", "training.steps: Input should be greater than or equal to 0."),
        ("training.batch_size=0", "training.batch_size: Input should be greater than 0."),
        ("adversary.share=2", "adversary.share: Input should be less than or equal to 1."),
        ("model=3", "model: Input should be an object."),
        ("data.source=files", "needs data.folder"),
        ("seed", "is not of the form key=value"),
    ],
)
def test_bad_settings(override, message):
    with pytest.raises(TrainingError, match=re.escape(message)):
        read_recipe(RECIPES / "paper.toml", [override])


@pytest.mark.parametrize(
    ("text", "message"), [("seed =", "Cannot read the recipe"), ('extends = "a.toml"', "itself")]
)
def test_bad_files(tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(TrainingError, match=message):
        read_recipe(tmp_path / "a.toml")


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "training.md").read_text(encoding="utf-8")
    tables = {name: table for name, table in asdict(Recipe()).items() if name != "seed"}
    names = [f"`{name}.{key}`" for name, table in tables.items() for key in table]
    assert [name for name in names if name not in page] == []
