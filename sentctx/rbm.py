"""Binary restricted Boltzmann machines, trained by one step of contrastive divergence (Hinton 2002)."""

import torch
from torch import Tensor, nn

BATCH = 25
_INITIAL_SPREAD = 0.05


def _sample(probabilities: Tensor, generator: torch.Generator) -> Tensor:
    noise = torch.rand(probabilities.shape, generator=generator, device=probabilities.device)
    return noise.lt_(probabilities)


class Rbm(nn.Module):
    """p(h|v) = sigmoid(v W + hidden_bias) and p(v|h) = sigmoid(W h + visible_bias)."""

    weights: Tensor  # [visible, hidden]
    visible_bias: Tensor
    hidden_bias: Tensor

    def __init__(self, visible_bias: Tensor, hidden_bias: Tensor, generator: torch.Generator) -> None:
        super().__init__()
        weights = torch.randn(len(visible_bias), len(hidden_bias), generator=generator) * _INITIAL_SPREAD
        self.register_buffer("weights", weights)
        self.register_buffer("visible_bias", visible_bias)
        self.register_buffer("hidden_bias", hidden_bias)

    def hidden(self, visible: Tensor) -> Tensor:
        """p(h|v), reading only the weights of units that are on somewhere in the batch."""
        active = visible.sum(0).nonzero()[:, 0]
        return self._hidden(visible.index_select(1, active), self.weights.index_select(0, active))

    def _hidden(self, visible: Tensor, weights: Tensor) -> Tensor:
        return torch.addmm(self.hidden_bias, visible, weights).sigmoid_()

    def learn(self, visible: Tensor, rate: float, generator: torch.Generator) -> None:
        """One CD-1 update from a batch [rows, visible].

        The reconstruction is sampled, so for bags of words it is as sparse as the data. Only the pass
        down then reads all the weights; the others touch the rows of a few hundred terms.
        """
        hidden = self.hidden(visible)
        logits = torch.addmm(self.visible_bias, _sample(hidden, generator), self.weights.T)
        reconstructed = _sample(logits.sigmoid_(), generator)
        both = torch.cat((visible, reconstructed))
        active = both.sum(0).nonzero()[:, 0]
        both, weights = both.index_select(1, active), self.weights.index_select(0, active)
        hidden_again = self._hidden(both[len(visible) :], weights)

        step = rate / len(visible)
        weights.addmm_(both.T, torch.cat((hidden, -hidden_again)), alpha=step)
        self.weights.index_copy_(0, active, weights)
        self.visible_bias.add_((visible - reconstructed).sum(0), alpha=step)
        self.hidden_bias.add_((hidden - hidden_again).sum(0), alpha=step)
