"""The training sentences' vectors, and cosines with them that do not depend on the order of a sum.

Unit vectors are scaled by 4000 and rounded to whole numbers. By Cauchy-Schwarz, every partial sum of a
dot product is then a whole number below 2**24, which float32 holds exactly. So BLAS gives the same bits
for any batch, kernel or thread count. The rounding moves a cosine by about 1e-4.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np

from sentctx.sparse import SparseRows
from sentctx.storage import map_array, write_rows

SCALE = 4000
_DENSE_TERMS = 32


def _whole(values: np.ndarray, norms: np.ndarray) -> np.ndarray:
    return np.rint(values * (SCALE / np.where(norms > 0, norms, 1))).astype(np.float32)


def whole_dense(vectors: np.ndarray) -> np.ndarray:
    return _whole(vectors, np.sqrt(np.square(vectors, dtype=np.float64).sum(axis=1, keepdims=True)))


def _whole_sparse(vectors: SparseRows) -> SparseRows:
    rows = vectors.rows
    norms = np.sqrt(np.bincount(rows, np.square(vectors.values, dtype=np.float64)))
    return replace(vectors, values=_whole(vectors.values, norms[rows]))


def _to_cosines(products: np.ndarray) -> np.ndarray:
    products *= np.float32(1 / SCALE**2)
    return np.clip(products, -1, 1, out=products)


@dataclass(frozen=True)
class DenseVectors:
    matrix: np.ndarray  # float32[sentences, dimensions]

    def cosines(self, queries: np.ndarray) -> np.ndarray:
        return _to_cosines(whole_dense(queries) @ self.matrix.T)

    @staticmethod
    def write(folder: Path, blocks: Iterable[np.ndarray], size: int, earlier: "DenseVectors | None") -> None:
        """Store `size` vectors: those of `earlier`, then `blocks`."""
        kept = [earlier.matrix] if earlier else []
        write_rows(folder / "vectors.npy", chain(kept, map(whole_dense, blocks)), size)

    @classmethod
    def of(cls, vectors: np.ndarray, earlier: "DenseVectors | None") -> Self:
        kept = [earlier.matrix] if earlier else []
        return cls(np.concatenate([*kept, whole_dense(vectors)]))

    @classmethod
    def load(cls, folder: Path, size: int) -> Self:
        return cls(map_array(folder / "vectors.npy", size, None))


@dataclass(frozen=True)
class InvertedIndex:
    """Sparse vectors, stored by term.

    The first terms are the commonest. They would be most of the postings that a query visits, so they
    are kept as dense rows, where BLAS adds them many times faster.
    """

    common: np.ndarray  # float32[_DENSE_TERMS, sentences]
    postings: SparseRows  # a row per term, a column per sentence; the rows of the common terms are empty

    def cosines(self, queries: SparseRows) -> np.ndarray:
        common, rare = _split(_whole_sparse(queries), len(self.common))
        products = common @ self.common
        visited = self.postings.take(rare.columns)
        lengths = visited.lengths
        cells = np.repeat(rare.rows * products.shape[1], lengths) + visited.columns
        np.add.at(products.reshape(-1), cells, np.repeat(rare.values, lengths) * visited.values)
        return _to_cosines(products)

    @classmethod
    def of(cls, blocks: Iterable[SparseRows], terms: int, earlier: "InvertedIndex | None") -> Self:
        """The vectors of `earlier`, then `blocks`."""
        parts = []
        dense_terms = _DENSE_TERMS
        if earlier:
            dense_terms, sentences = earlier.common.shape
            parts.append((earlier.common.T, earlier.postings.transposed(sentences)))
        parts += [_split(_whole_sparse(block), dense_terms) for block in blocks]
        common = np.ascontiguousarray(np.hstack([common.T for common, _ in parts]))
        return cls(common, SparseRows.stack([rare for _, rare in parts]).transposed(terms))

    def save(self, folder: Path) -> None:
        np.save(folder / "common.npy", self.common)
        np.save(folder / "posting-starts.npy", self.postings.starts)
        np.save(folder / "posting-sentences.npy", self.postings.columns)
        np.save(folder / "posting-values.npy", self.postings.values)

    @classmethod
    def load(cls, folder: Path, size: int, terms: int) -> Self:
        starts = map_array(folder / "posting-starts.npy", terms + 1)
        sentences = map_array(folder / "posting-sentences.npy", int(starts[-1]))
        values = map_array(folder / "posting-values.npy", int(starts[-1]))
        return cls(map_array(folder / "common.npy", None, size), SparseRows(starts, sentences, values))


def _split(vectors: SparseRows, dense_terms: int) -> tuple[np.ndarray, SparseRows]:
    """The first `dense_terms` columns as a dense matrix, and the other entries."""
    rows, is_common = vectors.rows, vectors.columns < dense_terms
    common = np.zeros((len(vectors), dense_terms), np.float32)
    common[rows[is_common], vectors.columns[is_common]] = vectors.values[is_common]
    starts = np.searchsorted(rows[~is_common], np.arange(len(vectors) + 1))
    return common, SparseRows(starts, vectors.columns[~is_common], vectors.values[~is_common])
