"""Builds a bundle's examples and associations from the project's requests and the glossary."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bash2com.suggesting.associations import OPERAND, Associations, bare_stems, facts_of
from bash2com.suggesting.examples import Examples, Vectors, outline, unit
from bash2com.suggesting.operands import fill
from bash2com.suggesting.steps import steps_of
from bash2com.suggesting.systems import read_for_system
from bash2com.suggesting.template import HOUSE
from bash2com.suggesting.words import content_stems
from bash2com_model.runner import Runner
from bash2com_training.corpora import Pair
from bash2com_training.requests.targets import target_for

_WIDTH = 48
_BATCH = 64
# Of the mean variance among requests for one command, this much is added in every direction.
_SHRINKAGE = 1.5
_ROUNDS = 5
# A word and a fact are kept if they explain each other this often, and with this chance.
_LEAST_COUNT, _LEAST_CHANCE = 0.25, 0.03


class Known(NamedTuple):
    source: str
    outline: str
    words: list[str]
    facts: list[str]
    operands: Sequence[str] = ()  # The bare words that its command takes.


def known(pairs: Sequence[Pair]) -> list[Known]:
    found = []
    for command, text in pairs:
        request = read_for_system(text)
        target = target_for(command, request, None)
        if target and (filled := fill(target, request)):
            words = content_stems(request.prose(filled.used))
            facts = facts_of(steps_of(filled.code) or (), request)
            source, operands = f"{HOUSE} {request.source()}", bare_stems(request, filled.used)
            found.append(Known(source, outline(target), words, facts, operands))
    return found


def encoded(runner: Runner, sources: Sequence[str]) -> Vectors:
    order = np.argsort([len(source) for source in sources], kind="stable")
    batches = np.array_split(order, -(-len(order) // _BATCH))
    vectors = np.concatenate([runner.embed([sources[row] for row in rows]) for rows in batches])
    return vectors[np.argsort(order)]


def examples(outlines: Sequence[str], vectors: Vectors) -> Examples:
    """Each outline stands at the mean of its requests, in a space from discriminant analysis."""
    names, groups = np.unique(outlines, return_inverse=True)
    centre = vectors.mean(axis=0)
    means = np.zeros((len(names), vectors.shape[1]), dtype=np.float32)
    np.add.at(means, groups, vectors - centre)
    means /= np.bincount(groups)[:, None]
    within = np.cov(vectors - centre - means[groups], rowvar=False)
    variances, axes = np.linalg.eigh(within)
    whitening = axes / np.sqrt(variances + _SHRINKAGE * variances.mean())
    _, directions = np.linalg.eigh(np.cov(means @ whitening, rowvar=False))
    projection = (whitening @ directions[:, -_WIDTH:]).astype(np.float32)
    return Examples(names.tolist(), unit(means @ projection), centre, projection)


def associations(rows: Sequence[Known]) -> Associations:
    words = _aligned([(row.facts, row.words) for row in rows])
    facts = _aligned([(row.words, row.facts) for row in rows])
    chances: dict[str, dict[str, tuple[float, float]]] = defaultdict(dict)
    for word, fact in sorted({*facts, *((word, fact) for fact, word in words)}):
        chances[word][fact] = (words.get((fact, word), 0), facts.get((word, fact), 0))
    as_prose = Counter(word for row in rows for word in row.words)
    for word, times in Counter(word for row in rows for word in row.operands).items():
        if word in chances:
            chances[word][OPERAND] = (times / (times + as_prose[word]), 0)
    return Associations(chances)


def _aligned(rows: Sequence[tuple[list[str], list[str]]]) -> dict[tuple[str, str], float]:
    """The chance that an item on the left brings one on the right, by IBM's Model 1."""
    chances: dict[tuple[str, str], float] = defaultdict(lambda: 1.0)
    for _ in range(_ROUNDS):
        counts: dict[tuple[str, str], float] = defaultdict(float)
        totals: dict[str, float] = defaultdict(float)
        for causes, effects in rows:
            for effect in effects:
                shares = {cause: chances[cause, effect] for cause in ("", *causes)}
                whole = sum(shares.values())
                for cause, share in shares.items():
                    counts[cause, effect] += share / whole
                    totals[cause] += share / whole
        chances = {pair: count / (totals[pair[0]] + 1) for pair, count in counts.items()}
    return {
        pair: chance
        for pair, chance in chances.items()
        if pair[0] and chance >= _LEAST_CHANCE and counts[pair] >= _LEAST_COUNT
    }
