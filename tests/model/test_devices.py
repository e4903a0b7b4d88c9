import ctypes

import onnxruntime
import pytest

from bash2com_model import cuda
from bash2com_model.errors import DeviceError
from bash2com_model.runner import Runner
from tiny_model import PAIRS

SOURCES, TARGETS = map(list, zip(*PAIRS, strict=True))


def best(runner, beam):
    return [found[0].text for found in runner.generate(SOURCES, beam)]


@pytest.fixture
def no_driver(monkeypatch):
    def refuse(name):
        raise OSError(name)

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [cuda.PROVIDER])
    monkeypatch.setattr(ctypes, "CDLL", refuse)
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: pytest.fail("CUDA was loaded"))


@pytest.fixture
def cpu_as_gpu(monkeypatch):
    """The CUDA graphs and the code that binds their buffers, with the CPU in the GPU's place."""
    monkeypatch.setattr(cuda, "prepare", lambda: None)
    monkeypatch.setattr(cuda, "PROVIDER", "CPUExecutionProvider")
    monkeypatch.setattr(cuda, "MEMORY", "cpu")


def fail(*_):
    raise RuntimeError("out of memory\nand a long trace")


def test_auto_takes_the_cpu_quietly(tiny_bundle, no_driver, capfd):
    runner = Runner(tiny_bundle)
    assert (runner.device, runner.device_reason) == ("cpu", "no NVIDIA driver is installed")
    assert capfd.readouterr() == ("", "")


def test_cuda_without_a_gpu_is_an_error(tiny_bundle, no_driver):
    with pytest.raises(DeviceError, match="CUDA cannot be used: no NVIDIA driver is installed"):
        Runner(tiny_bundle, "cuda")


def test_unknown_device(tiny_bundle):
    with pytest.raises(DeviceError, match='There is no device "gpu"'):
        Runner(tiny_bundle, "gpu")


def test_a_provider_that_silently_gives_way_is_not_believed(tiny_bundle, monkeypatch):
    load = onnxruntime.InferenceSession
    monkeypatch.setattr(cuda, "prepare", lambda: None)
    monkeypatch.setattr(
        onnxruntime,
        "InferenceSession",
        lambda path, options, **_: load(path, options, ["CPUExecutionProvider"]),
    )
    runner = Runner(tiny_bundle)
    assert runner.device == "cpu"
    assert "libraries did not load" in runner.device_reason


@pytest.mark.parametrize("beam", [1, 4])
def test_the_cuda_graphs_write_the_same_sentences(tiny_bundle, cpu_as_gpu, beam):
    runner = Runner(tiny_bundle, "cuda")
    assert best(runner, beam) == TARGETS
    assert runner.device == "cuda"


def test_a_gpu_that_loads_but_cannot_run_is_not_used(tiny_bundle, cpu_as_gpu, monkeypatch):
    monkeypatch.setattr(onnxruntime.InferenceSession, "run_with_iobinding", fail)
    runner = Runner(tiny_bundle)
    assert (runner.device, runner.device_reason) == ("cpu", "out of memory")


def test_a_failure_in_mid_run_falls_back_to_the_cpu(tiny_bundle, cpu_as_gpu, monkeypatch):
    runner = Runner(tiny_bundle, "cuda")
    monkeypatch.setattr(onnxruntime.InferenceSession, "run_with_iobinding", fail)
    assert best(runner, 2) == TARGETS
    assert runner.device == "cpu"
    assert runner.device_reason == "the GPU failed while running: out of memory"


@pytest.mark.parametrize("beam", [1, 4])
def test_on_a_real_gpu(tiny_bundle, beam):
    try:
        cuda.prepare()
    except DeviceError as error:
        pytest.skip(f"needs a GPU: {error}")
    runner = Runner(tiny_bundle, "cuda")
    assert best(runner, beam) == TARGETS
    assert runner.device == "cuda", runner.device_reason
