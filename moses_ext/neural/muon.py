"""Muon (Jordan et al. 2024): momentum, orthogonalised, for a network's inner matrices.

Torch's own version always works in bfloat16, which most CPUs only emulate, and slowly.
"""

import torch
from torch import Tensor

from moses_ext.neural.products import factor_type

_MOMENTUM = 0.9
_ITERATIONS = 4
_QUINTIC = (3.4445, -4.7750, 2.0315)


def orthogonalised(matrix: Tensor) -> Tensor:
    """`matrix` with its singular values moved near 1, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    first, third, fifth = _QUINTIC
    matrix = (matrix / (matrix.norm() + 1e-12)).to(factor_type())
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=third, alpha=fifth), matrix, beta=first)
    return matrix.float()


@torch.no_grad()
def muon_step(weight: Tensor, momentum: Tensor, rate: float, decay: float) -> None:
    """Update `weight` and `momentum` in place. The step is scaled to Adam's usual size, to share its rate."""
    if weight.grad is not None:
        momentum.lerp_(weight.grad, 1 - _MOMENTUM)
        direction = orthogonalised(weight.grad.lerp(momentum, _MOMENTUM))
        weight.mul_(1 - rate * decay).add_(direction, alpha=-rate * 0.2 * max(weight.shape) ** 0.5)
