"""AdamW and its learning-rate schedule."""

import torch

from bash2com_model.network import Network
from bash2com_training.recipe import Recipe


def make_optimiser(network: Network, recipe: Recipe) -> torch.optim.AdamW:
    """Group the weights by their `peak` learning rate, and by whether they decay."""
    settings = recipe.training
    pretrained = set(network.encoder.parameters())
    if recipe.model.vocabulary != "compact":
        pretrained.update(network.source_embeddings.parameters())
    groups = [
        {
            "params": [
                weight
                for weight in network.parameters()
                if (weight in pretrained) == old and (weight.ndim > 1) == matrix
            ],
            "peak": settings.pretrained_learning_rate if old else settings.learning_rate,
            "weight_decay": settings.weight_decay if matrix else 0.0,
        }
        for old in (True, False)
        for matrix in (True, False)
    ]
    return torch.optim.AdamW(groups, fused=True)


def rate_share(step: int, steps: int, warmup: float) -> float:
    """Return the share of the peak rate at a step counted from 0: a linear rise, then a fall."""
    rise = int(warmup * steps)
    return (step + 1) / rise if step < rise else (steps - step) / (steps - rise)
