"""Finding out whether CUDA can work, quietly and before any large library is loaded."""

import contextlib
import ctypes
import io
import sys

import onnxruntime

from bash2com_model.errors import DeviceError

PROVIDER = "CUDAExecutionProvider"
MEMORY = "cuda"


def prepare() -> None:
    """Load NVIDIA's libraries, or raise `DeviceError` with the reason why CUDA cannot work."""
    if PROVIDER not in onnxruntime.get_available_providers():
        raise DeviceError("this build of ONNX Runtime has no CUDA support")
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError as error:
        raise DeviceError("no NVIDIA driver is installed") from error
    count = ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)) or not count.value:
        raise DeviceError("the NVIDIA driver finds no GPU")
    # This prints a line for each library that it cannot find.
    with contextlib.redirect_stdout(io.StringIO()):
        onnxruntime.preload_dlls()
