"""Muon (Jordan et al. 2024): momentum, orthogonalised, for a network's inner matrices.

Torch's own version always works in bfloat16, which most CPUs only emulate, and slowly.
"""

import torch
from torch import Tensor

from moses_ext.neural import integer_products
from moses_ext.neural.products import factor_type

_MOMENTUM = 0.9
_ITERATIONS = 4
_QUINTIC = (3.4445, -4.7750, 2.0315)


def orthogonalised(matrix: Tensor) -> Tensor:
    """`matrix` with its singular values moved near 1, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    first, third, fifth = _QUINTIC
    matrix = matrix / (matrix.norm() + 1e-12)
    if factor_type() == torch.bfloat16:
        matrix = matrix.bfloat16()
    for _ in range(_ITERATIONS):
        gram = _product(matrix, matrix.T)
        polynomial = torch.addmm(gram, gram, gram, beta=third, alpha=fifth)
        matrix = _product_plus(polynomial, matrix, first)
    return matrix.float()


def _product(left: Tensor, right: Tensor) -> Tensor:
    return integer_products.product(left, right) if factor_type() == torch.int16 else left @ right


def _product_plus(left: Tensor, right: Tensor, times: float) -> Tensor:
    """`left @ right`, and `right` so many times."""
    if factor_type() == torch.int16:
        return integer_products.product(left, right).add_(right, alpha=times)
    return torch.addmm(right, left, right, beta=times)


@torch.no_grad()
def muon_step(weight: Tensor, momentum: Tensor, rate: float, decay: float) -> None:
    """Update `weight` and `momentum` in place. The step is scaled to Adam's usual size, to share its rate."""
    if weight.grad is not None:
        momentum.lerp_(weight.grad, 1 - _MOMENTUM)
        direction = orthogonalised(weight.grad.lerp(momentum, _MOMENTUM))
        weight.mul_(1 - rate * decay).add_(direction, alpha=-rate * 0.2 * max(weight.shape) ** 0.5)
