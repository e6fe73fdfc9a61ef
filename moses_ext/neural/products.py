"""Matrix products for training. In bfloat16 they are several times as fast, on a CPU that has instructions for it.

Only the factors and the result are rounded. Weights, sums and all else keep float32.
Torch's autocast is no help here. Torch compiles a kernel for each new shape, which takes longer than the product and
most of a megabyte, and hardly two batches have the same shape. So rows are padded to a few counts.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor, nn

_NARROWEST = 64  # A smaller side saves less than the rounding costs.
_FEWEST_ROWS = 64
_COUNTS_IN_A_DOUBLING = 8
_rounding = ContextVar("rounding", default=False)


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type != "cpu" or not hasattr(torch.cpu, "get_capabilities"):  # Older versions of torch do not tell.
        return False
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def rounded_products(wanted: bool) -> Iterator[None]:
    """For this thread."""
    token = _rounding.set(wanted)
    try:
        yield
    finally:
        _rounding.reset(token)


def factor_type() -> torch.dtype:
    return torch.bfloat16 if _rounding.get() else torch.float32


def padded_count(rows: int, fewest: int = _FEWEST_ROWS) -> int:
    last_doubling = 2 ** rows.bit_length() // 2
    step = max(fewest, last_doubling // _COUNTS_IN_A_DOUBLING)
    return math.ceil(rows / step) * step


def as_factor(values: Tensor, kind: torch.dtype) -> Tensor:
    """`values` [..., n] as a matrix of that `kind`. A rounded one has rows of zeros after them."""
    if kind == values.dtype:
        return values.flatten(0, -2)
    count = values.shape[:-1].numel()
    rows = values.new_empty(padded_count(count), values.shape[-1], dtype=kind)
    rows[:count].view_as(values).copy_(values)
    rows[count:] = 0
    return rows


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if _rounding.get() and min(weight.shape) >= _NARROWEST:
        return _RoundedLinear.apply(inputs, weight, bias)
    return nn.functional.linear(inputs, weight, bias)


class Linear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight, self.bias)


class _RoundedLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        rows, weight = as_factor(inputs, torch.bfloat16), weight.bfloat16()
        context.save_for_backward(rows, weight)
        context.has_bias = bias is not None
        outputs = _unpadded(rows @ weight.T, inputs)
        return outputs if bias is None else outputs.add_(bias)

    @staticmethod
    def backward(context: Any, from_above: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        rows, weight = context.saved_tensors
        gradients = as_factor(from_above, torch.bfloat16)
        of_bias = from_above.flatten(0, -2).sum(0) if context.has_bias else None
        return _unpadded(gradients @ weight, from_above), (gradients.T @ rows).float(), of_bias


def _unpadded(rows: Tensor, like: Tensor) -> Tensor:
    """In float32, and with all but the last dimension of `like`."""
    leading = like.shape[:-1]
    return rows[: leading.numel()].view(*leading, rows.shape[1]).float()


class StepProduct:
    """Adds `rows @ weight` to a sum again and again, for `count` rows at a time."""

    def __init__(self, weight: Tensor, count: int, kind: torch.dtype) -> None:
        self._weight = weight.to(kind, memory_format=torch.contiguous_format)
        self._padded = self._weight.new_zeros(padded_count(count, fewest=16), len(weight))
        self._product = self._weight.new_empty(len(self._padded), weight.shape[1])
        self._rows, self._result = self._padded[:count], self._product[:count]

    def add_to(self, sums: Tensor, rows: Tensor) -> None:
        if rows.dtype == self._weight.dtype:
            sums.addmm_(rows, self._weight)
            return
        self._rows.copy_(rows)
        torch.mm(self._padded, self._weight, out=self._product)
        sums.add_(self._result)
