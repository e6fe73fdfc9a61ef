"""The scorer's network in torch: one hidden layer under a connection mask, beside a linear part."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from tuning.inputs import Inputs
from tuning.pool import Lists
from tuning.scorer import DenseNetwork


@dataclass(frozen=True, eq=False)
class Scaling:
    """Training sees (x - centre) / scale. `within` is each input's deviation inside a list, on that scale."""

    centre: np.ndarray
    scale: np.ndarray
    within: np.ndarray

    @classmethod
    def of(cls, inputs: Inputs, lists: Lists, within: np.ndarray) -> "Scaling":
        """By the first entries of `lists`. `within` is each input's unscaled deviation inside a list."""
        firsts = lists.inputs[lists.starts].astype(np.float64)
        centre, scale = firsts.mean(axis=0), np.maximum(firsts.std(axis=0), within)
        if inputs.relative:
            varying = slice(len(inputs.varying))
            centre[varying], scale[varying] = 0, within[varying]
        scale[scale < 1e-6] = 1
        return cls(centre, scale, within / scale)

    def __call__(self, inputs: np.ndarray) -> Tensor:
        return torch.from_numpy((inputs - self.centre.astype(np.float32)) / self.scale.astype(np.float32))


def _tensor(values: np.ndarray) -> Tensor:
    return torch.tensor(values, dtype=torch.float32)


class Network(nn.Module):
    """Several networks of one shape, its members, which train side by side.

    `mask` is bool[H, F]; `linear_mask` is bool[F], all false in the paper's networks. Absolute feature
    values differ far more between sentences than within a list, so the linear and output weights are held
    in units that make a step of one size matter equally everywhere.
    """

    hidden_mask: Tensor
    linear_unit: Tensor

    def __init__(
        self,
        mask: np.ndarray,
        linear_mask: np.ndarray,
        scaling: Scaling,
        rng: np.random.Generator,
        members: int = 1,
    ) -> None:
        super().__init__()
        self.scaling = scaling
        nodes, width = mask.shape
        varies = scaling.within > 0
        self.register_buffer("hidden_mask", _tensor(mask))
        self.register_buffer("linear_unit", _tensor(linear_mask * varies / np.where(varies, scaling.within, 1)))
        typical = float(np.median(scaling.within[varies])) if varies.any() else 1.0
        self.output_unit = (20 / max(nodes, 20)) ** 0.5 / typical
        fan_in = np.maximum(mask.sum(axis=1, keepdims=True), 1)
        self.hidden = nn.Parameter(_tensor(rng.normal(size=(members, nodes, width)) * mask / fan_in**0.5))
        self.hidden_bias = nn.Parameter(_tensor(rng.normal(size=(members, nodes))))
        self.output = nn.Parameter(_tensor(rng.normal(size=(members, nodes)) * 0.05))
        self.output_bias = nn.Parameter(torch.zeros(members))
        self.linear = nn.Parameter(torch.zeros(members, width))

    def forward(self, inputs: Tensor) -> Tensor:
        """Scaled inputs [members, n, F] to scores [members, n]."""
        columns = inputs.transpose(1, 2)
        hidden = torch.baddbmm(self.hidden_bias[:, :, None], self.hidden * self.hidden_mask, columns)
        output = (self.output * self.output_unit)[:, None] @ hidden.sigmoid_()
        linear = (self.linear * self.linear_unit)[:, None] @ columns
        return (output + linear)[:, 0] + self.output_bias[:, None]

    def unscaled(self) -> tuple[Tensor, ...]:
        """Every member's weights on unscaled inputs, in the order of DenseNetwork's fields."""
        centre, scale = torch.from_numpy(self.scaling.centre), torch.from_numpy(self.scaling.scale)
        hidden = self.hidden * self.hidden_mask / scale
        linear = self.linear * self.linear_unit / scale
        output = self.output.double() * self.output_unit
        return hidden, self.hidden_bias - hidden @ centre, output, self.output_bias.double(), linear

    def export(self) -> DenseNetwork:
        """The mean of the members as one network."""
        hidden, hidden_bias, output, bias, linear = (weights.detach().numpy() for weights in self.unscaled())
        linear = linear.mean(axis=0)
        return DenseNetwork(
            hidden.reshape(hidden_bias.size, len(linear)),
            hidden_bias.ravel(),
            output.ravel() / len(output),
            float(bias.mean() - linear @ self.scaling.centre),
            linear,
        )

    def assign(self, network: DenseNetwork) -> None:
        """Make every member compute `network`, but for a constant."""
        self.hidden.data[:] = _tensor(network.hidden_weights * self.scaling.scale)
        self.hidden_bias.data[:] = _tensor(network.hidden_bias + network.hidden_weights @ self.scaling.centre)
        self.output.data[:] = _tensor(network.output_weights / self.output_unit)
        linear = _tensor(network.linear_weights * self.scaling.scale)
        self.linear.data[:] = torch.where(self.linear_unit > 0, linear / self.linear_unit, 0)
