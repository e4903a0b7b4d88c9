"""Finding out whether CUDA can work, quietly and before any large library is loaded."""

import contextlib
import ctypes
import io
import sys
from collections.abc import Callable

import onnxruntime

from bash2com_model.errors import DeviceError

PROVIDER = "CUDAExecutionProvider"
MEMORY = "cuda"

# The driver gives CUDA's version as 1000 * major + 10 * minor.
_OLDEST_CUDA = 13_000
# CUDA 13 cannot compile for older cards. Which newer ones have kernels depends on the wheel.
_OLDEST_CAPABILITY = (7, 5)
_CAPABILITY_ATTRIBUTES = (75, 76)  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR and _MINOR.


def check_driver() -> None:
    """Raise `DeviceError` if the driver alone shows that CUDA cannot work."""
    if PROVIDER not in onnxruntime.get_available_providers():
        raise DeviceError("this build of ONNX Runtime has no CUDA support")
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError as error:
        raise DeviceError("no NVIDIA driver is installed") from error
    # This comes before `cuInit`, which wakes the GPU.
    version = _ask(driver.cuDriverGetVersion)
    if version < _OLDEST_CUDA:
        raise DeviceError(
            f"the NVIDIA driver supports CUDA {version // 1000}.{version % 1000 // 10}, "
            "but CUDA 13 is needed (driver 580 or later)"
        )
    if driver.cuInit(0) or not _ask(driver.cuDeviceGetCount):
        raise DeviceError("the NVIDIA driver finds no GPU")
    gpu = _ask(driver.cuDeviceGet, 0)
    major, minor = (_ask(driver.cuDeviceGetAttribute, each, gpu) for each in _CAPABILITY_ATTRIBUTES)
    if (major, minor) < _OLDEST_CAPABILITY:
        raise DeviceError(
            f"the GPU has compute capability {major}.{minor}, but 7.5 or more is needed"
        )


def load_libraries() -> None:
    # This prints a line for each library that it cannot find.
    with contextlib.redirect_stdout(io.StringIO()):
        onnxruntime.preload_dlls()


def _ask(function: Callable[..., int], *arguments: int) -> int:
    """Call one of the driver's functions that write an integer through their first argument."""
    answer = ctypes.c_int()
    if status := function(ctypes.pointer(answer), *arguments):
        raise DeviceError(f"the NVIDIA driver answers with error {status}")
    return answer.value
