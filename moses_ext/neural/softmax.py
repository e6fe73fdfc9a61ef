"""An adaptive softmax (Grave et al. 2017) over tied embeddings: exact, and cheap for common pieces."""

import torch
from torch import Tensor, nn
from torch.nn.functional import nll_loss

from moses_ext.neural.products import linear

_HEAD_SIZE = 512


class AdaptiveSoftmax(nn.Module):
    """The head holds the commonest pieces and one entry per band of rarer ones. Bands double in size."""

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.sizes = [min(_HEAD_SIZE, size // 2)]
        while rest := size - sum(self.sizes):
            self.sizes.append(min(sum(self.sizes), rest))
        self.bands = nn.Linear(width, len(self.sizes) - 1)
        self.bias = nn.Parameter(torch.zeros(size))

    def _layers(self, embeddings: Tensor) -> list[tuple[Tensor, Tensor]]:
        (weight, bias), *bands = zip(embeddings.split(self.sizes), self.bias.split(self.sizes), strict=True)
        return [(torch.cat([weight, self.bands.weight]), torch.cat([bias, self.bands.bias])), *bands]

    def forward(self, hidden: Tensor, pieces: Tensor, embeddings: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Log probabilities [n] of `pieces` [n] given `hidden` [n, width], and those of every choice on the way.

        A band's choices have a row for each of `pieces` that is in it, in their order.
        """
        head, *bands = self._layers(embeddings)
        in_head = pieces.clone()
        rare = hidden.new_zeros(len(pieces))
        choices = [linear(hidden, *head).log_softmax(1)]
        start = self.sizes[0]
        for entry, (weight, bias) in enumerate(bands, self.sizes[0]):
            rows = ((pieces >= start) & (pieces < start + len(bias))).nonzero()[:, 0]
            if len(rows):
                in_head[rows] = entry
                choices.append(linear(hidden.index_select(0, rows), weight, bias).log_softmax(1))
                rare = rare.index_add(0, rows, nll_loss(choices[-1], pieces[rows] - start, reduction="none"))
            start += len(bias)
        return -nll_loss(choices[0], in_head, reduction="none") - rare, choices
