"""Lets pieces that are spelled alike learn from each other, such as the forms of a word, or words with one ending.

In effect an embedding is its own vector plus those of its character n-grams (Bojanowski et al. 2017). Only the sum is
kept: the optimiser finds a step for each n-gram, and that step is added to every piece that has it.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import east_asian_width

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import embedding_bag

from moses_ext.util.ragged import starts_of

_LENGTHS = (3, 4, 5)
_FEWEST_PIECES = 3
_END = "\n"


def character_ngrams(spelling: str) -> set[str]:
    """Also its last letter, and each Chinese, Japanese or Korean character, since one of those has a meaning."""
    if not spelling:
        return set()
    text = spelling + _END
    ngrams = {text[start : start + length] for length in _LENGTHS for start in range(len(text) - length + 1)}
    return ngrams | {text[-2:]} | {letter for letter in spelling if east_asian_width(letter) == "W"}


class _Sparse(NamedTuple):
    columns: Tensor
    starts: Tensor
    values: Tensor

    @classmethod
    def of(cls, matrix: csr_array, device: torch.device) -> "_Sparse":
        parts = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64), matrix.data.astype(np.float32)
        return cls(*(torch.from_numpy(part).to(device) for part in parts))

    def times(self, dense: Tensor) -> Tensor:
        return embedding_bag(
            self.columns, dense, self.starts, mode="sum", per_sample_weights=self.values, include_last_offset=True
        )


class SharedSpelling:
    def __init__(self, spellings: Sequence[str], embeddings: Tensor) -> None:
        ngrams = list(map(character_ngrams, spellings))
        counts = Counter(ngram for own in ngrams for ngram in own)
        shared = sorted(ngram for ngram, count in counts.items() if count >= _FEWEST_PIECES)
        numbers = {ngram: number for number, ngram in enumerate(shared)}
        rows = [sorted(numbers[ngram] for ngram in own if ngram in numbers) for own in ngrams]
        columns = np.array([number for row in rows for number in row], np.int64)
        shares = [len(row) ** -0.5 for row in rows for _ in row]
        matrix = csr_array((shares, columns, starts_of(list(map(len, rows)))), shape=(len(rows), len(shared)))
        self._embeddings = embeddings
        self._of_pieces = _Sparse.of(matrix, embeddings.device)
        self._of_ngrams = _Sparse.of(matrix.T.tocsr(), embeddings.device)
        self.steps = embeddings.new_zeros(len(shared), embeddings.shape[1])
        """For the optimiser to move. They are zero between updates."""

    def gather_gradient(self) -> None:
        assert self._embeddings.grad is not None
        self.steps.grad = self._of_ngrams.times(self._embeddings.grad)

    @torch.no_grad()
    def spread_steps(self) -> None:
        self._embeddings += self._of_pieces.times(self.steps)
        self.steps.zero_()
