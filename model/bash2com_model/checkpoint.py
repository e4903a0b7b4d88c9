"""A checkpoint: one file with a network, its tokenizers and the record of how it was trained."""

import pickle
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import torch
from tokenizers import Tokenizer

from bash2com_model.errors import ModelError
from bash2com_model.layers import Shape
from bash2com_model.network import Architecture, Chooser, Network, built

FORMAT = 2  # Format 1 always has a decoder. A network that has one is still written as 1.
BEST = "best.pt"
LAST = "last.pt"

_MACHINE_PATH = re.compile(r"/|\\|~|\.\.[/\\]|[A-Za-z]:[/\\]")


@dataclass
class Checkpoint:
    """Everything that exporting needs and, in `state`, what resuming needs as well."""

    network: Network
    source_tokenizer: Tokenizer
    target_tokenizer: Tokenizer
    recipe: dict[str, Any]
    data: dict[str, Any]
    validation: list[tuple[str, str]]
    state: dict[str, Any] = field(default_factory=dict)

    def portable_recipe(self) -> dict[str, Any]:
        """Return the recipe to publish: a path that leaves the project keeps only its last part."""
        return {key: _portable(value) for key, value in self.recipe.items()}

    def save(self, path: Path) -> None:
        """Write the file, so that an interruption leaves the earlier one whole."""
        partial = path.with_suffix(".partial")
        contents = {
            "format": FORMAT if isinstance(self.network, Chooser) else 1,
            "architecture": asdict(self.network.architecture),
            "weights": self.network.state_dict(),
            "tokenizers": [self.source_tokenizer.to_str(), self.target_tokenizer.to_str()],
            "recipe": self.recipe,
            "data": self.data,
            "validation": [(source, target) for source, target in self.validation],
            "state": self.state,
        }
        torch.save(contents, partial)
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a checkpoint, or a run folder's best one, onto the CPU and in evaluation mode."""
        if path.is_dir():
            path = path / (BEST if (path / BEST).exists() else LAST)
        if not path.is_file():
            raise ModelError(f"There is no checkpoint at {path}.")
        try:
            contents = torch.load(path, map_location="cpu", weights_only=True)
            version = contents["format"]
        except (OSError, RuntimeError, EOFError, LookupError, pickle.UnpicklingError) as error:
            raise ModelError(f"{path} is damaged, or is not a checkpoint.") from error
        if version not in (1, FORMAT):
            raise ModelError(f"{path} has format {version}; this version reads up to {FORMAT}.")
        table = contents["architecture"]
        shapes = {stack: Shape(**table[stack]) for stack in ("encoder", "decoder")}
        network = built(Architecture(**table | shapes))
        network.load_state_dict(contents["weights"])
        source, target = map(Tokenizer.from_str, contents["tokenizers"])
        source.encode_special_tokens = target.encode_special_tokens = True
        records = (contents[key] for key in ("recipe", "data", "validation", "state"))
        return cls(network.eval(), source, target, *records)


def _portable(value: Any) -> Any:
    match value:
        case dict():
            return {key: _portable(item) for key, item in value.items()}
        case list():
            return [_portable(item) for item in value]
        case str() if _MACHINE_PATH.match(value):
            return Path(value).name
        case _:
            return value
