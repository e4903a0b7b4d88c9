import pytest
import torch

from bash2com_training.adversarial import attacked, next_perturbation
from bash2com_training.recipe import Adversary

# The gradient (3, -4) has an L1 norm of 7 and an L2 norm of 5.
STEPS = [
    ("fgsm", 0.01, [0, 0], [0.01, -0.01]),
    ("fgm", 0.01, [0, 0], [0.006, -0.008]),
    ("pgd", 1.0, [0, 0], [0.18, -0.24]),
    ("pgd", 0.01, [0, 0], [0.006, -0.008]),
    ("pgd", 0.1, [0.12, 0.64], [0.06, 0.08]),
    ("npgd", 1.0, [0, 0], [0.9 / 35, -1.2 / 35]),
    ("npgd", 1.0, [0.1, 0.1], [0.1 + 0.9 / 35, 0.1 - 1.2 / 35]),
    ("npgd", 0.01, [0, 0], [0.006, -0.008]),
]


@pytest.mark.parametrize(("method", "epsilon", "before", "after"), STEPS)
def test_a_step_follows_its_formula(method, epsilon, before, after):
    settings = Adversary(method, alpha=0.3, epsilon=epsilon)
    moved = next_perturbation(torch.tensor(before).float(), torch.tensor([3.0, -4.0]), settings)
    assert moved.tolist() == pytest.approx(after)


@pytest.mark.parametrize("gradient", [0.0, float("nan")])
def test_a_gradient_without_direction_moves_nothing(gradient):
    moved = next_perturbation(torch.ones(1), torch.tensor([gradient]), Adversary("npgd"))
    assert moved.tolist() == [1]


@pytest.mark.parametrize(("method", "expected"), [("npgd", 2.9), ("pgd", 4.0), ("fgm", 11.0)])
def test_attacks_build_on_each_other_and_are_undone(method, expected):
    # With the loss x² / 2 the gradient is x, so NP-GD goes from 1 to 1 + 1/1, 2 + 1/2, 2.5 + 1/2.5.
    weight = torch.ones(1, requires_grad=True)

    def loss():
        return weight.square().sum() / 2

    loss().backward()
    settings = Adversary(method, attacks=3, alpha=1, epsilon=10)
    with attacked([weight], lambda: torch.autograd.grad(loss(), [weight]), settings) as norm:
        assert (weight.item(), norm) == pytest.approx((expected, expected - 1))
        loss().backward()
    assert weight.item() == 1
    assert weight.grad.item() == pytest.approx(1 + expected)


def test_embeddings_are_restored_bit_for_bit_after_a_failure():
    torch.manual_seed(0)
    table = torch.randn(5, 4, requires_grad=True)
    table.grad, original = torch.randn(5, 4), table.detach().clone()

    def gradients():
        assert not torch.equal(table, original)
        raise MemoryError

    with pytest.raises(MemoryError), attacked([table], gradients, Adversary("npgd")):
        pass
    assert torch.equal(table, original)
