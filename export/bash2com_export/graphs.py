"""The network as two ONNX graphs: the encoder with MASA, and one cached step of the decoder.

They are written out, not traced, so that attention is one fused operator and no shape is computed
at run time. The parity tests hold them to `Network`.
"""

import onnx
import torch
from onnx import TensorProto
from torch import Tensor, nn

from bash2com_export.builder import GraphBuilder
from bash2com_model.engine import cache_names
from bash2com_model.layers import Attention, DecoderLayer, Embeddings, EncoderLayer, Layer
from bash2com_model.masa import Masa
from bash2com_model.network import BANNED_LOGIT, Chooser, Network

FLOAT, INT32, INT64 = TensorProto.FLOAT, TensorProto.INT32, TensorProto.INT64

# Where each of ONNX's gates is found among PyTorch's.
_GATE_ORDER = {"LSTM": [0, 3, 1, 2], "GRU": [1, 0, 2]}


def encoder_graph(graph: GraphBuilder, network: Network) -> onnx.ModelProto:
    """Map source tokens to each decoder layer's keys and values, or for a chooser to scores."""
    shape = network.architecture.decoder
    tokens = graph.input("tokens", INT64, ["sentences", "length"])
    positions = graph.input("positions", INT64, ["length"])
    mask = graph.input("mask", INT32, ["sentences", "length"])

    embeddings = network.source_embeddings
    states = _embed(graph, embeddings, graph.lookup(embeddings.words.weight, tokens), positions)
    outputs = []
    for layer in network.encoder:
        assert isinstance(layer, EncoderLayer)
        (states,) = _self_attend(graph, layer, states, mask=mask)
        states = _feed_forward(graph, layer, states)
        outputs.append(states)
    memory = states if network.masa is None else _masa(graph, network.masa, outputs)

    if isinstance(network, Chooser):
        product = graph.node("MatMul", memory, graph.constant(network.scorer.weight.T))
        scores = graph.node("Add", product, graph.constant(network.scorer.bias))
        graph.output("scores", scores, FLOAT, ["sentences", "length", 1])
        return graph.finish("encoder")
    attentions = [layer.cross_attention for layer in _decoder_layers(network)]
    projections = [part for attention in attentions for part in (attention.key, attention.value)]
    head = shape.width // shape.heads
    names = cache_names("memory", shape.layers)
    for name, projected in zip(names, graph.linears(memory, projections), strict=True):
        split = graph.node("Reshape", projected, graph.constant([0, 0, shape.heads, head]))
        by_head = graph.node("Transpose", split, perm=[0, 2, 1, 3])
        graph.output(name, by_head, FLOAT, ["sentences", shape.heads, "length", head])
    return graph.finish("encoder")


def decoder_graph(graph: GraphBuilder, network: Network) -> onnx.ModelProto:
    """Extend each row by a token. `search.Step` explains rows, their parents and their owners."""
    shape = network.architecture.decoder
    head = shape.width // shape.heads
    tokens = graph.input("tokens", INT64, ["rows"])
    position = graph.input("position", INT64, [1])
    parents = graph.input("parents", INT64, ["rows"])
    owners = graph.input("owners", INT64, ["groups"])
    # The rows attend to the source in equal groups, one for each owner: [groups, -1, width].
    grouping = graph.input("grouping", INT64, [3])
    beam = graph.input("beam", INT64, [1])
    mask = graph.node("Gather", graph.input("mask", INT32, ["sentences", "length"]), owners)

    def rows_of(prefix: str, index: int, rows: str, batch: str, length: str) -> list[str]:
        # Rows are reordered inside the graph, so that the cache never has to leave the device.
        names = cache_names(prefix, shape.layers)[2 * index : 2 * index + 2]
        inputs = [graph.input(name, FLOAT, [batch, shape.heads, length, head]) for name in names]
        return [graph.node("Gather", name, rows) for name in inputs]

    table = network.target_embeddings.words.weight
    words = graph.lookup(table, graph.node("Unsqueeze", tokens, graph.constant([1])))
    states = _embed(graph, network.target_embeddings, words, position)  # [rows, 1, width]
    cache = []
    for index, layer in enumerate(_decoder_layers(network)):
        past = rows_of("past", index, parents, "past_rows", "steps")
        states, *present = _self_attend(graph, layer, states, past=past)
        cache += present
        memory = rows_of("memory", index, owners, "sentences", "length")
        states = _cross_attend(graph, layer, states, memory, mask, grouping)
        states = _feed_forward(graph, layer, states)
    if network.output_norm is not None:
        states = graph.norm(states, network.output_norm)

    bias = network.output_bias.detach().clone()
    bias[list(network.architecture.banned_tokens)] = BANNED_LOGIT
    logits = graph.node(
        "Squeeze", graph.affine(states, table, bias, tied=True), graph.constant([1])
    )
    scores, choices = graph.nodes(2, "TopK", graph.node("LogSoftmax", logits, axis=-1), beam)
    graph.output("scores", scores, FLOAT, ["rows", "choices"])
    graph.output("choices", choices, INT64, ["rows", "choices"])
    for name, value in zip(cache_names("present", shape.layers), cache, strict=True):
        graph.output(name, value, FLOAT, ["rows", shape.heads, "next_steps", head])
    return graph.finish("decoder")


def _decoder_layers(network: Network) -> list[DecoderLayer]:
    return [layer for layer in network.decoder if isinstance(layer, DecoderLayer)]


def _embed(graph: GraphBuilder, embeddings: Embeddings, words: str, positions: str) -> str:
    placed = graph.node("Gather", graph.constant(embeddings.positions.weight), positions)
    return graph.norm(graph.node("Add", words, placed), embeddings.norm)


def _branch_input(graph: GraphBuilder, layer: Layer, norm: nn.LayerNorm, states: str) -> str:
    return graph.norm(states, norm) if layer.norm_first else states


def _join(graph: GraphBuilder, layer: Layer, norm: nn.LayerNorm, states: str, branch: str) -> str:
    summed = graph.node("Add", states, branch)
    return summed if layer.norm_first else graph.norm(summed, norm)


def _attend(
    graph: GraphBuilder, attention: Attention, projected: list[str], mask: str, past: list[str]
) -> list[str]:
    """Return the attention's output and then, if there is a past, the grown keys and values."""
    inputs = [*projected, "", mask, *(["", *past] if past else [])]
    attended, *present = graph.nodes(
        1 + len(past), "MultiHeadAttention", *inputs, num_heads=attention.heads
    )
    return [graph.linear(attended, attention.output), *present]


def _self_attend(
    graph: GraphBuilder, layer: Layer, states: str, mask: str = "", past: list[str] | None = None
) -> list[str]:
    attention, norm = layer.attention, layer.attention_norm
    projected = graph.linears(
        _branch_input(graph, layer, norm, states), [attention.query, attention.key, attention.value]
    )
    attended, *present = _attend(graph, attention, projected, mask, past or [])
    return [_join(graph, layer, norm, states, attended), *present]


def _cross_attend(
    graph: GraphBuilder,
    layer: DecoderLayer,
    states: str,
    memory: list[str],
    mask: str,
    grouping: str,
) -> str:
    attention, norm = layer.cross_attention, layer.cross_attention_norm
    query = graph.linear(_branch_input(graph, layer, norm, states), attention.query)
    grouped = graph.node("Reshape", query, grouping)
    (attended,) = _attend(graph, attention, [grouped, *memory], mask, [])
    by_row = graph.node("Reshape", attended, graph.constant([-1, 1, attention.output.out_features]))
    return _join(graph, layer, norm, states, by_row)


def _feed_forward(graph: GraphBuilder, layer: Layer, states: str) -> str:
    norm = layer.feed_forward_norm
    expanded = graph.linear(_branch_input(graph, layer, norm, states), layer.expand)
    contracted = graph.linear(graph.node("Gelu", expanded), layer.contract)
    return _join(graph, layer, norm, states, contracted)


def _masa(graph: GraphBuilder, masa: Masa, outputs: list[str]) -> str:
    recurrent, first = masa.recurrent, graph.constant([0])
    operator = "GRU" if isinstance(recurrent, nn.GRU) else "LSTM"

    def gates(name: str) -> Tensor:
        """Return [directions, gates * width, ...] in ONNX's order of gates."""
        order = _GATE_ORDER[operator]
        suffixes = ["", "_reverse"] if recurrent.bidirectional else [""]
        chunks = [getattr(recurrent, f"{name}_l0{end}").chunk(len(order)) for end in suffixes]
        return torch.stack([torch.cat([each[gate] for gate in order]) for each in chunks])

    layers = graph.node(  # [layers, sentences, length, width]
        "Concat", *(graph.node("Unsqueeze", output, first) for output in outputs), axis=0
    )
    states = graph.node(  # [layers, directions, sentences, width]
        operator,
        graph.node("Gather", layers, graph.constant(0), axis=2),
        graph.floats(gates("weight_ih")),
        graph.floats(gates("weight_hh")),
        graph.constant(torch.cat([gates("bias_ih"), gates("bias_hh")], dim=1)),
        hidden_size=recurrent.hidden_size,
        direction="bidirectional" if recurrent.bidirectional else "forward",
        linear_before_reset=1 if operator == "GRU" else None,
    )
    context = graph.constant(masa.context.view(-1, 1, recurrent.hidden_size))
    products = graph.node("Mul", graph.node("Tanh", states), context)
    scores = graph.node("ReduceSum", products, graph.constant([3]))
    scores = graph.node("ReduceSum", scores, graph.constant([1]), keepdims=0)
    weights = graph.node("Softmax", scores, axis=0)  # [layers, sentences, 1]
    weighted = graph.node("Mul", layers, graph.node("Unsqueeze", weights, graph.constant([3])))
    return graph.node("ReduceSum", weighted, first, keepdims=0)
