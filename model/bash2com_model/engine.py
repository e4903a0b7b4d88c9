"""A bundle's two graphs, loaded on one device.

The CPU and CUDA share this code. Keys and values stay bound on the device from the encoder to the
last step; only token ids and each row's best scores cross to the host.
"""

import os
from collections.abc import Callable, Sequence

import numpy as np
import onnxruntime

from bash2com_model import cuda
from bash2com_model.bundle import GRAPHS, Bundle, Device
from bash2com_model.errors import Cancelled, DeviceError
from bash2com_model.search import Hypothesis, Indices, Scores, search

# Vectorised sums round differently over a ragged tail. With sources padded to whole vectors, the
# further padding that a longer neighbour in the batch brings changes no bit of a result.
_PADDING_MULTIPLE = 8
# Up to this width an operator ends sooner than a sleeping worker thread wakes.
_SINGLE_THREAD_WIDTH = 512
_FATAL_ONLY = 4

onnxruntime.disable_telemetry_events()
onnxruntime.set_default_logger_severity(_FATAL_ONLY)


def cache_names(prefix: str, layers: int) -> list[str]:
    """Name the key and the value tensor of each decoder layer, in the graphs' order."""
    return [f"{prefix}_{kind}_{layer}" for layer in range(layers) for kind in ("key", "value")]


class Engine:
    """Decodes batches of token ids. It keeps no state between calls, so threads may share it."""

    def __init__(self, bundle: Bundle, device: Device) -> None:
        self.device = device
        self._manifest = manifest = bundle.manifest
        if device == "cuda":
            cuda.prepare()
        self._encoder, self._decoder = (_load(bundle, name, device) for name in GRAPHS[device])
        self._memory, self._past, self._present = (
            cache_names(prefix, manifest.decoder_layers) for prefix in ("memory", "past", "present")
        )

    def decode(
        self, sources: Sequence[Sequence[int]], beam: int, cancelled: Callable[[], bool] | None
    ) -> list[list[Hypothesis]]:
        """Encode the sources as one batch and search for their sentences."""
        manifest = self._manifest
        binding = self._encode(sources)
        binding.bind_cpu_input("beam", np.array([beam], dtype=np.int64))
        shape = (len(sources), manifest.heads, 0, manifest.width // manifest.heads)
        for name in self._past:
            binding.bind_cpu_input(name, np.zeros(shape, dtype=np.float32))
        positions = iter(np.arange(manifest.target_limit, dtype=np.int64)[:, None])

        def step(tokens: Indices, parents: Indices, owners: Indices) -> tuple[Scores, Indices]:
            if cancelled is not None and cancelled():
                raise Cancelled
            binding.bind_cpu_input("tokens", tokens)
            binding.bind_cpu_input("position", next(positions))
            binding.bind_cpu_input("parents", parents)
            binding.bind_cpu_input("owners", owners)
            # Outputs are bound afresh, because their shapes change with every step.
            binding.bind_output("scores", "cpu")
            binding.bind_output("choices", "cpu")
            for name in self._present:
                binding.bind_output(name, self.device)
            self._decoder.run_with_iobinding(binding)
            scores, choices, *cache = binding.get_outputs()
            for name, value in zip(self._past, cache, strict=True):
                binding.bind_ortvalue_input(name, value)
            return scores.numpy().copy(), choices.numpy().copy()

        start, end = manifest.start_token, manifest.end_token
        return search(step, len(sources), beam, start, end, manifest.target_limit)

    def _encode(self, sources: Sequence[Sequence[int]]) -> onnxruntime.IOBinding:
        """Run the encoder, and return a binding of the decoder that holds its output."""
        longest = max(map(len, sources))
        length = min(longest + -longest % _PADDING_MULTIPLE, self._manifest.source_limit)
        tokens = np.zeros((len(sources), length), dtype=np.int64)
        mask = np.zeros((len(sources), length), dtype=np.int32)
        for row, source in enumerate(sources):
            tokens[row, : len(source)] = source
            mask[row, : len(source)] = 1
        encoding = self._encoder.io_binding()
        encoding.bind_cpu_input("tokens", tokens)
        encoding.bind_cpu_input("positions", np.arange(length, dtype=np.int64))
        encoding.bind_cpu_input("mask", mask)
        for name in self._memory:
            encoding.bind_output(name, self.device)
        self._encoder.run_with_iobinding(encoding)

        decoding = self._decoder.io_binding()
        decoding.bind_cpu_input("mask", mask)
        for name, value in zip(self._memory, encoding.get_outputs(), strict=True):
            decoding.bind_ortvalue_input(name, value)
        return decoding


def _load(bundle: Bundle, name: str, device: Device) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL_ONLY
    small = bundle.manifest.width <= _SINGLE_THREAD_WIDTH
    options.intra_op_num_threads = 1 if small else min(4, os.cpu_count() or 1)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Shapes never repeat from step to step, and an arena would hold a large batch's peak for good.
    options.enable_mem_pattern = False
    options.enable_cpu_mem_arena = False
    provider = cuda.PROVIDER if device == "cuda" else "CPUExecutionProvider"
    session = onnxruntime.InferenceSession(
        bundle.path / name, options, providers=[provider], enable_fallback=False
    )
    # ONNX Runtime takes the CPU without raising when a provider does not load.
    if provider not in session.get_providers():
        raise DeviceError("NVIDIA's libraries did not load (the extra bash2com[cuda] has them)")
    return session
