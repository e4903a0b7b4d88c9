"""What a bundle loses against the checkpoint that it came from."""

from operator import eq
from statistics import fmean
from typing import Any

import torch

from bash2com_model.checkpoint import Checkpoint
from bash2com_model.choices import joined
from bash2com_model.layers import Packed
from bash2com_model.runner import Runner

_BATCH = 32


def measure_parity(checkpoint: Checkpoint, runner: Runner, pairs: int) -> dict[str, Any]:
    """Decode up to `pairs` validation pairs greedily, in PyTorch and from the bundle.

    `same` is the share of equal, finished sentences, and `score_gap` the mean difference between
    their scores. `exact_*` are the shares that equal the reference.
    """
    if runner.bundle.manifest.chooses:
        return _of_choices(checkpoint, runner, checkpoint.validation[:pairs])
    fitting = [pair for pair in checkpoint.validation if runner.fits(pair[0])][:pairs]
    if not fitting:
        return {"pairs": 0}
    sources, references = zip(*fitting, strict=True)
    ids = [checkpoint.source_tokenizer.encode(source).ids for source in sources]
    eager = [
        (checkpoint.target_tokenizer.decode(found[0].tokens).strip(), found[0].score)
        if found
        else (None, 0.0)
        for first in range(0, len(ids), _BATCH)
        for found in checkpoint.network.generate(ids[first : first + _BATCH], 1)
    ]
    served = [found[0] if found else (None, 0.0) for found in runner.generate(sources, 1)]
    gaps = [
        abs(score - served_score)
        for (text, score), (served_text, served_score) in zip(eager, served, strict=True)
        if text is not None and text == served_text
    ]
    report = {
        "pairs": len(fitting),
        "same": len(gaps) / len(fitting),
        "score_gap": fmean(gaps or [0.0]),
    }
    for name, results in (("exact_pytorch", eager), ("exact_bundle", served)):
        report[name] = fmean(
            text == reference for (text, _), reference in zip(results, references, strict=True)
        )
    return {name: round(value, 5) for name, value in report.items()}


@torch.inference_mode()
def _of_choices(
    checkpoint: Checkpoint, runner: Runner, pairs: list[tuple[str, str]]
) -> dict[str, Any]:
    if not pairs:
        return {"pairs": 0}
    network, (sources, references) = checkpoint.network, zip(*pairs, strict=True)
    limit = network.architecture.source_limit
    packed = (
        Packed.of([joined(checkpoint.source_tokenizer, source, limit)], network.device)
        for source in sources
    )
    eager = [str(int(network(each, each).argmax())) for each in packed]
    served = [str(scores.index(max(scores))) for scores in runner.choose(sources)]
    compared = {
        "same": (eager, served),
        "exact_pytorch": (eager, references),
        "exact_bundle": (served, references),
    }
    shares = {name: round(fmean(map(eq, *sides)), 5) for name, sides in compared.items()}
    return {"pairs": len(pairs), **shares}
