import ctypes
from types import SimpleNamespace

import onnxruntime
import pytest

from bash2com_model import cuda
from bash2com_model import runner as runner_module
from bash2com_model.errors import DeviceError
from bash2com_model.runner import Runner
from tiny_model import PAIRS

SOURCES, TARGETS = map(list, zip(*PAIRS, strict=True))


def best(runner, beam):
    return [found[0].text for found in runner.generate(SOURCES, beam)]


def driver(version=13_000, gpus=1, capability=(8, 6), start=0, status=0):
    """Stands in for NVIDIA's driver library."""

    def writing(answer):
        def function(pointer, *arguments):
            pointer.contents.value = answer(*arguments)
            return status

        return function

    return SimpleNamespace(
        cuDriverGetVersion=writing(lambda: version),
        cuInit=lambda _: start if version >= 13_000 else pytest.fail("the GPU was woken"),
        cuDeviceGetCount=writing(lambda: gpus),
        cuDeviceGet=writing(lambda ordinal: ordinal),
        cuDeviceGetAttribute=writing(lambda attribute, _: capability[attribute - 75]),
    )


@pytest.fixture
def install(monkeypatch):
    """Installs a driver, or none, and fails the test if NVIDIA's libraries are then loaded."""

    def install(library):
        def load(name):
            if library is None:
                raise OSError(name)
            return library

        monkeypatch.setattr(ctypes, "CDLL", load)

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [cuda.PROVIDER])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: pytest.fail("CUDA was loaded"))
    return install


@pytest.fixture
def good_driver(monkeypatch):
    monkeypatch.setattr(cuda, "check_driver", lambda: None)
    monkeypatch.setattr(cuda, "load_libraries", lambda: None)


@pytest.fixture
def cpu_as_gpu(monkeypatch, good_driver):
    """The CUDA graphs and the code that binds their buffers, with the CPU in the GPU's place."""
    monkeypatch.setattr(cuda, "PROVIDER", "CPUExecutionProvider")
    monkeypatch.setattr(cuda, "MEMORY", "cpu")


@pytest.fixture
def all_pairs_are_bulk(monkeypatch):
    monkeypatch.setattr(runner_module, "_BULK_SOURCES", len(SOURCES))
    monkeypatch.setattr(runner_module, "_WORK_WORTH_A_GPU", 1)


def break_gpu(monkeypatch, message="out of memory\nand a long trace"):
    def fail(*_):
        raise RuntimeError(message)

    monkeypatch.setattr(onnxruntime.InferenceSession, "run_with_iobinding", fail)


UNFIT = {
    "no NVIDIA driver is installed": None,
    "the NVIDIA driver supports CUDA 12.9, but CUDA 13 is needed (driver 580 or later)": driver(
        version=12_090
    ),
    "the NVIDIA driver finds no GPU": driver(start=100),
    "the NVIDIA driver answers with error 34": driver(status=34),
    "the GPU has compute capability 7.0, but 7.5 or more is needed": driver(capability=(7, 0)),
}


@pytest.mark.parametrize("reason", UNFIT)
def test_auto_stays_on_the_cpu_quietly(tiny_bundle, install, all_pairs_are_bulk, capfd, reason):
    install(UNFIT[reason])
    runner = Runner(tiny_bundle)
    assert best(runner, 1) == TARGETS
    assert (runner.device, runner.device_reason) == ("cpu", reason)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("reason", UNFIT)
def test_cuda_fails_in_one_line(tiny_bundle, install, reason):
    install(UNFIT[reason])
    with pytest.raises(DeviceError) as raised:
        Runner(tiny_bundle, "cuda")
    assert str(raised.value) == f"CUDA cannot be used: {reason}. Use the device auto or cpu."


@pytest.mark.parametrize("fit", [driver(capability=(7, 5)), driver(14_010, capability=(12, 0))])
def test_a_fit_driver_leads_on_to_the_libraries(tiny_bundle, install, fit):
    install(fit)
    with pytest.raises(pytest.fail.Exception, match="CUDA was loaded"):
        Runner(tiny_bundle, "cuda")


def test_a_card_without_kernels_is_named_as_the_cause(tiny_bundle, cpu_as_gpu, monkeypatch):
    break_gpu(monkeypatch, "CUDA error 209: no kernel image is available for execution")
    with pytest.raises(DeviceError, match="used: ONNX Runtime has no kernels for this GPU"):
        Runner(tiny_bundle, "cuda")


def test_single_sentences_never_touch_the_driver(tiny_bundle, all_pairs_are_bulk, monkeypatch):
    monkeypatch.setattr(cuda, "check_driver", lambda: pytest.fail("the driver was asked"))
    runner = Runner(tiny_bundle)
    assert [runner.generate([source], 4)[0][0].text for source in SOURCES] == TARGETS


def test_auto_takes_the_gpu_once_bulk_work_adds_up(
    tiny_bundle, cpu_as_gpu, all_pairs_are_bulk, monkeypatch
):
    runner = Runner(tiny_bundle)
    work = len(SOURCES) * runner.bundle.manifest.parameters
    monkeypatch.setattr(runner_module, "_WORK_WORTH_A_GPU", 2 * work)
    assert (best(runner, 1), runner.device) == (TARGETS, "cpu")
    assert (best(runner, 1), runner.device) == (TARGETS, "cuda")

    # Only bulk work notices that the GPU has broken.
    break_gpu(monkeypatch)
    assert (runner.generate(SOURCES[:1], 1)[0][0].text, runner.device) == (TARGETS[0], "cuda")
    assert (best(runner, 1), runner.device) == (TARGETS, "cpu")


def test_the_cpu_is_kept_when_asked_for(tiny_bundle, cpu_as_gpu, all_pairs_are_bulk):
    runner = Runner(tiny_bundle, "cpu")
    assert (best(runner, 1), runner.device) == (TARGETS, "cpu")


def test_unknown_device(tiny_bundle):
    with pytest.raises(DeviceError, match='There is no device "gpu"'):
        Runner(tiny_bundle, "gpu")


def test_a_provider_that_silently_gives_way_is_not_believed(tiny_bundle, good_driver, monkeypatch):
    load = onnxruntime.InferenceSession
    monkeypatch.setattr(
        onnxruntime,
        "InferenceSession",
        lambda path, options, **_: load(path, options, ["CPUExecutionProvider"]),
    )
    runner = Runner(tiny_bundle)
    runner.try_gpu()
    assert runner.device == "cpu"
    assert "libraries did not load" in runner.device_reason


@pytest.mark.parametrize("beam", [1, 4])
def test_the_cuda_graphs_write_the_same_sentences(tiny_bundle, cpu_as_gpu, beam):
    runner = Runner(tiny_bundle, "cuda")
    assert best(runner, beam) == TARGETS
    assert runner.device == "cuda"


def test_a_gpu_that_loads_but_cannot_run_is_not_used(tiny_bundle, cpu_as_gpu, monkeypatch):
    break_gpu(monkeypatch)
    runner = Runner(tiny_bundle)
    runner.try_gpu()
    assert (runner.device, runner.device_reason) == ("cpu", "out of memory")


def test_a_failure_in_mid_run_falls_back_to_the_cpu(tiny_bundle, cpu_as_gpu, monkeypatch):
    runner = Runner(tiny_bundle, "cuda")
    break_gpu(monkeypatch)
    assert best(runner, 2) == TARGETS
    assert runner.device == "cpu"
    assert runner.device_reason == "the GPU failed while running: out of memory"


@pytest.mark.parametrize("beam", [1, 4])
def test_on_a_real_gpu(tiny_bundle, beam):
    try:
        cuda.check_driver()
    except DeviceError as error:
        pytest.skip(f"needs a GPU: {error}")
    runner = Runner(tiny_bundle, "cuda")
    assert best(runner, beam) == TARGETS
    assert runner.device == "cuda", runner.device_reason
