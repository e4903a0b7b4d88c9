"""Compact vocabularies: the training data's own space-separated tokens, with their letter case."""

import re
import string
from collections import Counter
from collections.abc import Iterable

from tokenizers import Tokenizer, models, pre_tokenizers, processors

# Text is split at spaces, so no token of any text can be mistaken for a name that holds one.
START, END, UNKNOWN = MARKS = ("<start mark>", "<end mark>", "<unknown mark>")
_CONTINUATION = " "
_CHARACTERS = string.ascii_letters + string.digits + string.punctuation
_LETTERS = string.ascii_lowercase + string.digits + "'-_"
_PIECE = re.compile(r"(##)?[a-z][a-z0-9'-]*")
# An encoder lists its pieces by frequency. Each one kept costs a row of weights.
_COMMON_PIECES = 11_000


def source_tokenizer(texts: Iterable[str], min_count: int, earlier: Tokenizer | None) -> Tokenizer:
    """Keep tokens whole that occur `min_count` times, and spell any other by its characters."""
    counts = _count(texts)
    characters = sorted(set(_CHARACTERS).union(*counts))
    spelling = [*characters, *(_CONTINUATION + character for character in characters)]
    whole = [token for token, count in counts.most_common() if count >= min_count]
    ids = _number([*spelling, *whole], earlier)
    model = models.BPE(
        ids, [], unk_token=UNKNOWN, continuing_subword_prefix=_CONTINUATION, ignore_merges=True
    )
    return _for_sources(model, ids)


def piece_tokenizer(
    texts: Iterable[str], pieces: Tokenizer, earlier: Tokenizer | None
) -> Tokenizer:
    """Keep a WordPiece encoder's commonest pieces and those that the texts need.

    A token that is no word, such as `§1`, stays whole.
    """
    counts = _count(texts)
    words = [token for token in counts if _PIECE.fullmatch(token)]
    needed = [
        piece for word in words for piece in pieces.encode(word, add_special_tokens=False).tokens
    ]
    common = [piece for piece in tokens_of(pieces) if _PIECE.fullmatch(piece)][:_COMMON_PIECES]
    letters = [f"{mark}{letter}" for letter in _LETTERS for mark in ("", "##")]
    whole = [token for token in counts if not _PIECE.fullmatch(token)]
    ids = _number([*letters, *common, *needed, *whole], earlier)
    return _for_sources(models.WordPiece(ids, unk_token=UNKNOWN), ids)


def _for_sources(model: models.Model, ids: dict[str, int]) -> Tokenizer:
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = processors.BertProcessing((END, ids[END]), (START, ids[START]))
    return tokenizer


def target_tokenizer(texts: Iterable[str], earlier: Tokenizer | None) -> Tokenizer:
    """Give every word an id."""
    words = [word for word, _ in _count(texts).most_common()]
    tokenizer = Tokenizer(models.WordLevel(_number(words, earlier), unk_token=UNKNOWN))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return tokenizer


def tokens_of(tokenizer: Tokenizer) -> list[str]:
    """Return a vocabulary in the order of its ids."""
    ids = tokenizer.get_vocab()
    return sorted(ids, key=lambda token: ids[token])


def _count(texts: Iterable[str]) -> Counter[str]:
    return Counter(token for text in texts for token in text.split())


def _number(tokens: list[str], earlier: Tokenizer | None) -> dict[str, int]:
    """Earlier tokens keep their ids, so that their trained vectors still belong to them."""
    known = MARKS if earlier is None else tokens_of(earlier)
    return {token: index for index, token in enumerate(dict.fromkeys([*known, *tokens]))}
