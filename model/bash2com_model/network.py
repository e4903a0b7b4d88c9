"""The whole network in PyTorch: a BERT-family encoder, MASA, and a decoder or a scorer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from bash2com_model.choices import pooling
from bash2com_model.layers import DecoderLayer, Embeddings, EncoderLayer, Packed, Shape
from bash2com_model.masa import Masa, Recurrence
from bash2com_model.search import Hypothesis, Indices, Scores, search

# The logit of a token that must never be written. It is finite so that it survives arithmetic.
BANNED_LOGIT = -1e4


@dataclass(frozen=True)
class Architecture:
    """All that is needed to build the network again. The limits count tokens, marks included."""

    encoder: Shape
    decoder: Shape
    masa: Recurrence | Literal["off"]
    shared_embeddings: bool
    source_words: int
    target_words: int
    source_limit: int
    target_limit: int
    start_token: int
    end_token: int
    banned_tokens: tuple[int, ...]


class Network(nn.Module):
    """Maps source tokens to target tokens. The output layer is the target's embedding table."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        encoder, decoder = architecture.encoder, architecture.decoder
        positions = max(architecture.source_limit, architecture.target_limit)
        self.source_embeddings = Embeddings(architecture.source_words, positions, encoder)
        self.target_embeddings = (
            self.source_embeddings
            if architecture.shared_embeddings
            else Embeddings(architecture.target_words, positions, decoder)
        )
        self.encoder = nn.ModuleList(EncoderLayer(encoder) for _ in range(encoder.layers))
        self.masa = None if architecture.masa == "off" else Masa(encoder.width, architecture.masa)
        self.decoder = nn.ModuleList(DecoderLayer(decoder) for _ in range(decoder.layers))
        self.output_norm = (
            nn.LayerNorm(decoder.width, decoder.epsilon) if decoder.norm_first else None
        )
        self.output_bias = nn.Parameter(torch.zeros(architecture.target_words))

    @property
    def device(self) -> torch.device:
        return self.output_bias.device

    def encode(self, source: Packed) -> Tensor:
        """Return what the decoder attends to: [source tokens, width]."""
        states: Tensor = self.source_embeddings(source)
        layers = []
        for layer in self.encoder:
            states = layer(states, source)
            layers.append(states)
        return states if self.masa is None else self.masa(torch.stack(layers), source)

    def decode(self, target: Packed, memory: Tensor, source: Packed) -> Tensor:
        """Return the decoder's last states: [target tokens, width]."""
        states: Tensor = self.target_embeddings(target)
        for layer in self.decoder:
            states = layer(states, target, memory, source)
        return states if self.output_norm is None else self.output_norm(states)

    def logits(self, states: Tensor) -> Tensor:
        """[tokens, width] → [tokens, target words]."""
        return functional.linear(states, self.target_embeddings.words.weight, self.output_bias)

    def forward(self, source: Packed, target: Packed) -> Tensor:
        """Return the logits of the token that follows each target token."""
        return self.logits(self.decode(target, self.encode(source), source))

    @torch.inference_mode()
    def generate(self, sources: Sequence[Sequence[int]], beam: int) -> list[list[Hypothesis]]:
        """Search as the paper does, with no cache: each step decodes the whole prefix again.

        This is the reference that a bundle's results and speed are measured against.
        """
        shape, device = self.architecture, self.device
        packed = Packed.of(sources, device)
        memories = torch.split(self.encode(packed), [len(source) for source in sources])
        prefixes: list[list[int]] = [[] for _ in sources]

        def step(tokens: Indices, parents: Indices, owners: Indices) -> tuple[Scores, Indices]:
            prefixes[:] = [
                [*prefixes[parent], token]
                for parent, token in zip(parents.tolist(), tokens.tolist(), strict=True)
            ]
            target = Packed.of(prefixes, device)
            source = Packed.of([sources[owner] for owner in owners], device)
            memory = torch.cat([memories[owner] for owner in owners])
            logits = self.logits(target.pad(self.decode(target, memory, source))[:, -1]).float()
            logits[:, list(shape.banned_tokens)] = BANNED_LOGIT
            scores, choices = logits.log_softmax(-1).topk(beam)
            return scores.cpu().numpy(), choices.cpu().numpy()

        start, end = shape.start_token, shape.end_token
        return search(step, len(sources), beam, start, end, shape.target_limit)


class Chooser(Network):
    """A network with no decoder. Its source lists options, and it gives each a logit."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.output_bias.requires_grad_(False)  # It is empty: there are no target words.
        self.scorer = nn.Linear(architecture.encoder.width, 1)
        nn.init.zeros_(self.scorer.weight)

    def forward(self, source: Packed, target: Packed) -> Tensor:
        """[batch, options]. The target only has a start mark for each source."""
        scores = self.scorer(self.encode(source)).float()[:, 0]
        lengths = source.lengths.tolist()
        logits = [
            torch.from_numpy(pooling(ids.tolist(), self.architecture.end_token)).to(own) @ own
            for ids, own in zip(
                torch.split(source.tokens, lengths), torch.split(scores, lengths), strict=True
            )
        ]
        return pad_sequence(logits, batch_first=True, padding_value=BANNED_LOGIT)


def built(architecture: Architecture) -> Network:
    return (Network if architecture.decoder.layers else Chooser)(architecture)
