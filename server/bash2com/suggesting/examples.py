"""Finds the known commands whose requests are nearest to a new one, by the encoder's vectors."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bash2com.suggesting.request import Request

Vectors = NDArray[np.float32]

_SLOT = re.compile(r"§\d+")
_ANY_SLOT = "§"
_BLANKS = ("¿value", "¿file", "¿directory", "¿name", "¿number", "¿pattern")
_LEVELS = 127


def outline(output: str) -> str:
    """The network's output without the numbers of its slots, which differ between requests."""
    return _SLOT.sub(_ANY_SLOT, output)


def pattern(outlined: str, request: Request) -> list[list[str]]:
    """The tokens that may stand at each place. An operand is one of the request's, or is open."""

    def choices(token: str) -> list[str]:
        if token == _ANY_SLOT:
            return [*request.slots, *_BLANKS]
        return [token, *request.slots] if token.startswith("¿") else [token]

    return list(map(choices, outlined.split()))


@dataclass(frozen=True)
class Examples:
    outlines: Sequence[str]
    vectors: Vectors  # [outlines, width], each of length 1
    centre: Vectors
    # From the encoder's space to one in which requests for the same command are close.
    projection: Vectors

    def projected(self, encoded: Vectors) -> Vectors:
        return unit((encoded - self.centre) @ self.projection)

    def nearest(self, vector: Vectors, count: int) -> dict[str, float]:
        """Outlines with their cosines, nearest first."""
        cosines = self.vectors @ vector
        rows = np.argsort(-cosines, kind="stable")[:count]
        return {self.outlines[row]: float(cosines[row]) for row in rows}

    def saved(self) -> bytes:
        scaled = self.vectors / np.abs(self.vectors).max() * _LEVELS
        np.savez_compressed(
            file := io.BytesIO(),
            outlines=np.bytes_("\n".join(self.outlines).encode()),
            vectors=scaled.round().astype(np.int8),
            centre=self.centre,
            projection=self.projection.astype(np.float16),
        )
        return file.getvalue()

    @classmethod
    def read(cls, contents: bytes) -> Self:
        with np.load(io.BytesIO(contents)) as arrays:
            return cls(
                arrays["outlines"].item().decode().split("\n"),
                unit(arrays["vectors"].astype(np.float32)),
                arrays["centre"],
                arrays["projection"].astype(np.float32),
            )


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled
