"""Optimisers over torch parameters: the paper's conjugate sub-gradient method, and Adam."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector, vector_to_parameters

_SUFFICIENT_DECREASE = 1e-4
_LINE_TRIALS = 12


def conjugate_subgradient(parameters: Iterable[Tensor], loss: Callable[[], Tensor], steps: int) -> None:
    """Minimise `loss` in place by Polak-Ribière conjugate directions on its sub-gradient (Le et al. 2011).

    The loss never rises. Where a direction leads nowhere, as at a hinge, the search starts again from the
    sub-gradient, and ends if that fails too.
    """
    weights = list(parameters)

    def evaluate(point: Tensor) -> Tensor:
        vector_to_parameters(point, weights)
        return loss()

    def gradient_of(value: Tensor) -> Tensor:
        parts = torch.autograd.grad(value, weights, materialize_grads=True)
        return torch.cat([part.reshape(-1) for part in parts])

    point = parameters_to_vector(weights).detach()
    value = evaluate(point)
    gradient = gradient_of(value)
    direction, steepest, distance = -gradient, True, 0.5
    for _ in range(steps):
        slope, length = float(gradient @ direction), float(direction.norm())
        if length < 1e-9:
            break
        step, accepted = 2 * distance / length, False
        trials = _LINE_TRIALS if slope < 0 else 0
        for _ in range(trials):
            trial = evaluate(point + step * direction)
            change = trial.item() - value.item()
            accepted = change <= _SUFFICIENT_DECREASE * step * slope
            if accepted:
                break
            # The lowest point of the parabola through what is known, kept within sane bounds.
            step *= min(0.5, max(0.1, -step * slope / (2 * (change - step * slope))))
        if not accepted:
            if steepest:
                break
            direction, steepest = -gradient, True
            continue
        point = point + step * direction
        value, distance = trial, step * length
        previous, gradient = gradient, gradient_of(trial)
        beta = max(0.0, float(gradient @ (gradient - previous) / (previous @ previous)))
        direction = beta * direction - gradient
        steepest = beta == 0
    vector_to_parameters(point, weights)


class Adam:
    """Adam with decoupled weight decay (Loshchilov and Hutter 2019).

    torch.optim's first step imports the compiler stack, which takes longer than training a scorer does.
    """

    def __init__(self, parameters: Iterable[Tensor], decay: float = 0.0) -> None:
        self._weights, self._decay, self._steps = list(parameters), decay, 0
        self._means = [torch.zeros_like(weights) for weights in self._weights]
        self._squares = [torch.zeros_like(weights) for weights in self._weights]

    def step(self, loss: Tensor, rate: float) -> None:
        gradients = torch.autograd.grad(loss, self._weights, materialize_grads=True)
        self._steps += 1
        for weights, gradient, mean, square in zip(self._weights, gradients, self._means, self._squares, strict=True):
            mean.lerp_(gradient, 0.1)
            square.lerp_(gradient.square(), 0.001)
            size = (square / (1 - 0.999**self._steps)).sqrt_().add_(1e-8)
            weights.data.mul_(1 - rate * self._decay)
            weights.data.addcdiv_(mean, size, value=-rate / (1 - 0.9**self._steps))
