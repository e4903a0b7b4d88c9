"""Counts which words of requests are hardly ever operands, and so need no slot."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from bash2com.suggesting.steps import steps_of
from bash2com_training.corpora import Pair

_LEAST_COMMANDS = 5
_MOST_AS_OPERAND = 0.04
_ALONE = r"^[/*.^]*([a-z-]+)[/*$]*$"
_IN_SED = r"(?<=/)([a-z]+)(?=/)"


def plain_words(pairs: Iterable[Pair]) -> list[str]:
    uses = {
        (word, command)
        for command, request in pairs
        for word in re.findall(r"(?<!\S)[a-z][a-z'-]*(?=[,.?:]?(?!\S))", request.lower())
    }
    seen = Counter(word for word, _ in uses)
    copied = Counter(word for word, command in uses if word in _operands(command))
    return sorted(
        word
        for word, times in seen.items()
        if times >= _LEAST_COMMANDS and copied[word] <= _MOST_AS_OPERAND * times
    )


@cache
def _operands(command: str) -> frozenset[str]:
    return frozenset(
        word
        for step in steps_of(command) or ()
        for argument in step.arguments
        if argument.value.literal and (argument.kind != "code" or step.name == "sed")
        for word in re.findall(
            _IN_SED if step.name == "sed" else _ALONE, argument.value.text.lower()
        )
    )
