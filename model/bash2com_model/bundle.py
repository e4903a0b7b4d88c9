"""A bundle: a folder with ONNX graphs, their weights, two tokenizers and a manifest."""

import hashlib
import json
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Self, get_origin

from bash2com_model.devices import Device
from bash2com_model.errors import BundleError

FORMAT = 2  # Format 1 always has a decoder. A bundle that has one is still written as 1.
SHIPPED = Path(__file__).parent / "shipped"
SHIPPED_SUGGESTER = SHIPPED.with_name("shipped_suggester")

MANIFEST = "manifest.json"
GRAPHS: dict[Device, tuple[str, str]] = {
    "cpu": ("encoder-cpu.onnx", "decoder-cpu.onnx"),
    "cuda": ("encoder-cuda.onnx", "decoder-cuda.onnx"),
}
WEIGHTS = "weights.bin"
SOURCE_TOKENIZER = "source-tokenizer.json"
TARGET_TOKENIZER = "target-tokenizer.json"
FILES = (*GRAPHS["cpu"], *GRAPHS["cuda"], WEIGHTS, SOURCE_TOKENIZER, TARGET_TOKENIZER)
# A suggesting bundle may have these too. They belong to it only if its manifest lists them.
EXTRAS = EXAMPLES, WORDS, RANKING = ("examples.npz", "words.npz", "ranking.json")


@dataclass(frozen=True)
class Manifest:
    """What a bundle holds and how it was made. The limits count tokens, end marks included."""

    format: int
    encoder: str
    quantisation: str
    parameters: int
    width: int
    heads: int
    decoder_layers: int
    source_limit: int
    target_limit: int
    widest_beam: int
    start_token: int
    end_token: int
    recipe: dict[str, Any]
    data: dict[str, Any]
    parity: dict[str, Any]
    checksums: dict[str, str]

    @property
    def chooses(self) -> bool:
        """Whether it has no decoder, and scores options where others write sentences."""
        return self.decoder_layers == 0

    def write(self, folder: Path) -> None:
        """Write the manifest into a bundle's folder."""
        text = json.dumps(asdict(self), indent=2, ensure_ascii=False)
        (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")


@dataclass(frozen=True)
class Bundle:
    """A bundle whose files match their checksums."""

    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, path: Path) -> Self:
        """Read the manifest and verify every file, or raise `BundleError`."""
        try:
            if not (path / MANIFEST).is_file():
                raise BundleError(f"There is no model bundle at {path}: {MANIFEST} is missing.")
            manifest = _read_manifest(path)
            for name in (
                *files(manifest.chooses),
                *(name for name in EXTRAS if name in manifest.checksums),
            ):
                if not (path / name).is_file():
                    raise damaged(path, f"{name} is missing")
                if checksum(path / name) != manifest.checksums.get(name):
                    raise damaged(path, f"{name} does not match its checksum")
        except OSError as error:
            raise BundleError(
                f"The model bundle at {path} cannot be read: {error.strerror}."
            ) from error
        return cls(path, manifest)

    def extra(self, name: str) -> bytes | None:
        """Return the contents of one of `EXTRAS`, or None if the bundle lacks it."""
        return (self.path / name).read_bytes() if name in self.manifest.checksums else None

    def with_extra(self, name: str, contents: bytes) -> Self:
        """Write one of `EXTRAS` into the bundle's folder, and list it in the manifest."""
        (self.path / name).write_bytes(contents)
        checksums = self.manifest.checksums | {name: checksum(self.path / name)}
        replace(self.manifest, checksums=checksums).write(self.path)
        return self.open(self.path)


def files(chooses: bool) -> tuple[str, ...]:
    """The files that every bundle of a kind has, beside its manifest."""
    of_a_decoder = (*(graphs[1] for graphs in GRAPHS.values()), TARGET_TOKENIZER)
    return tuple(name for name in FILES if not (chooses and name in of_a_decoder))


def checksum(path: Path) -> str:
    """Return a file's SHA-256, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def damaged(path: Path, cause: str) -> BundleError:
    """Return the error for a bundle that is there but cannot be used."""
    return BundleError(
        f"The model bundle at {path} is damaged: {cause}. Install or export it again."
    )


def _read_manifest(path: Path) -> Manifest:
    try:
        table = json.loads((path / MANIFEST).read_bytes())
    except ValueError as error:
        raise damaged(path, f"{MANIFEST} is not JSON") from error
    if not isinstance(table, dict):
        raise damaged(path, f"{MANIFEST} is not a JSON object")
    version = table.get("format")
    if isinstance(version, int) and version > FORMAT:
        raise BundleError(
            f"The model bundle at {path} has format {version}, newer than the format {FORMAT} "
            "that this version reads. Upgrade bash2com."
        )
    for field in fields(Manifest):
        kind: Any = get_origin(field.type) or field.type
        if not isinstance(table.get(field.name), kind):
            raise damaged(path, f'{MANIFEST} has no valid "{field.name}"')
    return Manifest(**{field.name: table[field.name] for field in fields(Manifest)})
