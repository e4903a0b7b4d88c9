"""Measuring a network in training on pairs that it does not learn from."""

from collections.abc import Sequence

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from torch.nn import functional

from bash2com_model.checkpoint import Checkpoint
from bash2com_training.batches import Batch, Example
from bash2com_training.bleu import bleu, bleu_counts
from bash2com_training.decoding import generate
from bash2com_training.recipe import Validation

_BATCH_ROWS = 128


@torch.no_grad()
def validate(
    model: Checkpoint, examples: Sequence[Example], settings: Validation, accelerator: Accelerator
) -> dict[str, float]:
    """Return the loss per token, the share of pairs with every token right and, if asked, BLEU."""
    network = model.network.eval()
    mine = sorted(
        examples[accelerator.process_index :: accelerator.num_processes],
        key=lambda example: len(example.source) + len(example.target),
    )
    sums = np.zeros(3)
    for first in range(0, len(mine), _BATCH_ROWS):
        batch = Batch.of(mine[first : first + _BATCH_ROWS], network)
        logits = network(batch.source, batch.target)
        loss = functional.cross_entropy(logits, batch.labels, reduction="sum")
        wrong = batch.target.pad((logits.argmax(-1) != batch.labels)[:, None])
        sums += [float(loss), len(batch.labels), int((~wrong.any(1)).sum())]
    total, tokens, exact = np.sum(gather_object([sums]), axis=0).tolist()
    scores = {"loss": total / tokens, "exact": exact / len(examples)}
    if settings.metric == "bleu":
        comments = best_sentences(model, mine, settings.beam)
        counts = list(map(bleu_counts, comments, (example.reference for example in mine)))
        scores["bleu"] = bleu(np.sum(gather_object(counts), axis=0))
    network.train()
    return scores


def best_sentences(model: Checkpoint, examples: Sequence[Example], beam: int) -> list[str]:
    """Return the best sentence for each example, or an empty one where none ends in time."""
    found = generate([model], [[example.source for example in examples]], beam)
    return [candidates[0].text if candidates else "" for candidates in found]
