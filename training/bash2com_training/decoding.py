"""Decoding whole splits in PyTorch, with a cache, by one network or by an ensemble."""

import json
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import torch
from torch import Tensor

from bash2com_model.checkpoint import Checkpoint
from bash2com_model.layers import Attention, DecoderLayer, Packed
from bash2com_model.network import BANNED_LOGIT, Network
from bash2com_model.runner import Candidate
from bash2com_model.search import Hypothesis, Indices, Scores, search
from bash2com_training.errors import TrainingError

_ROWS = 320
# A draw never takes a less likely token, unless it is the likeliest.
_LEAST_CHANCE = 0.02

Sources = Sequence[Sequence[int]]


def generate(
    models: Sequence[Checkpoint], sources: Sequence[Sources], beam: int
) -> list[list[Candidate]]:
    """Return each row's candidates, best first. Each model reads its own tokens of the rows."""
    tokenizer = models[0].target_tokenizer
    if any(model.target_tokenizer.get_vocab() != tokenizer.get_vocab() for model in models[1:]):
        raise TrainingError("The networks of an ensemble must have the same target vocabulary.")
    found: dict[int, list[Hypothesis]] = {}
    with torch.no_grad(), precision_of(models[0]):
        for rows in _batches(sources[0], beam):
            batches = [[each[row] for row in rows] for each in sources]
            found.update(zip(rows, _search(models, batches, beam), strict=True))
    return [
        [
            Candidate(" ".join(tokenizer.decode(tokens).split()), score)
            for tokens, score in found[row]
        ]
        for row in range(len(found))
    ]


def sample(model: Checkpoint, sources: Sources, draws: int) -> list[Counter[str]]:
    """Draw comments for each row, and count them. One that passes the target limit is lost."""
    # A network always draws the same comments, and no two recipes draw alike.
    seed = zlib.crc32(json.dumps(model.portable_recipe(), sort_keys=True).encode())
    random = torch.Generator().manual_seed(seed)
    found: list[Counter[str]] = [Counter() for _ in sources]
    with torch.no_grad(), precision_of(model):
        for rows in _batches(sources, draws):
            batch = [sources[row] for row in rows]
            for owner, tokens, count in _draw(model.network, batch, draws, random):
                found[rows[owner]][" ".join(model.target_tokenizer.decode(tokens).split())] += count
    return found


def precision_of(model: Checkpoint) -> torch.autocast:
    """Compute as the network was trained to."""
    half = model.recipe["training"]["precision"] == "bf16"
    return torch.autocast(model.network.device.type, torch.bfloat16, enabled=half)


def _batches(sources: Sources, width: int) -> list[list[int]]:
    order = sorted(range(len(sources)), key=lambda row: len(sources[row]))
    size = max(1, _ROWS // width)
    return [order[first : first + size] for first in range(0, len(order), size)]


def _draw(
    network: Network, sources: Sources, draws: int, random: torch.Generator
) -> Iterator[tuple[int, list[int], int]]:
    """Yield a source's place, a sentence and its count. Draws share a row until they part."""
    decoder, shape = _Decoder(network, sources), network.architecture
    owners = parents = torch.arange(len(sources))
    counts = torch.full((len(sources),), draws)
    written = torch.full((len(sources), 1), shape.start_token)
    while len(written) and written.shape[1] <= shape.target_limit:
        rows = (each.to(network.device) for each in (written[:, -1], parents, owners))
        chances = decoder.step(*rows).cpu().double()
        chances[chances < chances.amax(1, keepdim=True).clamp(max=_LEAST_CHANCE)] = 0
        # A row's draws are evenly spaced along its chances, which is less noisy than each alone.
        reach = chances.cumsum(1)
        offsets = torch.rand(len(reach), 1, generator=random)
        passed = (reach / reach[:, -1:] * counts[:, None] + offsets).long()
        shares = passed.diff(prepend=torch.zeros_like(counts[:, None]))
        for row in shares[:, shape.end_token].nonzero()[:, 0].tolist():
            yield int(owners[row]), written[row, 1:].tolist(), int(shares[row, shape.end_token])
        shares[:, shape.end_token] = 0
        parents, tokens = shares.nonzero(as_tuple=True)
        owners, counts = owners[parents], shares[parents, tokens]
        written = torch.cat([written[parents], tokens[:, None]], 1)


def _search(
    models: Sequence[Checkpoint], sources: Sequence[Sources], beam: int
) -> list[list[Hypothesis]]:
    decoders = [_Decoder(model.network, each) for model, each in zip(models, sources, strict=True)]
    shape, device = models[0].network.architecture, models[0].network.device

    def step(tokens: Indices, parents: Indices, owners: Indices) -> tuple[Scores, Indices]:
        rows = [torch.from_numpy(each).to(device) for each in (tokens, parents, owners)]
        chances = torch.stack([decoder.step(*rows) for decoder in decoders]).mean(0)
        best, choices = chances.topk(beam)
        return best.log().cpu().numpy(), choices.cpu().numpy()

    start, end = shape.start_token, shape.end_token
    return search(step, len(sources[0]), beam, start, end, shape.target_limit)


class _Decoder:
    """A network's keys and values for the sources, and for the tokens written so far."""

    def __init__(self, network: Network, sources: Sources) -> None:
        self.network, self.position = network, 0
        self.source = Packed.of(sources, network.device)
        memory = network.encode(self.source)
        self.layers = [layer for layer in network.decoder if isinstance(layer, DecoderLayer)]
        self.cache: dict[Attention, list[Tensor]] = {
            attention: [
                attention.split(self.source.pad(each(memory))).contiguous()
                for each in (attention.key, attention.value)
            ]
            for attention in (layer.cross_attention for layer in self.layers)
        }

    def step(self, tokens: Tensor, parents: Tensor, owners: Tensor) -> Tensor:
        """Return the probabilities of each row's next token: [rows, target words]."""
        network, embeddings = self.network, self.network.target_embeddings
        position = embeddings.positions.weight[self.position]
        states = embeddings.norm(embeddings.words(tokens) + position)
        for layer in self.layers:
            look_back = partial(self._look_back, layer.attention, parents)
            states = layer.residual(states, layer.attention_norm, look_back)
            look_across = partial(self._look_across, layer.cross_attention, owners)
            states = layer.residual(states, layer.cross_attention_norm, look_across)
            states = layer.feed_forward(states)
        self.position += 1
        if network.output_norm is not None:
            states = network.output_norm(states)
        logits = network.logits(states).float()
        logits[:, list(network.architecture.banned_tokens)] = BANNED_LOGIT
        return logits.softmax(-1)

    def _look_back(self, attention: Attention, parents: Tensor, states: Tensor) -> Tensor:
        kept = [attention.split(each(states)[:, None]) for each in (attention.key, attention.value)]
        if self.position:
            pairs = zip(self.cache[attention], kept, strict=True)
            kept = [torch.cat([old.index_select(0, parents), new], 2) for old, new in pairs]
        self.cache[attention] = kept
        return _attend(attention, states, kept, self.source.mask.new_ones(1, 1))

    def _look_across(self, attention: Attention, owners: Tensor, states: Tensor) -> Tensor:
        kept = [each.index_select(0, owners) for each in self.cache[attention]]
        return _attend(attention, states, kept, self.source.mask[owners, None, None, :])


def _attend(attention: Attention, states: Tensor, kept: Sequence[Tensor], mask: Tensor) -> Tensor:
    queries = attention.split(attention.query(states)[:, None])
    output: Tensor = attention.output(attention.attend(queries, kept[0], kept[1], mask)[:, 0])
    return output
