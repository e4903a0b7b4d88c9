"""The `bash2com-lsp` command."""

import argparse
import gc
import os
import sys
from typing import NoReturn

from bash2com import __version__
from bash2com.lsp import faults

# Python's default of 5 ms would make a cached hover wait that long behind a background job.
_THREAD_SWITCH_SECONDS = 0.0005
# At the default of 700, collections take a visible share of loading and of long parses.
_OBJECTS_BETWEEN_COLLECTIONS = 10_000


def main() -> NoReturn:
    parser = argparse.ArgumentParser(
        prog="bash2com-lsp",
        description="Serve hovers and comments for Bash over the Language Server Protocol.",
    )
    parser.add_argument("--stdio", action="store_true", help="use standard input and output")
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    # Some clients add this on their own. The server ends when its input does, so it is not needed.
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)
    if parser.parse_args().version:
        print(f"bash2com-lsp {__version__}")
        sys.exit(0)

    # Native libraries print to descriptor 1, so the protocol gets a descriptor of its own.
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    faults.keep_scripts_out_of_logs()
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    # NumPy does no matrix work here, and its pool of threads is half the cost of importing it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    # Importing makes many objects and no garbage, so collecting meanwhile only costs time.
    gc.disable()
    from bash2com.lsp.quick_import import import_lsprotocol

    import_lsprotocol()
    from bash2com.lsp.server import Server

    server = Server()
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    status = server.serve(0, output)
    # A worker may be inside ONNX Runtime, and nothing that it holds needs saving.
    sys.stderr.flush()
    os._exit(status)
