"""The command line: `python -m bash2com_export`."""

import argparse
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from bash2com_export.builder import Quantisation
from bash2com_export.export import PARITY_PAIRS, export
from bash2com_model.checkpoint import Checkpoint
from bash2com_model.errors import ModelError


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m bash2com_export", description="Turn a checkpoint into a bundle."
    )
    parser.add_argument("checkpoint", type=Path, help="a checkpoint, or a run's folder")
    parser.add_argument("out", type=Path, help="the bundle's folder")
    parser.add_argument("--quantisation", choices=get_args(Quantisation), default="int8")
    parser.add_argument(
        "--parity-pairs",
        type=int,
        default=PARITY_PAIRS,
        metavar="N",
        help="validation pairs to compare with PyTorch (default: %(default)s)",
    )
    arguments = parser.parse_args(argv)
    try:
        checkpoint = Checkpoint.load(arguments.checkpoint)
        bundle = export(checkpoint, arguments.out, arguments.quantisation, arguments.parity_pairs)
    except (ModelError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    size = sum((bundle.path / name).stat().st_size for name in bundle.manifest.checksums)
    manifest = bundle.manifest
    print(
        f"{bundle.path}: {manifest.encoder}, {manifest.parameters:,} weights, {size / 1e6:.1f} MB"
    )
    print("parity:", ", ".join(f"{name} {value}" for name, value in manifest.parity.items()))
    return 0


if __name__ == "__main__":
    # Unwinding removes the half-written bundle, which SIGTERM would otherwise leave behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main())
