"""Sparse rows in plain numpy, so that using a stored model does not pay for importing scipy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

_GATHERED_ROWS = 64  # what they gather from a matrix then stays in the processor's cache


def starts_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


@dataclass(frozen=True)
class SparseRows:
    """Row i has `values[starts[i]:starts[i + 1]]` in the same slice of `columns`."""

    starts: np.ndarray  # int64[rows + 1]
    columns: np.ndarray  # integer[entries]
    values: np.ndarray  # float32[entries]

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def rows(self) -> np.ndarray:
        """The row of each entry."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @classmethod
    def stack(cls, parts: Sequence["SparseRows"]) -> "SparseRows":
        return cls(
            starts_of(np.concatenate([part.lengths for part in parts])),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.values for part in parts]),
        )

    def take(self, rows: np.ndarray) -> "SparseRows":
        first = self.starts[rows]
        lengths = self.starts[rows + 1] - first
        starts = starts_of(lengths)
        entries = np.arange(starts[-1]) + np.repeat(first - starts[:-1], lengths)
        return SparseRows(starts, self.columns[entries], self.values[entries])

    def transposed(self, width: int) -> "SparseRows":
        order = np.argsort(self.columns, kind="stable")
        starts = starts_of(np.bincount(self.columns, minlength=width))
        return SparseRows(starts, self.rows[order].astype(np.uint32), self.values[order])

    def sum_rows_of(self, matrix: np.ndarray) -> np.ndarray:
        """The product with `matrix`, taking every value as 1. No row's sum depends on the other rows."""
        sums = np.zeros((len(self), matrix.shape[1]), np.float32)
        filled = np.flatnonzero(self.lengths)
        for first in range(0, len(filled), _GATHERED_ROWS):
            rows = filled[first : first + _GATHERED_ROWS]
            starts = self.starts[rows]
            gathered = matrix[self.columns[starts[0] : self.starts[rows[-1] + 1]]]
            sums[rows] = np.add.reduceat(gathered, starts - starts[0])
        return sums

    def to_scipy(self, width: int) -> Any:
        from scipy.sparse import csr_matrix

        return csr_matrix((self.values, self.columns, self.starts), shape=(len(self), width))
