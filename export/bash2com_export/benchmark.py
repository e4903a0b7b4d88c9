"""Time a bundle against its checkpoint in eager PyTorch: `python -m bash2com_export.benchmark`."""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean, median

from bash2com_model.checkpoint import Checkpoint
from bash2com_model.errors import ModelError
from bash2com_model.runner import Runner


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m bash2com_export.benchmark")
    parser.add_argument("checkpoint", type=Path, help="a checkpoint, or a run's folder")
    parser.add_argument("bundle", type=Path, help="the bundle exported from it")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--beams", type=int, nargs="+", default=[1, 4, 10])
    parser.add_argument("--sentences", type=int, default=50)
    parser.add_argument(
        "--cpu-time", action="store_true", help="count processor time, for a busy machine"
    )
    arguments = parser.parse_args(argv)
    clock = time.process_time if arguments.cpu_time else time.perf_counter

    def milliseconds(work: Callable[[], object]) -> float:
        began = clock()
        work()
        return 1000 * (clock() - began)

    try:
        checkpoint = Checkpoint.load(arguments.checkpoint)
        runner = Runner(arguments.bundle, arguments.device)
        runner.generate([], 1)  # A network that writes nothing is refused.
    except ModelError as error:
        print(error, file=sys.stderr)
        return 1
    network = checkpoint.network.to(runner.device)
    sources = list(dict.fromkeys(text for text, _ in checkpoint.validation if runner.fits(text)))
    sources = sources[: arguments.sentences]
    ids = [checkpoint.source_tokenizer.encode(source).ids for source in sources]
    lengths = [len(found[0].tokens) for found in network.generate(ids, 1) if found]
    load = milliseconds(partial(Runner, arguments.bundle, arguments.device))
    print(
        f"{runner.bundle.manifest.encoder} on {runner.device}: loads in {load:.0f} ms; "
        f"{len(sources)} sentences of {fmean(map(len, ids)):.1f} tokens in, "
        f"{fmean(lengths or [0]):.1f} out"
    )
    print("beam  bundle ms  eager ms  speed-up  batched ms a sentence")
    for beam in arguments.beams:
        served = median(milliseconds(partial(runner.generate, [text], beam)) for text in sources)
        eager = median(milliseconds(partial(network.generate, [each], beam)) for each in ids)
        batched = milliseconds(partial(runner.generate, sources, beam)) / len(sources)
        print(f"{beam:4}  {served:9.1f}  {eager:8.1f}  {eager / served:8.1f}  {batched:21.1f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
