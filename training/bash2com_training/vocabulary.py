"""Compact vocabularies: the training data's own space-separated tokens, with their letter case."""

import string
from collections import Counter
from collections.abc import Iterable

from tokenizers import Tokenizer, models, pre_tokenizers, processors

# Text is split at spaces, so no token of any text can be mistaken for a name that holds one.
START, END, UNKNOWN = MARKS = ("<start mark>", "<end mark>", "<unknown mark>")
_CONTINUATION = " "
_CHARACTERS = string.ascii_letters + string.digits + string.punctuation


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
