"""A network's first weights: from a pretrained encoder, and perhaps from an earlier checkpoint."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor

from bash2com_model.checkpoint import Checkpoint
from bash2com_model.layers import Embeddings, Shape
from bash2com_model.network import Architecture, Network, built
from bash2com_training import vocabulary
from bash2com_training.corpora import Pair
from bash2com_training.errors import TrainingError
from bash2com_training.recipe import Model, recipe_from

_LAYER_PARTS = {
    "attention.query": "attention.self.query",
    "attention.key": "attention.self.key",
    "attention.value": "attention.self.value",
    "attention.output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "feed_forward_norm": "output.LayerNorm",
}
# An uncased encoder gives -r and -R the same pieces, and nearly the same to §1 and §2. Noise of
# this size, relative to the pretrained vectors, tells them apart and keeps their resemblance.
_NOISE = 0.5
_FIXED_BY_WEIGHTS = (
    "encoder",
    "vocabulary",
    "masa",
    "decoder_layers",
    "decoder_heads",
    "feed_forward",
    "norm_first",
)


def initial_network(settings: Model, pairs: Sequence[Pair]) -> tuple[Network, Tokenizer, Tokenizer]:
    """Return the network to train, with its source and target tokenizers."""
    earlier = _load_earlier(settings) if settings.start_from else None
    pretrained, pieces = _load_pretrained(settings.encoder)
    backend = Tokenizer.from_str(pieces.backend_tokenizer.to_str())
    backend.no_padding()
    backend.no_truncation()
    backend.encode_special_tokens = True
    marks = [pieces.cls_token_id, pieces.sep_token_id, pieces.unk_token_id]
    shared = settings.vocabulary == "encoder"
    if shared:
        source = target = backend
        start, end, _ = marks
        special = pieces.all_special_ids
    else:
        texts = (pair.source for pair in pairs)
        before = earlier.source_tokenizer if earlier else None
        if settings.vocabulary == "compact":
            source = vocabulary.source_tokenizer(texts, settings.min_count, before)
        elif pretrained.config.model_type == "bert":
            source = vocabulary.piece_tokenizer(texts, backend, before)
        else:
            raise TrainingError('The vocabulary "pieces" needs a BERT encoder.')
        target = vocabulary.target_tokenizer(
            (pair.target for pair in pairs), earlier.target_tokenizer if earlier else None
        )
        start, end, _ = special = [target.token_to_id(mark) for mark in vocabulary.MARKS]

    chooses = settings.decoder_layers == 0
    config = pretrained.config
    heads = settings.decoder_heads or config.num_attention_heads
    if config.hidden_size % heads:
        raise TrainingError(f"model.decoder_heads must divide the width, {config.hidden_size}.")
    encoder = Shape(
        layers=config.num_hidden_layers,
        width=config.hidden_size,
        heads=config.num_attention_heads,
        feed_forward=config.intermediate_size,
        epsilon=config.layer_norm_eps,
        dropout=settings.dropout,
    )
    network = built(
        Architecture(
            encoder=encoder,
            decoder=replace(
                encoder,
                layers=settings.decoder_layers,
                heads=heads,
                feed_forward=settings.feed_forward,
                norm_first=settings.norm_first,
            ),
            masa=settings.masa,
            shared_embeddings=shared or chooses,
            source_words=source.get_vocab_size(),
            target_words=0 if chooses else target.get_vocab_size(),
            source_limit=settings.source_limit,
            target_limit=settings.target_limit,
            start_token=start,
            end_token=end,
            banned_tokens=() if chooses else tuple(sorted(set(special) - {end})),
        )
    )
    with torch.no_grad():
        for ours, theirs in zip(network.encoder, pretrained.encoder.layer, strict=True):
            for part, their_part in _LAYER_PARTS.items():
                weights = theirs.get_submodule(their_part).state_dict()
                ours.get_submodule(part).load_state_dict(weights)
        table = pretrained.embeddings.word_embeddings.weight
        sides = [(network.source_embeddings, source), (network.target_embeddings, target)]
        for embeddings, tokenizer in sides[: 1 if chooses else 2]:
            words = table if shared else _word_vectors(tokenizer, backend, marks, table)
            _fill_embeddings(embeddings, words, pretrained)
        if earlier is not None:
            _copy_earlier(earlier.network, network)
    return network, source, target


def _load_pretrained(name: str) -> tuple[Any, Any]:
    # Importing transformers takes seconds, and resuming a run does not need it.
    import transformers

    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        config = transformers.AutoConfig.from_pretrained(name)
        if config.model_type not in ("bert", "roberta") or config.hidden_act != "gelu":
            raise TrainingError(f"{name} is not a BERT or RoBERTa encoder with GELU.")
        return (
            transformers.AutoModel.from_pretrained(name, dtype=torch.float32),
            transformers.AutoTokenizer.from_pretrained(name),
        )
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise TrainingError(f"Cannot load the encoder {name}: {cause}") from error


def _word_vectors(
    tokenizer: Tokenizer, pieces: Tokenizer, marks: list[int], table: Tensor
) -> Tensor:
    """Start each token at the mean of its pretrained pieces: [tokens, width]."""
    *_, unknown = marks
    noise = _NOISE * table.std()
    vectors = list(table[marks])
    for token in vocabulary.tokens_of(tokenizer)[len(marks) :]:
        if token.startswith("##") and (piece := pieces.token_to_id(token)) is not None:
            vectors.append(table[piece])
            continue
        encoding = pieces.encode(token.strip(), add_special_tokens=False)
        vector = table[encoding.ids or [unknown]].mean(0)
        exact = encoding.tokens == [token]
        vectors.append(vector if exact else vector + noise * torch.randn_like(vector))
    return torch.stack(vectors)


def _fill_embeddings(embeddings: Embeddings, words: Tensor, pretrained: Any) -> None:
    theirs, config = pretrained.embeddings, pretrained.config
    # RoBERTa counts positions from just past its padding id.
    first = config.pad_token_id + 1 if config.model_type == "roberta" else 0
    positions = theirs.position_embeddings.weight[first:]
    count = embeddings.positions.num_embeddings
    if count > len(positions):
        raise TrainingError(f"The encoder reads {len(positions)} tokens at most, not {count}.")
    embeddings.words.weight.copy_(words[: embeddings.words.num_embeddings])
    # There is only ever one segment, so its vector can be part of every position's.
    embeddings.positions.weight.copy_(positions[:count] + theirs.token_type_embeddings.weight[0])
    embeddings.norm.load_state_dict(theirs.LayerNorm.state_dict())


def _load_earlier(settings: Model) -> Checkpoint:
    earlier = Checkpoint.load(Path(settings.start_from))
    theirs = recipe_from(earlier.recipe).model
    for name in _FIXED_BY_WEIGHTS:
        if getattr(theirs, name) != getattr(settings, name):
            raise TrainingError(
                f"{settings.start_from} has model.{name} = {getattr(theirs, name)}, "
                f"but the recipe has {getattr(settings, name)}."
            )
    return earlier


def _copy_earlier(earlier: Network, network: Network) -> None:
    """Overwrite all but the rows of new tokens and of new positions."""
    weights = network.state_dict()
    for name, trained in earlier.state_dict().items():
        rows = min(len(trained), len(weights[name]))
        weights[name][:rows] = trained[:rows]
