"""Counts of aligned subword pairs, which give the network rare words that it has no time to learn."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from moses_ext.neural.subwords import END
from moses_ext.util.arrays import Arrays

_UNALIGNED_WEIGHT = 0.1


class Evidence(NamedTuple):
    """What ties each target piece to each source position; all are [batch, target, source]."""

    translation: Tensor  # p(target piece | source piece)
    identical: Tensor
    aligned: Tensor  # A soft alignment. Rows sum to less than 1: the rest is "unaligned".

    def to(self, device: torch.device) -> "Evidence":
        return Evidence(*(part.to(device) for part in self))


@dataclass
class Lexicon:
    pairs: NDArray[np.int64]  # Sorted values of source * size + target.
    counts: NDArray[np.float32]
    size: int

    def __post_init__(self) -> None:
        self._source_counts = np.bincount(self.pairs // self.size, self.counts, self.size).astype(np.float32)
        self._target_counts = np.bincount(self.pairs % self.size, self.counts, self.size).astype(np.float32)
        if len(self._source_counts) != self.size:
            raise ValueError("a pair is out of range")  # native code trusts them

    @classmethod
    def count(cls, source: NDArray[np.int64], target: NDArray[np.int64], size: int) -> "Lexicon":
        """`source` and `target` hold the two pieces of each link."""
        # The added pair is the largest possible, so a binary search never runs off the end.
        pairs, counts = np.unique(np.append(source * size + target, size * size - 1), return_counts=True)
        counts[-1] -= 1
        return cls(pairs, counts.astype(np.float32), size)

    def evidence(self, source: Tensor, target: Tensor, own_links: Tensor | None = None) -> Evidence:
        """Look up `source` [batch, S] against `target` [batch, T], on the CPU.

        A training pair's `own_links` [batch, T, S] are taken out of the counts. Otherwise the network
        would learn to trust the lexicon far more than it deserves on new text.
        """
        given, predicted = source.numpy()[:, None, :], target.numpy()[:, :, None]
        joint = torch.from_numpy(self._counts_of(given * self.size + predicted))
        source_counts = torch.from_numpy(self._source_counts[given])
        target_counts = torch.from_numpy(self._target_counts[predicted])
        if own_links is not None:
            same_source = (source[:, :, None] == source[:, None, :]).float()
            same_target = (target[:, :, None] == target[:, None, :]).float()
            joint = joint - same_target @ own_links @ same_source
            source_counts = source_counts - own_links.sum(1, keepdim=True) @ same_source
            target_counts = target_counts - same_target @ own_links.sum(2, keepdim=True)
        identical = torch.from_numpy((given == predicted) & (given != END)).float()
        association = joint * ((source_counts + 1) * (target_counts + 1)).rsqrt() + identical
        aligned = association / (association.sum(2, keepdim=True) + _UNALIGNED_WEIGHT)
        return Evidence(joint / source_counts.clamp(min=1), identical, aligned)

    def _counts_of(self, pairs: NDArray[np.int64]) -> NDArray[np.float32]:
        wanted, places = np.unique(pairs, return_inverse=True)  # In order, the searches find more in the cache.
        positions = np.searchsorted(self.pairs, wanted)
        counts = self.counts[positions] * (self.pairs[positions] == wanted)
        return counts[places].reshape(pairs.shape)

    def arrays(self) -> Arrays:
        """For the native code."""
        totals = {"source_counts": self._source_counts, "target_counts": self._target_counts}
        return {"pairs": self.pairs, "counts": self.counts, **totals}
