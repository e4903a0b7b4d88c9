"""Recipes: the TOML files that say what to train, on what, and how."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from bash2com_training.errors import TrainingError


@dataclass(frozen=True)
class Data:
    source: Literal["paper", "files", "product", "requests"] = "paper"
    folder: str = ""
    neighbours: int = 0
    overlong: Literal["drop", "truncate"] = "drop"
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Model:
    encoder: str = "microsoft/codebert-base"
    vocabulary: Literal["encoder", "compact", "pieces"] = "encoder"
    min_count: int = 1
    masa: Literal["lstm", "gru", "bilstm", "off"] = "lstm"
    decoder_layers: int = 6
    decoder_heads: int = 0
    feed_forward: int = 2048
    norm_first: bool = False
    dropout: float = 0.1
    source_limit: int = 64
    target_limit: int = 64
    start_from: str = ""


@dataclass(frozen=True)
class Training:
    epochs: float = 1.0
    steps: int = 0
    batch_size: int = 64
    learning_rate: float = 2e-4
    pretrained_learning_rate: float = 2e-4
    warmup: float = 0.1
    weight_decay: float = 0.01
    label_smoothing: float = 0.0
    clip: float = 1.0
    precision: Literal["fp32", "bf16"] = "fp32"
    checkpoint_minutes: float = 3.0


@dataclass(frozen=True)
class Adversary:
    method: Literal["none", "fgsm", "fgm", "pgd", "npgd"] = "none"
    share: float = 1.0
    attacks: int = 3
    alpha: float = 0.3
    epsilon: float = 0.01


@dataclass(frozen=True)
class Validation:
    metric: Literal["loss", "bleu"] = "loss"
    every: int = 0
    pairs: int = 0
    beam: int = 1
    patience: int = 0


@dataclass(frozen=True)
class Recipe:
    """docs/training.md explains every setting."""

    seed: int = 0
    data: Data = field(default_factory=Data)
    model: Model = field(default_factory=Model)
    training: Training = field(default_factory=Training)
    adversary: Adversary = field(default_factory=Adversary)
    validation: Validation = field(default_factory=Validation)


_POSITIVE = {
    "adversary.attacks",
    "model.decoder_layers",
    "model.feed_forward",
    "model.min_count",
    "model.source_limit",
    "model.target_limit",
    "training.batch_size",
    "training.epochs",
    "validation.beam",
}
_SHARES = {"adversary.share", "model.dropout", "training.label_smoothing", "training.warmup"}
_KINDS = {
    bool: "true or false",
    dict: "a table",
    float: "a number",
    int: "a whole number",
    str: "text",
}


def read_recipe(path: Path, overrides: Sequence[str] = ()) -> Recipe:
    """Read a recipe over the one that it `extends`, then apply `table.key=value` overrides."""
    table = _read_table(path, ())
    for override in overrides:
        name, equals, text = override.partition("=")
        if not equals:
            raise TrainingError(f'"{override}" is not of the form key=value.')
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text  # A shell has taken the quotes off.
        for key in reversed(name.split(".")):
            value = {key: value}
        table = _merge(table, value)
    return recipe_from(table)


def recipe_from(table: dict[str, Any]) -> Recipe:
    """Check a table of settings, and fill in the defaults."""
    recipe: Recipe = _convert(Recipe, table, "")
    if recipe.data.source == "files" and not recipe.data.folder:
        raise TrainingError('The data source "files" needs data.folder.')
    return recipe


def _read_table(path: Path, extending: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in extending:
        raise TrainingError(f"The recipe {path} extends itself.")
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise TrainingError(f"Cannot read the recipe {path}: {error}") from error
    if "extends" not in table:
        return table
    base = path.parent / str(table.pop("extends"))
    return _merge(_read_table(base, (*extending, path.resolve())), table)


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if nested else value
    return merged


def _convert(kind: Any, value: Any, name: str) -> Any:
    if get_origin(kind) is Literal:
        if value not in get_args(kind):
            raise TrainingError(f"{name} must be one of {', '.join(get_args(kind))}, not {value}.")
        return value
    if kind is float and type(value) is int:
        value = float(value)
    expected = dict if is_dataclass(kind) else get_origin(kind) or kind
    if type(value) is not expected:
        raise TrainingError(f"{name} must be {_KINDS[expected]}, not {value!r}.")
    if isinstance(kind, type) and is_dataclass(kind):
        known = {setting.name: setting.type for setting in fields(kind)}
        prefix = f"{name}." if name else ""
        if unknown := sorted(value.keys() - known.keys()):
            raise TrainingError(
                f"There is no setting {prefix}{unknown[0]}. There are: {', '.join(known)}."
            )
        return kind(**{key: _convert(known[key], value[key], prefix + key) for key in value})
    if isinstance(value, int | float):
        _check_range(name, value)
    return value


def _check_range(name: str, value: float) -> None:
    if name in _SHARES and not 0 <= value <= 1:
        raise TrainingError(f"{name} must be from 0 to 1, not {value}.")
    if name in _POSITIVE and not value > 0:
        raise TrainingError(f"{name} must be above 0, not {value}.")
    if not value >= 0:
        raise TrainingError(f"{name} must be 0 or more, not {value}.")
