"""MASA: one sequence mixed from all the encoder's layers, with weights that depend on the input.

This follows the authors' released code where it differs from the paper: there is no dense layer
before the tanh, and the weights mix the layers' whole token sequences, not the LSTM's states.
"""

from typing import Literal

import torch
from torch import Tensor, nn

from bash2com_model.layers import Packed

Recurrence = Literal["lstm", "gru", "bilstm"]


class Masa(nn.Module):
    """Weighs the encoder's layers by reading their first tokens from shallow to deep."""

    def __init__(self, width: int, kind: Recurrence) -> None:
        super().__init__()
        both_ways = kind == "bilstm"
        network = nn.GRU if kind == "gru" else nn.LSTM
        self.recurrent = network(width, width, bidirectional=both_ways)
        self.context = nn.Parameter(torch.empty(width * (1 + both_ways)).uniform_(-0.1, 0.1))

    def weights(self, layers: Tensor, source: Packed) -> Tensor:
        """[layers, tokens, width] → [layers, batch], summing to 1 over the layers."""
        firsts = layers.index_select(1, source.lengths.cumsum(0) - source.lengths)
        # Not every processor has a recurrent kernel in half precision, and this one is small.
        with torch.autocast(layers.device.type, enabled=False):
            states, _ = self.recurrent(firsts.float())  # Eq. 8
            return torch.softmax(torch.tanh(states) @ self.context, dim=0)  # Eq. 9

    def forward(self, layers: Tensor, source: Packed) -> Tensor:
        """[layers, tokens, width] → [tokens, width]."""
        weights = self.weights(layers, source).repeat_interleave(source.lengths, dim=1)
        return (weights[:, :, None] * layers).sum(0)  # Eq. 10
