"""An LSTM for training on a CPU: torch multiplies the matrices, and native code updates the cells in one pass.

Torch's own CPU kernel takes half as long again on layers of this size.
"""

from typing import Any

import torch
from torch import Tensor, nn

from moses_ext.native._core import step_cells, step_cells_back
from moses_ext.neural.products import factor_type, linear, outer_products, step_product


def run_lstm(lstm: nn.LSTM, inputs: Tensor) -> Tensor:
    """The states [batch, steps, width] of one layer that starts from zeros."""
    if inputs.device.type != "cpu":
        return lstm(inputs)[0]
    of_inputs, of_states, input_bias, state_bias = lstm.parameters()
    gates = linear(inputs.transpose(0, 1).contiguous(), of_inputs, input_bias + state_bias)
    return _Recurrence.apply(gates, of_states).transpose(0, 1)


class _Recurrence(torch.autograd.Function):
    """Its tensors are [steps, batch, ...]. `gates` comes with the inputs' share, and is used up."""

    @staticmethod
    def forward(context: Any, gates: Tensor, weight: Tensor) -> Tensor:
        steps, batch, _ = gates.shape
        states = gates.new_empty(steps, batch, weight.shape[1])
        cells = gates.new_empty(steps + 1, *states.shape[1:])
        cells[0] = 0
        gates = gates.detach()
        context.kind = factor_type()
        add_onward = step_product(weight.T, batch, context.kind)
        for step in range(steps):
            if step:
                add_onward(gates[step], states[step - 1])
            step_cells(*_arrays(gates[step], cells[step], cells[step + 1], states[step]))
        context.save_for_backward(gates, cells, states, weight)
        return states

    @staticmethod
    def backward(context: Any, from_above: Tensor) -> tuple[Tensor, Tensor]:
        gates, cells, states, weight = context.saved_tensors
        gate_gradients = torch.empty_like(gates)
        state_gradients = from_above.clone(memory_format=torch.contiguous_format)
        cell_gradient = torch.zeros_like(cells[0])
        add_back = step_product(weight, gates.shape[1], context.kind)
        for step in reversed(range(len(gates))):
            values = _arrays(gates[step], cells[step], cells[step + 1])
            step_cells_back(*values, *_arrays(state_gradients[step], cell_gradient, gate_gradients[step]))
            if step:
                add_back(state_gradients[step - 1], gate_gradients[step])
        return gate_gradients, outer_products(gate_gradients[1:], states[:-1], context.kind)


def _arrays(*tensors: Tensor) -> list[Any]:
    return [tensor.detach().numpy() for tensor in tensors]
