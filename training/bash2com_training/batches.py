"""Pairs as token ids, and the seeded order in which they are batched."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from bash2com_model.checkpoint import Checkpoint
from bash2com_model.choices import joined
from bash2com_model.layers import Packed
from bash2com_model.network import Chooser, Network
from bash2com_training.corpora import Pair

# Pairs are sorted by length within pools of this many batches. Only attention pays for padding, so
# a small pool is enough, and it keeps a batch from holding one kind of sentence alone.
_POOL = 8


class Example(NamedTuple):
    """A source with its marks, a target without them, and the target's text."""

    source: list[int]
    target: list[int]
    reference: str


class Batch(NamedTuple):
    source: Packed
    target: Packed
    labels: Tensor  # [target tokens]: the token that follows each

    @classmethod
    def of(cls, examples: Sequence[Example], network: Network) -> Self:
        start, end = network.architecture.start_token, network.architecture.end_token
        source = Packed.of([example.source for example in examples], network.device)
        if isinstance(network, Chooser):
            chosen = torch.tensor(
                [example.target[0] for example in examples], device=network.device
            )
            return cls(source, Packed.of([[start]] * len(examples), network.device), chosen)
        labels = [token for example in examples for token in (*example.target, end)]
        return cls(
            source,
            Packed.of([[start, *example.target] for example in examples], network.device),
            torch.tensor(labels, device=network.device),
        )


def label_count(examples: Sequence[Example], network: Network) -> int:
    """A sentence has an end mark to predict too, and a choice has not."""
    return sum(len(each.target) + (not isinstance(network, Chooser)) for each in examples)


def encode_pairs(pairs: Sequence[Pair], model: Checkpoint, truncate: bool) -> list[Example]:
    """Tokenise pairs. One that passes a limit is cut short if `truncate`, and otherwise dropped."""
    limits = model.network.architecture
    if isinstance(model.network, Chooser):
        return _encode_choices(pairs, model)
    examples = []
    for pair in pairs:
        source = model.source_tokenizer.encode(pair.source).ids
        target = model.target_tokenizer.encode(pair.target, add_special_tokens=False).ids
        if truncate or (len(source) <= limits.source_limit and len(target) < limits.target_limit):
            source = [*source[:-1][: limits.source_limit - 1], source[-1]]
            examples.append(Example(source, target[: limits.target_limit - 1], pair.target))
    return examples


def _encode_choices(pairs: Sequence[Pair], model: Checkpoint) -> list[Example]:
    """A target is the number of the right option. If that one does not fit, the pair is dropped."""
    limits = model.network.architecture
    examples = (
        Example(joined(model.source_tokenizer, source, limits.source_limit), [int(target)], target)
        for source, target in pairs
    )
    return [each for each in examples if each.target[0] < each.source.count(limits.end_token)]


def batches_per_epoch(examples: int, size: int) -> int:
    return math.ceil(examples / size)


def epoch_batches(
    examples: Sequence[Example], size: int, seed: int, epoch: int
) -> list[list[Example]]:
    """Deal every example into batches of nearly `size`, in an order set by the arguments alone."""
    random = np.random.default_rng([seed, epoch])
    order = random.permutation(len(examples))
    lengths = np.array([len(example.source) + len(example.target) for example in examples])
    pools = np.arange(len(examples)) // (_POOL * size)
    order = order[np.lexsort((lengths[order], pools))]
    batches = np.array_split(order, batches_per_epoch(len(examples), size))
    return [[examples[row] for row in batches[index]] for index in random.permutation(len(batches))]
