"""How often each word of a request has gone with each fact of a command, such as an option."""

import io
import math
import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np

from bash2com.suggesting.operands import PLACEHOLDER
from bash2com.suggesting.request import Request
from bash2com.suggesting.steps import Step
from bash2com.suggesting.words import content_stems

# The chance given to a word or a fact that nothing on the other side has ever gone with.
_LEAST = 0.01
_LEVELS = 255
# In a fact's place: the chance that the word is itself an operand.
OPERAND = "§"
_STRANGE_OPERAND = 0.8


class Fit(NamedTuple):
    """From 0, for a word or a fact that nothing on the other side calls for, to 1."""

    words: float
    worst_word: float
    facts: float
    worst_fact: float
    strange_words: int  # No request that was learnt from has them.
    # Of its bare words, the likeliest to be prose that it takes for an operand, and the reverse.
    prose_taken: float
    operand_left: float


def facts_of(steps: Sequence[Step], request: Request) -> list[str]:
    """Its programs, their options, and the fixed words in its operands."""
    theirs = {literal.text for literal in request.slots.values()}
    facts = []
    for step in steps:
        facts.append(step.name)
        for given in step.call.given if step.call else ():
            spelling = given.option.spellings[0] if given.option else given.spelling
            facts.append(f"{step.name} {spelling}")
        for argument in step.arguments:
            text = PLACEHOLDER.sub("", argument.value.text)
            for literal in sorted(theirs, key=lambda literal: (-len(literal), literal)):
                text = text.replace(literal, " ") if len(literal) > 1 else text
            words = re.findall(r"%?[A-Za-z]+|^[-+~/]|[\^$]", text)
            facts += (f"{step.name} {argument.option}:{word}" for word in words)
            facts += [argument.option] if argument.option in (">", ">>") else []
    return list(dict.fromkeys(filter(None, facts)))


def bare_stems(request: Request, slots: Set[str]) -> list[str]:
    literals = (literal for slot, literal in request.slots.items() if slot in slots)
    return content_stems(" ".join(each.text.lower() for each in literals if each.kind == "word"))


@dataclass(frozen=True)
class Associations:
    # By a word and a fact: the chance of the word given the fact, and of the fact given the word.
    chances: Mapping[str, Mapping[str, tuple[float, float]]]

    def fit(self, request: Request, used: Set[str], facts: Sequence[str]) -> Fit:
        """`used` has the slots that the command takes."""
        stems = content_stems(request.prose(used))
        taken, left = (
            list(map(self._as_operand, bare_stems(request, slots)))
            for slots in (used, request.slots.keys() - used)
        )
        rows = [
            [self.chances[stem].get(fact, (0.0, 0.0)) for fact in facts]
            for stem in stems
            if stem in self.chances
        ]
        words = [_strength(max(map(max, row), default=0)) for row in rows] or [0]
        columns = [_strength(max(map(max, column))) for column in zip(*rows, strict=True)] or [0]
        return Fit(
            words=fmean(words),
            worst_word=min(words),
            facts=fmean(columns),
            worst_fact=min(columns),
            strange_words=len(stems) - len(rows),
            prose_taken=1 - min(taken, default=1),
            operand_left=max(left, default=0),
        )

    def _as_operand(self, stem: str) -> float:
        return (
            self.chances[stem].get(OPERAND, (0, 0))[0] if stem in self.chances else _STRANGE_OPERAND
        )

    def saved(self) -> bytes:
        rows = ("\t".join([word, *facts]) for word, facts in self.chances.items())
        chances = [pair for facts in self.chances.values() for pair in facts.values()]
        np.savez_compressed(
            file := io.BytesIO(),
            rows=np.bytes_("\n".join(rows).encode()),
            chances=(np.array(chances) * _LEVELS).round().astype(np.uint8),
        )
        return file.getvalue()

    @classmethod
    def read(cls, contents: bytes) -> Self:
        with np.load(io.BytesIO(contents)) as arrays:
            pairs = map(tuple, (arrays["chances"] / _LEVELS).tolist())
            rows = [row.split("\t") for row in arrays["rows"].item().decode().split("\n")]
        return cls({word: {fact: next(pairs) for fact in facts} for word, *facts in rows})


def _strength(chance: float) -> float:
    return 1 - math.log(max(chance, _LEAST)) / math.log(_LEAST)
