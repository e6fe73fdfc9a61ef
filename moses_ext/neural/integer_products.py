"""Matrix products in whole numbers of 16 bits, which native code makes. Factors and results are float32 tensors."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from moses_ext.native._core import IntegerFactor


def product(left: Tensor, right: Tensor, addend: Tensor | None = None) -> Tensor:
    result = left.new_empty(len(left), right.shape[1])
    if addend is None:
        addend = result.new_zeros(result.shape[1])
    IntegerFactor(_array(right)).multiply(_array(left), _array(addend.contiguous().expand_as(result)), result.numpy())
    return result


def outer_products(gradients: Tensor, inputs: Tensor) -> Tensor:
    return product(gradients.flatten(0, -2).T, inputs.flatten(0, -2))


class StepProduct:
    def __init__(self, weight: Tensor) -> None:
        self._weight = IntegerFactor(_array(weight))

    def __call__(self, sums: Tensor, rows: Tensor) -> None:
        in_place = sums.detach().numpy()
        self._weight.multiply(_array(rows), in_place, in_place)


class LinearFunction(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        rows = inputs.flatten(0, -2)
        context.save_for_backward(rows, weight)
        context.has_bias = bias is not None
        return product(rows, weight.T, bias).unflatten(0, inputs.shape[:-1])

    @staticmethod
    def backward(context: Any, from_above: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        rows, weight = context.saved_tensors
        gradients = from_above.flatten(0, -2)
        of_inputs = product(gradients, weight).unflatten(0, from_above.shape[:-1])
        return of_inputs, outer_products(gradients, rows), gradients.sum(0) if context.has_bias else None


def _array(matrix: Tensor) -> NDArray[np.float32]:
    return (matrix if 1 in matrix.stride() else matrix.contiguous()).detach().numpy()
