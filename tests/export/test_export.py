import subprocess
import sys

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto

from bash2com_export import benchmark
from bash2com_export.__main__ import main
from bash2com_export.export import export
from bash2com_export.weights import quantise
from bash2com_model.bundle import FILES, GRAPHS, MANIFEST, WEIGHTS, Bundle
from bash2com_model.checkpoint import Checkpoint
from bash2com_model.runner import Runner
from tiny_model import PAIRS, train_tiny

SOURCES = [pair.source for pair in PAIRS]
FLOAT, INT8, INT32, INT64 = (getattr(TensorProto, n) for n in ("FLOAT", "INT8", "INT32", "INT64"))
# Types of first input for which ONNX Runtime's docs/OperatorKernels.md lists a CUDA kernel at
# opset 20. Look an operator up there before adding it.
CUDA_KERNELS = {
    **dict.fromkeys(
        [
            "Add",
            "GRU",
            "Gelu",
            "LSTM",
            "LayerNormalization",
            "LogSoftmax",
            "MatMul",
            "Mul",
            "MultiHeadAttention",
            "ReduceSum",
            "Softmax",
            "Tanh",
            "TopK",
        ],
        frozenset({FLOAT}),
    ),
    **dict.fromkeys(
        [
            "Cast",
            "Concat",
            "Gather",
            "Identity",
            "Reshape",
            "Split",
            "Squeeze",
            "Transpose",
            "Unsqueeze",
        ],
        frozenset({FLOAT, INT8, INT32, INT64}),
    ),
}


def assert_same_as_pytorch(checkpoint, bundle, beam, tolerance, keep=None):
    ids = [checkpoint.source_tokenizer.encode(source).ids for source in SOURCES]
    expected = [
        [
            (checkpoint.target_tokenizer.decode(tokens), pytest.approx(score, abs=tolerance))
            for tokens, score in found[:keep]
        ]
        for found in checkpoint.network.generate(ids, beam)
    ]
    assert all(expected)
    assert [found[:keep] for found in Runner(bundle, "cpu").generate(SOURCES, beam)] == expected


@pytest.mark.parametrize(
    "settings",
    [
        ["model.masa=lstm", "model.norm_first=false", "model.vocabulary=encoder"],
        ["model.masa=gru", "model.decoder_layers=1"],
        ["model.masa=bilstm", "model.decoder_heads=4"],
        ["model.masa=off", "model.norm_first=false"],
    ],
    ids=" ".join,
)
def test_unquantised_graphs_equal_pytorch(tiny_recipe, tmp_path, settings):
    limits = ["training.steps=40", "model.target_limit=40"]
    checkpoint = train_tiny(tiny_recipe, tmp_path / "run", *limits, *settings)
    if masa := checkpoint.network.masa:
        # Layers of nearly equal weight would hide a mistake in the recurrent network.
        masa.context.data *= 30
    bundle = export(checkpoint, tmp_path / "bundle", "none")
    assert_same_as_pytorch(checkpoint, bundle.path, beam=3, tolerance=1e-4)


def test_quantised_graphs_are_close_to_pytorch(tiny_run, tiny_bundle):
    assert_same_as_pytorch(Checkpoint.load(tiny_run), tiny_bundle, 3, tolerance=0.01, keep=1)


def test_each_row_has_its_own_scale_and_seven_bits():
    codes, scales = quantise(torch.tensor([[6.3, -2.0, 0.04], [0.0, -126.0, 3.1], [0.0, 0.0, 0.0]]))
    assert codes.tolist() == [[63, -20, 0], [0, -63, 2], [0, 0, 0]]
    np.testing.assert_allclose(scales, [0.1, 2.0, 0.0], atol=1e-7)


def test_every_cuda_operator_has_a_kernel_for_its_type(tiny_bundle):
    for name in GRAPHS["cuda"]:
        graph = onnx.load(tiny_bundle / name).graph
        types = {value.name: value.type.tensor_type.elem_type for value in graph.input}
        types |= {tensor.name: tensor.data_type for tensor in graph.initializer}
        for node in graph.node:
            kind = types[node.input[0]]
            assert kind in CUDA_KERNELS[node.op_type], node.name
            types |= dict.fromkeys(
                node.output, node.attribute[0].i if node.op_type == "Cast" else kind
            )


def test_a_wide_encoder_keeps_float_activations(tiny_run, tmp_path, monkeypatch):
    monkeypatch.setattr("bash2com_export.export._WIDEST_INTEGER_ENCODER", 16)
    assert export(Checkpoint.load(tiny_run), tmp_path).manifest.parity["exact_bundle"] == 1
    graphs = (onnx.load(tmp_path / name).graph for name in GRAPHS["cpu"])
    encoder, decoder = ({node.op_type for node in graph.node} for graph in graphs)
    assert "QuantizeLinear" in decoder - encoder


def test_both_devices_and_the_tied_table_share_their_weights(tiny_bundle):
    def offsets(name):
        graph = onnx.load(tiny_bundle / name, load_external_data=False).graph
        stored = [tensor for tensor in graph.initializer if tensor.external_data]
        return [tensor.external_data[1].value for tensor in stored if tensor.data_type == INT8]

    for cpu, cuda in zip(GRAPHS["cpu"], GRAPHS["cuda"], strict=True):
        assert offsets(cpu) == offsets(cuda)
    looked_up, *_, multiplied = offsets("decoder-cpu.onnx")
    assert looked_up == multiplied


def test_the_manifest_tells_how_the_bundle_was_made(tiny_bundle, tmp_path_factory):
    manifest = Bundle.open(tiny_bundle).manifest
    assert (manifest.format, manifest.encoder, manifest.quantisation) == (1, "tiny-bert", "int8")
    assert manifest.recipe["adversary"]["method"] == "npgd"
    assert (manifest.data["train_pairs"], manifest.data["step"]) == (7, 150)
    assert manifest.parity == {
        "pairs": 7,
        "same": 1,
        "score_gap": pytest.approx(0, abs=0.01),
        "exact_pytorch": 1,
        "exact_bundle": 1,
    }
    assert str(tmp_path_factory.getbasetemp()) not in (tiny_bundle / MANIFEST).read_text()


def test_the_command_repeats_an_export_and_keeps_other_files(tiny_run, tiny_bundle, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / WEIGHTS).write_text("old")
    assert main([str(tiny_run), str(tmp_path)]) == 0
    assert {path.name for path in tmp_path.iterdir()} == {*FILES, MANIFEST, "notes.txt"}
    assert Bundle.open(tmp_path).manifest == Bundle.open(tiny_bundle).manifest


def test_a_terminated_export_leaves_the_folder_as_it_was(tiny_run, tmp_path):
    (tmp_path / WEIGHTS).write_text("old")
    program = (
        "import runpy, signal, bash2com_export.export as export\n"
        "export.measure_parity = lambda *_: signal.raise_signal(signal.SIGTERM)\n"
        "runpy.run_module('bash2com_export', run_name='__main__')"
    )
    command = [sys.executable, "-c", program, tiny_run, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (130, "Interrupted.\n")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {WEIGHTS: "old"}


def test_the_command_explains_a_missing_checkpoint(tmp_path, capsys):
    assert main([str(tmp_path / "absent.pt"), str(tmp_path / "out")]) == 1
    assert capsys.readouterr().err == f"There is no checkpoint at {tmp_path / 'absent.pt'}.\n"


def test_the_benchmark_prints_a_row_for_each_beam(tiny_run, tiny_bundle, capsys):
    assert benchmark.main([str(tiny_run), str(tiny_bundle), "--beams", "1", "2"]) == 0
    heading, _, *rows = capsys.readouterr().out.splitlines()
    assert heading.startswith("tiny-bert on cpu")
    assert [row.split()[0] for row in rows] == ["1", "2"]
