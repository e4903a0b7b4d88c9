"""Quantising weights, and the one file that holds them for all of a bundle's graphs."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper
from torch import Tensor

from bash2com_model.bundle import WEIGHTS

# AVX2 adds two products of an 8-bit activation and a weight in 16 bits, and saturates. Weights of
# 7 bits cannot reach that limit, so every processor computes the same sums.
_LARGEST_CODE = 63
_ALIGNMENT = 64


def quantise(matrix: Tensor) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """[rows, columns] → codes [rows, columns] and scales [rows]."""
    values = matrix.detach().numpy()
    scales = np.maximum(np.abs(values).max(-1), 1e-12) / _LARGEST_CODE
    return np.rint(values / scales[:, None]).astype(np.int8), scales.astype(np.float32)


class WeightFile:
    """ONNX external data, in which equal tensors are stored once."""

    def __init__(self) -> None:
        self.contents = bytearray()
        self._offsets: dict[bytes, int] = {}

    def add(self, name: str, array: NDArray[Any]) -> TensorProto:
        """Store an array, and return an initializer that points to it."""
        raw = array.tobytes()
        digest = hashlib.sha256(raw).digest()
        if digest not in self._offsets:
            self.contents += bytes(-len(self.contents) % _ALIGNMENT)
            self._offsets[digest] = len(self.contents)
            self.contents += raw
        tensor = TensorProto(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=TensorProto.EXTERNAL,
        )
        place = {"location": WEIGHTS, "offset": self._offsets[digest], "length": len(raw)}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        return tensor
