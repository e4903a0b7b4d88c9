"""Writing an ONNX graph node by node, with weights stored as floats or as integers."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from bash2com_export.weights import WeightFile, quantise

Quantisation = Literal["int8", "none"]
Dimensions = Sequence[int | str]

_OPSET = 20
_IR_VERSION = 10
_CONTRIB = "com.microsoft"
_CONTRIB_OPERATORS = ("MatMulIntegerToFloat", "MultiHeadAttention")
# Shapes and axes stay inside the graph, where shape inference can read them.
_INLINE_BYTES = 256


class GraphBuilder:
    """Methods take and return the names of values in the graph.

    Quantised weights are multiplied as `integers`, for which CUDA has no kernel, or else expanded
    to floats, which ONNX Runtime does once, on loading.
    """

    def __init__(self, file: WeightFile, quantisation: Quantisation, integers: bool) -> None:
        self._file = file
        self._quantised = quantisation == "int8"
        self._integer_products = self._quantised and integers
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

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
        inline = value.nbytes <= _INLINE_BYTES
        tensor = numpy_helper.from_array(value, name) if inline else self._file.add(name, value)
        self._constants.append(tensor)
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

    def affine(self, states: str, matrix: Tensor, bias: Tensor, tied: bool = False) -> str:
        """Return `states @ matrix.T + bias`. A `tied` matrix shares its bytes with `lookup`."""
        if not self._quantised:
            product = self.node("MatMul", states, self.constant(matrix.T))
            return self.node("Add", product, self.constant(bias))
        codes, scales = quantise(matrix)
        columns = self.node("Transpose", self.constant(codes)) if tied else self.constant(codes.T)
        if self._integer_products:
            product = self._integer_product(states, columns, self.constant(scales))
        else:
            product = self.node("MatMul", states, self._expand(columns, self.constant(scales)))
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
        """[batch, length] → [batch, length, width]."""
        if not self._quantised:
            return self.node("Gather", self.constant(table), indices)
        codes, scales = quantise(table)
        return self._expand(
            self.node("Gather", self.constant(codes), indices),
            self.node("Gather", self.constant(scales[:, None]), indices),
        )

    def floats(self, tensor: Tensor) -> str:
        """Store weights for an operator that needs floats. They are expanded as the graph loads."""
        if not self._quantised:
            return self.constant(tensor)
        codes, scales = quantise(tensor.flatten(0, -2))
        return self._expand(
            self.constant(codes.reshape(tensor.shape)),
            self.constant(scales.reshape(*tensor.shape[:-1], 1)),
        )

    def finish(self, name: str) -> onnx.ModelProto:
        graph = helper.make_graph(self._nodes, name, self._inputs, self._outputs, self._constants)
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid(_CONTRIB, 1)]
        return helper.make_model(
            graph, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="bash2com"
        )

    def _expand(self, codes: str, scales: str) -> str:
        return self.node("Mul", self.node("Cast", codes, to=TensorProto.FLOAT), scales)

    def _integer_product(self, states: str, columns: str, scales: str) -> str:
        """Give each row of `states` a scale of its own.

        ONNX Runtime's dynamic quantisation has one for the whole tensor, which would make a
        sentence depend on the others in its batch. `MatMulNBits` does not, but is slower on AVX2.
        """
        step = self.constant(np.array(1 / 127, dtype=np.float32))
        zero = self.constant(np.array(128, dtype=np.uint8))
        largest = self.node("ReduceMax", self.node("Abs", states), self.constant([-1]))
        codes = self.node("QuantizeLinear", self.node("Div", states, largest), step, zero)
        product = self.node("MatMulIntegerToFloat", codes, columns, step, scales, zero)
        return self.node("Mul", product, largest)
