"""A bundle's encoder and decoder step, loaded on one device."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnxruntime

from bash2com_model import cuda
from bash2com_model.bundle import GRAPHS, Bundle
from bash2com_model.choices import pooling
from bash2com_model.devices import Device
from bash2com_model.errors import Cancelled, DeviceError
from bash2com_model.search import Hypothesis, Indices, Scores, Step, search

# Vectorised sums round differently over a ragged tail. With sources padded to whole vectors, the
# further padding that a longer neighbour in the batch brings changes no bit of a result.
_PADDING_MULTIPLE = 8
# Up to this width an operator is too short to share among more than two threads.
_SMALL_WIDTH = 512
_FATAL_ONLY = 4
_CHOICES = ["scores", "choices"]

onnxruntime.disable_telemetry_events()
onnxruntime.set_default_logger_severity(_FATAL_ONLY)


def cache_names(prefix: str, layers: int) -> list[str]:
    """Name the key and the value tensor of each decoder layer, in the graphs' order."""
    return [f"{prefix}_{kind}_{layer}" for layer in range(layers) for kind in ("key", "value")]


class Engine:
    """Decodes batches of token ids. It keeps no state between calls, so threads may share it."""

    def __init__(self, bundle: Bundle, device: Device, threads: int = 0) -> None:
        self.device = device
        self._manifest = manifest = bundle.manifest
        if device == "cuda":
            cuda.load_libraries()
        encoder, decoder = GRAPHS[device]
        self._encoder = _load(bundle, encoder, device, threads)
        self._decoder = None if manifest.chooses else _load(bundle, decoder, device, threads)
        self._memory, self._past, self._present = (
            cache_names(prefix, manifest.decoder_layers) for prefix in ("memory", "past", "present")
        )

    def decode(
        self, sources: Sequence[Sequence[int]], beam: int, cancelled: Callable[[], bool] | None
    ) -> list[list[Hypothesis]]:
        """Encode the sources as one batch and search for their sentences."""
        manifest, step = self._manifest, self.stepper(sources, beam, cancelled)
        start, end = manifest.start_token, manifest.end_token
        return search(step, len(sources), beam, start, end, manifest.target_limit)

    def stepper(
        self, sources: Sequence[Sequence[int]], beam: int, cancelled: Callable[[], bool] | None
    ) -> Step:
        """Encode the sources, and return the decoder's step, which gives `beam` tokens a row."""
        manifest, decoder = self._manifest, self._decoder
        assert decoder is not None
        inputs = self._encode(sources)
        inputs["beam"] = np.array([beam], dtype=np.int64)
        shape = (len(sources), manifest.heads, 0, manifest.width // manifest.heads)
        inputs |= dict.fromkeys(self._past, np.zeros(shape, dtype=np.float32))
        positions = iter(np.arange(manifest.target_limit, dtype=np.int64)[:, None])

        def step(tokens: Indices, parents: Indices, owners: Indices) -> tuple[Scores, Indices]:
            if cancelled is not None and cancelled():
                raise Cancelled
            # A lone sentence's beams share one copy of its keys and values.
            owners = owners[:1] if len(sources) == 1 else owners
            inputs["grouping"] = np.array([len(owners), -1, manifest.width], dtype=np.int64)
            inputs.update(tokens=tokens, position=next(positions), parents=parents, owners=owners)
            scores, choices, *cache = self._run(decoder, inputs, _CHOICES, self._present)
            inputs.update(zip(self._past, cache, strict=True))
            return scores, choices

        return step

    def choose(self, sources: Sequence[Sequence[int]]) -> list[Scores]:
        """The score of each source's options, from a network without a decoder."""
        (scores,) = self._run(self._encoder, self._padded(sources), ["scores"], [])
        end = self._manifest.end_token
        return [
            pooling(ids, end) @ row[: len(ids), 0] for ids, row in zip(sources, scores, strict=True)
        ]

    def embed(self, sources: Sequence[Sequence[int]]) -> Scores:
        """What the decoder reads, averaged over each source: [sources, layers * width]."""
        inputs = self._padded(sources)
        values = np.concatenate(self._run(self._encoder, inputs, self._memory[1::2], []), axis=1)
        shares = inputs["mask"] / inputs["mask"].sum(axis=1, keepdims=True)
        means = shares[:, None, None, :].astype(np.float32) @ values
        return np.reshape(means, (len(sources), -1))

    def _encode(self, sources: Sequence[Sequence[int]]) -> dict[str, Any]:
        """Run the encoder, and return the decoder's inputs that hold for every step."""
        inputs = self._padded(sources)
        memory = self._run(self._encoder, inputs, [], self._memory)
        return dict(zip(self._memory, memory, strict=True), mask=inputs["mask"])

    def _padded(self, sources: Sequence[Sequence[int]]) -> dict[str, Any]:
        longest = max(map(len, sources))
        length = min(longest + -longest % _PADDING_MULTIPLE, self._manifest.source_limit)
        tokens = np.zeros((len(sources), length), dtype=np.int64)
        mask = np.zeros((len(sources), length), dtype=np.int32)
        for row, source in enumerate(sources):
            tokens[row, : len(source)] = source
            mask[row, : len(source)] = 1
        return {"tokens": tokens, "positions": np.arange(length, dtype=np.int64), "mask": mask}

    def _run(
        self,
        session: onnxruntime.InferenceSession,
        inputs: dict[str, Any],
        fetched: list[str],
        kept: list[str],
    ) -> list[Any]:
        """Return the `fetched` outputs as arrays, then the `kept` ones, left on the device."""
        if self.device == "cpu":
            return list(session.run(fetched + kept, inputs))
        binding = session.io_binding()
        for name, value in inputs.items():
            if isinstance(value, np.ndarray):
                binding.bind_cpu_input(name, value)
            else:
                binding.bind_ortvalue_input(name, value)
        for name in fetched:
            binding.bind_output(name, "cpu")
        for name in kept:
            binding.bind_output(name, cuda.MEMORY)
        session.run_with_iobinding(binding)
        outputs: list[Any] = binding.get_outputs()
        return [value.numpy().copy() for value in outputs[: len(fetched)]] + outputs[len(fetched) :]


def _load(bundle: Bundle, name: str, device: Device, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL_ONLY
    threads = threads or (2 if bundle.manifest.width <= _SMALL_WIDTH else 4)
    options.intra_op_num_threads = min(threads, os.cpu_count() or 1)
    # Waking a worker takes longer than an operator, so workers spin, but only while a step runs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Shapes never repeat from step to step, and an arena would hold a large batch's peak for good.
    options.enable_mem_pattern = False
    options.enable_cpu_mem_arena = False
    if device == "cpu":
        # The graphs are fused already. Further passes slow the load and gain nothing here.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    provider = cuda.PROVIDER if device == "cuda" else "CPUExecutionProvider"
    session = onnxruntime.InferenceSession(
        bundle.path / name, options, providers=[provider], enable_fallback=False
    )
    # ONNX Runtime takes the CPU without raising when a provider does not load.
    if provider not in session.get_providers():
        raise DeviceError("NVIDIA's libraries did not load (the `cuda` extra has them)")
    return session
