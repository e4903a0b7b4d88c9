"""Chooses from a beam the predictions with the best expected score, by minimum Bayes risk."""

import math
from collections.abc import Sequence

import numpy as np

from bash2com_training.nlc2cmd.metric import Prediction, Utility, agreement, utilities

# Below 1, because the network is surer of itself than it is right.
_SHARPNESS = 0.7
# A beam with less of the network's probability than this is likelier to lose points than win them.
_LEAST_MASS = 0.25


def select(beam: Sequence[tuple[str, float]], most: int) -> list[Prediction]:
    """`beam` has commands with their log-probabilities. Each stands for a possible reference.

    Each choice adds most to the expected best score. All get the same confidence.
    """
    commands: dict[tuple[Utility, ...], str] = {}
    weights: dict[tuple[Utility, ...], float] = {}
    for command, score in beam:
        if shape := tuple(utilities(command)):
            commands.setdefault(shape, command)
            weights[shape] = weights.get(shape, 0) + math.exp(_SHARPNESS * score)
    if not commands:
        return []
    shapes = list(commands)
    chances = np.array(list(weights.values())) / sum(weights.values())
    scores = np.array([[agreement(ours, theirs) for theirs in shapes] for ours in shapes])
    best = np.full(len(shapes), -1.0)
    chosen: list[int] = []
    for _ in range(min(most, len(shapes))):
        chosen.append(int(np.argmax(np.maximum(scores, best) @ chances)))
        best = np.maximum(best, scores[chosen[-1]])
    mass = sum(math.exp(score) for _, score in beam)
    confidence = min(1, max(0, (mass - _LEAST_MASS) / (1 - _LEAST_MASS)))
    return [Prediction(commands[shapes[place]], confidence) for place in chosen]
