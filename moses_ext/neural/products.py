"""Matrix products for training. With factors of 16 bits they are faster, on a CPU that has instructions for those.

Only the factors and the result are rounded. Weights, sums and all else keep float32.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor, nn

from moses_ext.neural import bfloat_products, integer_products

_NARROWEST = 64  # A smaller side saves less than the rounding costs.
_factor_type = ContextVar("factor_type", default=torch.float32)


def fastest_factor_type(device: torch.device, threads: int) -> torch.dtype:
    if device.type != "cpu" or not hasattr(torch.cpu, "get_capabilities"):  # Older versions of torch do not tell.
        return torch.float32
    has = torch.cpu.get_capabilities().get
    if has("avx512_bf16"):
        return torch.bfloat16
    # The products in whole numbers use one thread and AVX2. More threads or wider vectors gain more in float32.
    if threads == 1 and has("avx2") and not has("avx512_f"):
        return torch.int16
    return torch.float32


@contextmanager
def rounded_products(kind: torch.dtype) -> Iterator[None]:
    """For this thread."""
    token = _factor_type.set(kind)
    try:
        yield
    finally:
        _factor_type.reset(token)


def factor_type() -> torch.dtype:
    return _factor_type.get()


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if factor_type() == torch.float32 or min(weight.shape) < _NARROWEST:
        return nn.functional.linear(inputs, weight, bias)
    if factor_type() == torch.int16:
        return integer_products.LinearFunction.apply(inputs, weight, bias)
    return bfloat_products.LinearFunction.apply(inputs, weight, bias)


class Linear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight, self.bias)


def outer_products(gradients: Tensor, inputs: Tensor, kind: torch.dtype) -> Tensor:
    """A weight's gradient [m, n], from those of its outputs [..., m] and from its `inputs` [..., n]."""
    if kind == torch.int16:
        return integer_products.outer_products(gradients, inputs)
    if kind == torch.bfloat16:
        return bfloat_products.outer_products(gradients, inputs)
    return gradients.flatten(0, -2).T @ inputs.flatten(0, -2)


def step_product(weight: Tensor, count: int, kind: torch.dtype) -> Callable[[Tensor, Tensor], object]:
    """A function of (sums, rows) that adds `rows @ weight` to the sums, for `count` rows at a time."""
    if kind == torch.int16:
        return integer_products.StepProduct(weight)
    if kind == torch.bfloat16:
        return bfloat_products.StepProduct(weight, count)
    weight = weight.contiguous()
    return lambda sums, rows: sums.addmm_(rows, weight)
