"""The autoencoder n-500-128-500-n and its loss (Costa-jussà et al. 2014, section 4.1)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sentctx.autoencoder.rbm import Rbm
from sentctx.sparse import SparseRows

HIDDEN, CODE = 500, 128
_LEAST_ACTIVITY = 1e-6


@dataclass(frozen=True)
class Batch:
    """Bags of terms as coordinates, on the device."""

    rows: Tensor
    terms: Tensor
    offsets: Tensor

    @classmethod
    def of(cls, bags: SparseRows, device: torch.device) -> "Batch":
        arrays = bags.rows, bags.columns, bags.starts[:-1]
        return cls(*(torch.from_numpy(array.astype(np.int64)).to(device) for array in arrays))

    def dense(self, width: int) -> Tensor:
        visible = torch.zeros(len(self.offsets), width, device=self.terms.device)
        visible[self.rows, self.terms] = 1
        return visible


class Network(nn.Module):
    """Four sigmoid layers, each with weights [inputs, outputs]. It starts from random weights."""

    def __init__(self, term_log_odds: Tensor, generator: torch.Generator) -> None:
        super().__init__()
        terms = len(term_log_odds)
        shapes = (terms, HIDDEN), (HIDDEN, CODE), (CODE, HIDDEN), (HIDDEN, terms)
        self.weights = nn.ParameterList(
            # Glorot and Bengio's range for sigmoid units
            nn.init.xavier_uniform_(torch.empty(shape), gain=4, generator=generator)
            for shape in shapes
        )
        self.biases = nn.ParameterList([*(torch.zeros(n) for n in (HIDDEN, CODE, HIDDEN)), term_log_odds.clone()])

    @torch.no_grad()
    def unroll(self, lower: Rbm, upper: Rbm) -> None:
        """Start from two stacked RBMs, upwards to encode and downwards to decode."""
        weights = lower.weights, upper.weights, upper.weights.T, lower.weights.T
        biases = lower.hidden_bias, upper.hidden_bias, upper.visible_bias, lower.visible_bias
        for parameter, value in zip((*self.weights, *self.biases), weights + biases, strict=True):
            parameter.copy_(value)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The cross-entropy of the reconstruction in nats per sentence, the hidden layer and the code."""
        weights, biases = self.weights, self.biases
        summed = functional.embedding_bag(batch.terms, weights[0], batch.offsets, mode="sum")
        hidden = torch.sigmoid(summed + biases[0])
        code = torch.sigmoid(torch.addmm(biases[1], hidden, weights[1]))
        decoded = torch.sigmoid(torch.addmm(biases[2], code, weights[2]))
        logits = torch.addmm(biases[3], decoded, weights[3])
        loss = functional.softplus(logits).sum() - logits[batch.rows, batch.terms].sum()
        return loss / len(logits), hidden, code


def sparsity_penalty(activations: Tensor, target: float) -> Tensor:
    """The sum over units of KL(target || the unit's mean activation in the batch)."""
    mean = activations.mean(0).clamp(_LEAST_ACTIVITY, 1 - _LEAST_ACTIVITY)
    return (target * torch.log(target / mean) + (1 - target) * torch.log((1 - target) / (1 - mean))).sum()
