"""Recipes: the TOML files that say what to train, on what, and how."""

import json
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    ValidationError,
)

from bash2com_training.errors import TrainingError

Share = Annotated[float, Field(ge=0, le=1)]
_Kind = TypeVar("_Kind")


@dataclass(frozen=True)
class Data:
    source: Literal["paper", "files", "product", "requests"] = "paper"
    folder: str = ""
    neighbours: NonNegativeInt = 0
    overlong: Literal["drop", "truncate"] = "drop"
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Model:
    encoder: str = "microsoft/codebert-base"
    vocabulary: Literal["encoder", "compact", "pieces"] = "encoder"
    min_count: PositiveInt = 1
    masa: Literal["lstm", "gru", "bilstm", "off"] = "lstm"
    decoder_layers: NonNegativeInt = 6
    decoder_heads: NonNegativeInt = 0
    feed_forward: PositiveInt = 2048
    norm_first: bool = False
    dropout: Share = 0.1
    source_limit: PositiveInt = 64
    target_limit: PositiveInt = 64
    start_from: str = ""


@dataclass(frozen=True)
class Training:
    epochs: PositiveFloat = 1.0
    steps: NonNegativeInt = 0
    batch_size: PositiveInt = 64
    learning_rate: NonNegativeFloat = 2e-4
    pretrained_learning_rate: NonNegativeFloat = 2e-4
    warmup: Share = 0.1
    weight_decay: NonNegativeFloat = 0.01
    label_smoothing: Share = 0.0
    clip: NonNegativeFloat = 1.0
    precision: Literal["fp32", "bf16"] = "fp32"
    checkpoint_minutes: NonNegativeFloat = 3.0


@dataclass(frozen=True)
class Adversary:
    method: Literal["none", "fgsm", "fgm", "pgd", "npgd"] = "none"
    share: Share = 1.0
    attacks: PositiveInt = 3
    alpha: NonNegativeFloat = 0.3
    epsilon: NonNegativeFloat = 0.01


@dataclass(frozen=True)
class Validation:
    metric: Literal["loss", "bleu"] = "loss"
    every: NonNegativeInt = 0
    pairs: NonNegativeInt = 0
    beam: PositiveInt = 1
    patience: NonNegativeInt = 0


@dataclass(frozen=True)
class Recipe:
    """docs/training.md explains every setting."""

    seed: NonNegativeInt = 0
    data: Data = field(default_factory=Data)
    model: Model = field(default_factory=Model)
    training: Training = field(default_factory=Training)
    adversary: Adversary = field(default_factory=Adversary)
    validation: Validation = field(default_factory=Validation)


def read_recipe(path: Path, overrides: Sequence[str] = ()) -> Recipe:
    """Read a recipe over the one that it `extends`, then apply `table.key=value` overrides."""
    table = read_table(path)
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
    recipe = checked(Recipe, table)
    if recipe.data.source == "files" and not recipe.data.folder:
        raise TrainingError('The data source "files" needs data.folder.')
    return recipe


def checked(kind: type[_Kind], table: dict[str, Any]) -> _Kind:
    """Make a dataclass from a table, refusing unknown settings and values of another type."""
    # Strict validation takes a table for a dataclass only from JSON.
    text = json.dumps(table, default=str)
    try:
        return TypeAdapter(kind).validate_json(text, strict=True, extra="forbid")
    except ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(map(str, fault["loc"]))
        if fault["type"] == "unexpected_keyword_argument":
            raise TrainingError(f"There is no setting {name}.") from error
        raise TrainingError(f"{name}: {fault['msg']}.") from error


def read_table(path: Path, extending: tuple[Path, ...] = ()) -> dict[str, Any]:
    if path.resolve() in extending:
        raise TrainingError(f"The recipe {path} extends itself.")
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise TrainingError(f"Cannot read the recipe {path}: {error}") from error
    if "extends" not in table:
        return table
    base = path.parent / str(table.pop("extends"))
    return _merge(read_table(base, (*extending, path.resolve())), table)


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if nested else value
    return merged
