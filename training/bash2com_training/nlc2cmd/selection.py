"""Chooses from many guesses the predictions with the best expected score, by minimum Bayes risk."""

from collections.abc import Iterable

import numpy as np

from bash2com_training.nlc2cmd.metric import Prediction, Utility, agreement, utilities

_MOST_SHAPES = 80


def select(guesses: Iterable[tuple[str, float]], most: int, doubt: float = 0) -> list[Prediction]:
    """Each guess is a command and a weight, and stands for a possible reference.

    `doubt` is the weight of references that are unlike them all. Each choice adds most to the
    expected score, and has confidence 0 if it is likelier to lose points than to win them.
    """
    commands: dict[tuple[Utility, ...], str] = {}
    weights: dict[tuple[Utility, ...], float] = {}
    for command, weight in guesses:
        if shape := tuple(utilities(command)):
            commands.setdefault(shape, command)
            weights[shape] = weights.get(shape, 0) + weight
    shapes = sorted(weights, key=lambda shape: -weights[shape])[:_MOST_SHAPES]
    chances = np.array([*(weights[shape] for shape in shapes), doubt])
    scores = np.array([[*(agreement(ours, theirs) for theirs in shapes), -1] for ours in shapes])
    best, total = np.zeros(len(chances)), np.zeros(len(chances))
    chosen: dict[int, Prediction] = {}
    for _ in range(min(most, len(shapes))):
        before = np.where(best > 0, best, total / most) @ chances
        highest = np.maximum(scores, best)
        expected = np.where(highest > 0, highest, (total + scores) / most) @ chances
        expected[list(chosen)] = -np.inf
        place = int(np.argmax(expected))
        pays = bool(expected[place] > before)
        chosen[place] = Prediction(commands[shapes[place]], float(pays))
        if pays:
            best, total = highest[place], total + scores[place]
    return list(chosen.values())
