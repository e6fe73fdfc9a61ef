"""Matrix products in bfloat16, which torch makes.

Its autocast is no help here. Torch compiles a kernel for each new shape, which takes longer than the product and most
of a megabyte, and hardly two batches have the same shape. So rows are padded to a few counts.
"""

import math
from typing import Any

import torch
from torch import Tensor

_FEWEST_ROWS = 64
_COUNTS_IN_A_DOUBLING = 8


def padded_count(rows: int, fewest: int = _FEWEST_ROWS) -> int:
    last_doubling = 2 ** rows.bit_length() // 2
    step = max(fewest, last_doubling // _COUNTS_IN_A_DOUBLING)
    return math.ceil(rows / step) * step


def outer_products(gradients: Tensor, inputs: Tensor) -> Tensor:
    return (_padded(gradients).T @ _padded(inputs)).float()


class StepProduct:
    def __init__(self, weight: Tensor, count: int) -> None:
        self._weight = weight.to(torch.bfloat16, memory_format=torch.contiguous_format)
        self._padded = self._weight.new_zeros(padded_count(count, fewest=16), len(weight))
        self._product = self._weight.new_empty(len(self._padded), weight.shape[1])
        self._rows, self._result = self._padded[:count], self._product[:count]

    def __call__(self, sums: Tensor, rows: Tensor) -> None:
        self._rows.copy_(rows)
        torch.mm(self._padded, self._weight, out=self._product)
        sums.add_(self._result)


class LinearFunction(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        rows, weight = _padded(inputs), weight.bfloat16()
        context.save_for_backward(rows, weight)
        context.has_bias = bias is not None
        outputs = _unpadded(rows @ weight.T, inputs)
        return outputs if bias is None else outputs.add_(bias)

    @staticmethod
    def backward(context: Any, from_above: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        rows, weight = context.saved_tensors
        gradients = _padded(from_above)
        of_bias = from_above.flatten(0, -2).sum(0) if context.has_bias else None
        return _unpadded(gradients @ weight, from_above), (gradients.T @ rows).float(), of_bias


def _padded(values: Tensor) -> Tensor:
    """`values` [..., n] as a matrix in bfloat16, with rows of zeros after them."""
    count = values.shape[:-1].numel()
    rows = values.new_empty(padded_count(count), values.shape[-1], dtype=torch.bfloat16)
    rows[:count].view_as(values).copy_(values)
    rows[count:] = 0
    return rows


def _unpadded(rows: Tensor, like: Tensor) -> Tensor:
    """In float32, and with all but the last dimension of `like`."""
    leading = like.shape[:-1]
    return rows[: leading.numel()].view(*leading, rows.shape[1]).float()
