import { locateAll } from "./locate";
import { run, type RunOptions } from "./run";

// 3.14 comes after older ones, because Intel Macs and macOS 13 have no ONNX Runtime for it.
const VERSIONS = ["3.13", "3.12", "3.11", "3.14", "3", ""];
const NAMES =
  process.platform === "win32"
    ? ["python.exe", "py.exe"]
    : VERSIONS.map((version) => `python${version}`);
const PROBE =
  "import sys, ensurepip, venv; " +
  "assert sys.version_info >= (3, 11) and sys.maxsize > 2**32, sys.version";

/** The first installed Python that can hold the server. */
export async function findPython(options: RunOptions): Promise<string> {
  for (const python of NAMES.flatMap(locateAll)) {
    options.onLine(`Trying ${python}`);
    try {
      await run(python, ["-I", "-c", PROBE], options);
      return python;
    } catch {
      options.signal.throwIfAborted();
    }
  }
  throw new Error(
    "It needs a 64-bit Python 3.11 or later with venv, and there is none on the PATH. " +
      "Install one from python.org or, on Debian and Ubuntu, the package python3-venv",
  );
}
