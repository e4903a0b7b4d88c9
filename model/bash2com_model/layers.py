"""Transformer layers that work on packed tokens.

A batch is held as [tokens, width], with no padding. Only attention sees a padded copy, so the
matrix products, which are nearly all of the work, are never spent on padding.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional


@dataclass(frozen=True)
class Packed:
    """Sequences laid end to end."""

    tokens: Tensor  # [tokens]
    positions: Tensor  # [tokens]: each token's place in its sequence
    slots: Tensor  # [tokens]: each token's place in the flattened padded batch
    lengths: Tensor  # [batch]
    mask: Tensor  # [batch, longest]: true where there is a token

    @classmethod
    def of(cls, sequences: Sequence[Sequence[int]], device: torch.device) -> Self:
        """Pack sequences of token ids."""
        tokens = torch.tensor([token for sequence in sequences for token in sequence])
        lengths = torch.tensor([len(sequence) for sequence in sequences])
        mask = torch.arange(int(lengths.max())) < lengths[:, None]
        slots = mask.flatten().nonzero()[:, 0]
        tensors = (tokens, slots % mask.shape[1], slots, lengths, mask)
        return cls(*(tensor.to(device) for tensor in tensors))

    def pad(self, packed: Tensor) -> Tensor:
        """[tokens, width] → [batch, longest, width]."""
        if len(self.slots) < self.mask.numel():
            padded = packed.new_zeros(self.mask.numel(), packed.shape[1])
            packed = padded.index_copy_(0, self.slots, packed)
        return packed.view(*self.mask.shape, packed.shape[1])

    def unpad(self, padded: Tensor) -> Tensor:
        """[batch, longest, width] → [tokens, width]."""
        flat = padded.flatten(0, 1)
        return flat if len(self.slots) == len(flat) else flat.index_select(0, self.slots)


@dataclass(frozen=True)
class Shape:
    """The sizes and settings of a stack of layers."""

    layers: int
    width: int
    heads: int
    feed_forward: int
    epsilon: float
    dropout: float
    norm_first: bool = False


class Dropout(nn.Module):
    """Dropout that cuts four draws from each random number, which halves its cost on a CPU."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.share = share

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.share:
            return values
        numbers = values.new_empty(-(-values.numel() // 4), dtype=torch.int64)
        draws = numbers.random_(-(2**63), None).view(torch.int16)[: values.numel()]
        kept = draws.view(values.shape) >= min(round(self.share * 2**16), 2**16 - 1) - 2**15
        return values * kept.to(values.dtype).div_(max(1 - self.share, 2**-16))


class Embeddings(nn.Module):
    """Words plus learnt positions, normalised."""

    def __init__(self, words: int, positions: int, shape: Shape) -> None:
        super().__init__()
        self.words = nn.Embedding(words, shape.width)
        self.positions = nn.Embedding(positions, shape.width)
        self.norm = nn.LayerNorm(shape.width, shape.epsilon)
        self.dropout = Dropout(shape.dropout)

    def forward(self, batch: Packed) -> Tensor:
        summed = self.words(batch.tokens) + self.positions(batch.positions)
        embedded: Tensor = self.dropout(self.norm(summed))
        return embedded


class Attention(nn.Module):
    """Multi-head attention from the tokens of one batch to those of another, or of itself."""

    def __init__(self, shape: Shape, causal: bool = False) -> None:
        super().__init__()
        self.heads, self.causal = shape.heads, causal
        self.dropout = Dropout(shape.dropout)
        self.query, self.key, self.value, self.output = (
            nn.Linear(shape.width, shape.width) for _ in range(4)
        )

    def forward(self, states: Tensor, batch: Packed, context: Tensor, source: Packed) -> Tensor:
        queries = self.split(batch.pad(self.query(states)))
        keys, values = (self.split(source.pad(each(context))) for each in (self.key, self.value))
        # Padding comes last, so a causal mask hides it already.
        longest = keys.shape[2]
        mask = (
            source.mask.new_ones(longest, longest).tril()
            if self.causal
            else source.mask[:, None, None, :]
        )
        output: Tensor = self.output(batch.unpad(self.attend(queries, keys, values, mask)))
        return output

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
        """[batch, heads, tokens, width / heads] each → [batch, query tokens, width]."""
        if self.training or queries.dtype != torch.float32:
            # On a CPU the fused kernel is slower at these lengths, with dropout or in bf16.
            hidden = torch.where(mask, 0.0, -torch.inf).to(queries.dtype)
            scores = torch.add(hidden, queries @ keys.mT, alpha=queries.shape[-1] ** -0.5)
            attended: Tensor = self.dropout(scores.softmax(-1)) @ values
        else:
            attended = functional.scaled_dot_product_attention(queries, keys, values, mask)
        return attended.transpose(1, 2).flatten(2)

    def split(self, padded: Tensor) -> Tensor:
        """[batch, longest, width] → [batch, heads, longest, width / heads]."""
        return padded.view(*padded.shape[:2], self.heads, -1).transpose(1, 2)


class Layer(nn.Module):
    """Self-attention and a feed-forward network, each with a residual connection and a norm."""

    def __init__(self, shape: Shape, causal: bool) -> None:
        super().__init__()
        self.norm_first = shape.norm_first
        self.dropout = Dropout(shape.dropout)
        self.attention = Attention(shape, causal)
        self.attention_norm = nn.LayerNorm(shape.width, shape.epsilon)
        self.expand = nn.Linear(shape.width, shape.feed_forward)
        self.contract = nn.Linear(shape.feed_forward, shape.width)
        self.feed_forward_norm = nn.LayerNorm(shape.width, shape.epsilon)

    def residual(
        self, states: Tensor, norm: nn.LayerNorm, branch: Callable[[Tensor], Tensor]
    ) -> Tensor:
        update: Tensor = self.dropout(branch(norm(states) if self.norm_first else states))
        return states + update if self.norm_first else norm(states + update)

    def _attend(self, states: Tensor, batch: Packed) -> Tensor:
        return self.residual(
            states, self.attention_norm, lambda x: self.attention(x, batch, x, batch)
        )

    def feed_forward(self, states: Tensor) -> Tensor:
        return self.residual(
            states, self.feed_forward_norm, lambda x: self.contract(functional.gelu(self.expand(x)))
        )


class EncoderLayer(Layer):
    """A layer of BERT or RoBERTa."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape, causal=False)

    def forward(self, states: Tensor, source: Packed) -> Tensor:
        return self.feed_forward(self._attend(states, source))


class DecoderLayer(Layer):
    """A Transformer decoder layer."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape, causal=True)
        self.cross_attention = Attention(shape)
        self.cross_attention_norm = nn.LayerNorm(shape.width, shape.epsilon)

    def forward(self, states: Tensor, target: Packed, memory: Tensor, source: Packed) -> Tensor:
        states = self.residual(
            self._attend(states, target),
            self.cross_attention_norm,
            lambda x: self.cross_attention(x, target, memory, source),
        )
        return self.feed_forward(states)
