"""The three repairs that the study's paper applies to a language model's output."""

import difflib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from bash2com_training.nlc2cmd.metric import utilities

SOURCE, TARGET = "<|source|>", "<|target|>"
_MARKER = re.compile(r"<\|\w+\|>|</?s>|<pad>")
_MOST_TOKENS = 15


def clean(text: str) -> str:
    """Keep the last target, up to the marker that ends it."""
    chunks = (chunk.strip() for chunk in _MARKER.split(text.rpartition(TARGET)[2]))
    return next(filter(None, chunks), "")


def max_len(text: str) -> str:
    """Collapse repeated tokens, and keep the first 15."""
    return " ".join([token for token, _ in groupby(text.split())][:_MOST_TOKENS])


def binary(text: str, common: Sequence[str]) -> str:
    """Start at the first token that is close to a common utility, and spell it as that one."""
    tokens = text.split()
    for place, token in enumerate(tokens):
        if not token.startswith("-") and (
            close := difflib.get_close_matches(token, common, 1, 0.65)
        ):
            return " ".join([*close, *tokens[place + 1 :]])
    return text


def common_utilities(commands: Iterable[str]) -> list[str]:
    counts = Counter(utility.name for command in commands for utility in utilities(command))
    return [name for name, _ in counts.most_common(100)]
