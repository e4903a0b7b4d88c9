"""Check that the dependencies install from wheels on each platform and Python that we name.

Only metadata is fetched, from the index that pip is configured for. It needs `uv`.
"""

import ast
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

PYPROJECT = Path(__file__).parents[1] / "pyproject.toml"
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
RUNTIMES = {"onnxruntime", "onnxruntime-gpu"}


class Platform(NamedTuple):
    name: str
    target: str
    pythons: tuple[str, ...] = PYTHONS
    macos: str = "13.0"


PLATFORMS = (
    Platform("Linux x86_64", "x86_64-manylinux_2_28"),
    Platform("Linux aarch64", "aarch64-manylinux_2_28"),
    Platform("Windows x64", "x86_64-pc-windows-msvc"),
    Platform("macOS 14, Arm", "aarch64-apple-darwin", macos="14.0"),
    # Their last ONNX Runtime is older than Python 3.14.
    Platform("macOS 13, Arm", "aarch64-apple-darwin", PYTHONS[:3]),
    Platform("macOS 13, Intel", "x86_64-apple-darwin", PYTHONS[:3]),
)


class Unresolved(Exception):
    pass


def index_of_pip() -> dict[str, str]:
    """Pip's index as uv's setting, since uv reads none of pip's configuration."""
    listed = subprocess.check_output([sys.executable, "-m", "pip", "config", "list"], text=True)
    settings = dict(line.split("=", 1) for line in listed.splitlines())
    for section in (":env:", "install", "global"):
        if address := settings.get(f"{section}.index-url"):
            return {"UV_DEFAULT_INDEX": ast.literal_eval(address)}
    return {}


def resolve(platform: Platform, python: str, index: dict[str, str], *options: str) -> set[str]:
    command = [sys.executable, "-m", "uv", "pip", "compile", str(PYPROJECT), *options]
    command += ["--python-platform", platform.target, "--python-version", python]
    command += ["--no-python-downloads", "--system-certs", "--no-header", "--no-annotate"]
    environment = os.environ | index | {"MACOSX_DEPLOYMENT_TARGET": platform.macos}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise Unresolved(done.stderr.strip())
    return set(done.stdout.split())


def runtime_on(platform: Platform, python: str, index: dict[str, str]) -> str:
    """The one ONNX Runtime that is installed there, if everything has a wheel."""
    wheels = resolve(platform, python, index, "--only-binary", ":all:")
    # Pip takes the newest release even when only an older one has a wheel.
    if built := resolve(platform, python, index) - wheels:
        raise Unresolved(f"pip would build from source: {', '.join(sorted(built))}")
    runtimes = [pin for pin in wheels if pin.partition("==")[0] in RUNTIMES]
    if len(runtimes) != 1:
        raise Unresolved(f"there must be one ONNX Runtime, not {runtimes}")
    return runtimes[0]


def main() -> int:
    index, status = index_of_pip(), 0
    with ThreadPoolExecutor(4) as pool:
        checks = {
            f"{platform.name}, Python {python}": pool.submit(runtime_on, platform, python, index)
            for platform in PLATFORMS
            for python in platform.pythons
        }
        for label, check in checks.items():
            try:
                print(f"{label}: {check.result()}", flush=True)
            except Unresolved as error:
                print(f"{label}: FAILED: {error}", flush=True)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
