"""Binary restricted Boltzmann machines, trained by one step of contrastive divergence (Hinton 2002)."""

import torch
from torch import Tensor, nn

RBM_BATCH = 25
_INITIAL_SPREAD = 0.2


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

    def learn(self, visible: Tensor, rate: float, generator: torch.Generator, *, sparse: bool) -> None:
        """One CD-1 update from a batch [rows, visible].

        Hidden units pass down their probabilities (Welling and Hinton 2002). With sampled states, a few
        epochs on short sentences leave weights that fine-tune worse than random ones.

        With `sparse`, the reconstruction is sampled, which leaves it as sparse as a bag of words. Only
        the pass down then reads all the weights; the others touch the rows of a few hundred terms.
        """
        hidden = self.hidden(visible)
        reconstructed = torch.addmm(self.visible_bias, hidden, self.weights.T).sigmoid_()
        if sparse:
            reconstructed = _sample(reconstructed, generator)
        both = torch.cat((visible, reconstructed))
        active = both.sum(0).nonzero()[:, 0]
        both = both.index_select(1, active)
        weights = self.weights.index_select(0, active)
        hidden_again = self._hidden(both[len(visible) :], weights)

        # Units are measured from their means (the centring trick). Otherwise the weights spend their
        # steps on what the biases should learn, and only a far smaller rate is stable.
        visible_mean = both.mean(0)
        hidden_mean = (hidden + hidden_again).mean(0) / 2
        change = (both - visible_mean).T @ torch.cat((hidden - hidden_mean, hidden_mean - hidden_again))
        step = rate / RBM_BATCH
        self.weights.index_copy_(0, active, weights.add_(change, alpha=step))
        self.visible_bias.add_((visible - reconstructed).sum(0), alpha=step)
        self.visible_bias.index_add_(0, active, change @ hidden_mean, alpha=-step)
        self.hidden_bias.add_((hidden - hidden_again).sum(0) - visible_mean @ change, alpha=step)
