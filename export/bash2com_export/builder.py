"""Writing an ONNX graph node by node, with weights stored as floats or as 8-bit blocks."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from bash2com_model.errors import ModelError

Quantisation = Literal["int8", "none"]
Dimensions = Sequence[int | str]

_OPSET = 20
_IR_VERSION = 10
_CONTRIB = "com.microsoft"
_CONTRIB_OPERATORS = ("MatMulNBits", "MultiHeadAttention")
_BLOCK_SIZES = (128, 64, 32, 16)
_ZERO_POINT = 128
# The CPU then multiplies in int8, scaling each row by itself. CUDA ignores this attribute.
_INT8_ARITHMETIC = 4


def quantise(matrix: Tensor) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """[rows, columns] → codes [rows, blocks, block size] and scales [rows, blocks]."""
    rows, columns = matrix.shape
    size = next((size for size in _BLOCK_SIZES if columns % size == 0), None)
    if size is None:
        raise ModelError(f"A layer {columns} wide cannot be quantised: it is no multiple of 16.")
    blocks = matrix.detach().numpy().reshape(rows, -1, size)
    scales = np.maximum(np.abs(blocks).max(-1), 1e-12) / 127
    codes = np.rint(blocks / scales[..., None]) + _ZERO_POINT
    return codes.astype(np.uint8), scales.astype(np.float32)


class GraphBuilder:
    """Methods take and return the names of values in the graph."""

    def __init__(self, quantisation: Quantisation) -> None:
        self._quantised = quantisation == "int8"
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []
        self._stored: dict[Tensor, tuple[str, str, int]] = {}

    def input(self, name: str, kind: int, shape: Dimensions) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: str, kind: int, shape: Dimensions) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, kind, shape))

    def constant(self, value: Tensor | NDArray[Any] | int | list[int]) -> str:
        if isinstance(value, Tensor):
            value = value.detach().numpy()
        elif not isinstance(value, np.ndarray):
            value = np.array(value, dtype=np.int64)
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value, name))
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        return self.nodes(1, operator, *inputs, **attributes)[0]

    def nodes(self, outputs: int, operator: str, *inputs: str, **attributes: Any) -> list[str]:
        """Add an operator with several outputs."""
        name = f"{operator}_{len(self._nodes)}"
        names = [f"{name}_{index}" for index in range(outputs)]
        domain = _CONTRIB if operator in _CONTRIB_OPERATORS else ""
        self._nodes.append(
            helper.make_node(operator, inputs, names, name, domain=domain, **attributes)
        )
        return names

    def affine(self, states: str, matrix: Tensor, bias: Tensor) -> str:
        """Return `states @ matrix.T + bias`."""
        if self._quantised:
            codes, scales, size = self._store(matrix)
            product = self.node(
                "MatMulNBits",
                states,
                codes,
                scales,
                N=matrix.shape[0],
                K=matrix.shape[1],
                bits=8,
                block_size=size,
                accuracy_level=_INT8_ARITHMETIC,
            )
        else:
            product = self.node("MatMul", states, self.constant(matrix.T))
        # The CPU provider folds this into the product; not every CUDA kernel takes a bias.
        return self.node("Add", product, self.constant(bias))

    def linear(self, states: str, layer: nn.Linear) -> str:
        return self.affine(states, layer.weight, layer.bias)

    def linears(self, states: str, layers: Sequence[nn.Linear]) -> list[str]:
        """Apply layers of one size to the same states, in a single product."""
        matrix = torch.cat([layer.weight for layer in layers])
        joined = self.affine(states, matrix, torch.cat([layer.bias for layer in layers]))
        return self.nodes(len(layers), "Split", joined, axis=-1, num_outputs=len(layers))

    def norm(self, states: str, layer: nn.LayerNorm) -> str:
        weights = map(self.constant, (layer.weight, layer.bias))
        return self.node("LayerNormalization", states, *weights, epsilon=layer.eps)

    def lookup(self, table: Tensor, indices: str) -> str:
        """[batch, length] → [batch, length, width]. A table also used by `affine` is kept once."""
        if not self._quantised:
            return self.node("Gather", self.constant(table), indices)
        codes, scales, _ = self._store(table)
        rows = (self.node("Gather", stored, indices) for stored in (codes, scales))
        return self._dequantise(*rows, shape=[0, 0, table.shape[1]])

    def weights(self, tensor: Tensor) -> str:
        """Store weights for an operator that needs floats. They are expanded as the graph loads."""
        if not self._quantised:
            return self.constant(tensor)
        codes, scales, _ = self._store(tensor.flatten(0, -2))
        return self._dequantise(codes, scales, list(tensor.shape))

    def finish(self, name: str) -> onnx.ModelProto:
        graph = helper.make_graph(self._nodes, name, self._inputs, self._outputs, self._constants)
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid(_CONTRIB, 1)]
        return helper.make_model(
            graph, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="bash2com"
        )

    def _store(self, matrix: Tensor) -> tuple[str, str, int]:
        if matrix not in self._stored:
            codes, scales = quantise(matrix)
            self._stored[matrix] = self.constant(codes), self.constant(scales), codes.shape[-1]
        return self._stored[matrix]

    def _dequantise(self, codes: str, scales: str, shape: list[int]) -> str:
        floats = self.node("Cast", codes, to=TensorProto.FLOAT)
        centred = self.node("Sub", floats, self.constant(np.array(_ZERO_POINT, dtype=np.float32)))
        scaled = self.node("Mul", centred, self.node("Unsqueeze", scales, self.constant([-1])))
        return self.node("Reshape", scaled, self.constant(shape))
