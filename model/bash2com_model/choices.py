"""How a network without a decoder reads several options at once, and scores each.

It knows neither ONNX Runtime nor PyTorch, so both choose by the same rules.
"""

from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from bash2com_model.devices import SEPARATOR
from bash2com_model.search import Scores


def joined(tokenizer: Tokenizer, source: str, limit: int) -> list[int]:
    """The start mark, then each option with an end mark. Those past the limit are left out."""
    ids: list[int] = []
    for option in source.split(SEPARATOR):
        own = tokenizer.encode(option).ids[bool(ids) :]
        if len(ids) + len(own) > limit:
            break
        ids += own
    return ids


def pooling(ids: Sequence[int], end: int) -> Scores:
    """[options, tokens]: an option's score is its first token's plus the mean of its tokens'."""
    ends = [index + 1 for index, token in enumerate(ids) if token == end]
    weights = np.zeros((len(ends), len(ids)), dtype=np.float32)
    for row, (first, last) in enumerate(zip([1, *ends], ends, strict=False)):
        weights[row, first:last] = 1 / (last - first)
        weights[row, first] += 1
    return weights
