"""Adversarial training on the embedding tables: FGSM, FGM, PGD and the paper's NP-GD.

The steps follow the authors' released code. Each tensor is perturbed on its own, and the update
uses the clean gradient plus that of the last attack.

The paper instead perturbs the embedded input, sums the gradients of all attacks, and has an L∞ step
for PGD and `alpha·g·‖g‖/|g|` for NP-GD. The encoder's segment vector is folded into its position
table, which leaves four tensors: a logged norm of twice `epsilon` means each is at its ball's edge.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor

from bash2com_training.recipe import Adversary


def next_perturbation(perturbation: Tensor, gradient: Tensor, settings: Adversary) -> Tensor:
    """Return a tensor's whole perturbation after one more attack."""
    l2 = _norm(gradient)
    if l2 == 0 or not l2.isfinite():
        return perturbation
    match settings.method:
        case "none":
            return perturbation
        case "fgsm":
            return settings.epsilon * gradient.sign()
        case "fgm":
            return gradient * (settings.epsilon / l2)
        case "pgd":
            moved = perturbation + gradient * (settings.alpha / l2)
        case "npgd":
            moved = perturbation + gradient / l2 * (settings.alpha / gradient.abs().sum())
    # Project onto the L2 ball of radius epsilon.
    return moved * (settings.epsilon / _norm(moved).clamp(min=settings.epsilon))


@contextmanager
def attacked(
    tensors: Sequence[Tensor], gradients: Callable[[], Sequence[Tensor]], settings: Adversary
) -> Iterator[float]:
    """Hold the tensors at their perturbed values, yield the perturbation's norm, then restore them.

    The first attack follows the clean gradient in each tensor's `grad`. Later ones call
    `gradients`, which must leave `grad` alone.
    """
    originals = [tensor.detach().clone() for tensor in tensors]
    perturbations = [torch.zeros_like(tensor) for tensor in tensors]
    clean = [tensor.grad for tensor in tensors if tensor.grad is not None]
    try:
        for attack in range(settings.attacks if settings.method in ("pgd", "npgd") else 1):
            directions = gradients() if attack else clean
            perturbations = [
                next_perturbation(perturbation, direction, settings)
                for perturbation, direction in zip(perturbations, directions, strict=True)
            ]
            _assign(tensors, [a + b for a, b in zip(originals, perturbations, strict=True)])
        yield float(_norm(torch.stack([_norm(each) for each in perturbations])))
    finally:
        _assign(tensors, originals)


def _norm(tensor: Tensor) -> Tensor:
    return tensor.square().sum().sqrt()


@torch.no_grad()
def _assign(tensors: Sequence[Tensor], values: Sequence[Tensor]) -> None:
    for tensor, value in zip(tensors, values, strict=True):
        tensor.copy_(value)
