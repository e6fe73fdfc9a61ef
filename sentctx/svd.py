"""The leading singular vectors of a sparse matrix, by random projection (Halko et al. 2011)."""

from importlib.util import find_spec
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

_EXTRA_DIMENSIONS = 20
_NEGLIGIBLE_ENERGY = 1e-6


def leading_vectors(matrix: Any, rank: int, power_iterations: int, seed: int) -> np.ndarray:
    """float32[rows, at most `rank`]: the left singular vectors of a float32 matrix in scipy's CSC form."""
    if not find_spec("gensim"):
        return _without_gensim(matrix, rank, power_iterations, seed)
    from gensim.models.lsimodel import stochastic_svd

    with threadpool_limits(1):  # the rounding of a threaded decomposition depends on the thread count
        vectors, _ = stochastic_svd(
            matrix,
            rank,
            matrix.shape[0],
            extra_dims=_EXTRA_DIMENSIONS,
            power_iters=power_iterations,
            dtype=np.float32,
            eps=_NEGLIGIBLE_ENERGY,
            random_seed=seed,
        )
    return vectors


def _without_gensim(matrix: Any, rank: int, power_iterations: int, seed: int) -> np.ndarray:
    """For the Pythons that gensim has no wheel for. The random numbers are the same, and so are the vectors."""
    from scipy.linalg import qr, svd

    directions = np.random.RandomState(seed).normal(size=(matrix.shape[1], rank + _EXTRA_DIMENSIONS))
    with threadpool_limits(1):
        basis = qr(matrix @ directions.astype(np.float32), mode="economic")[0]
        for _ in range(power_iterations):
            basis = qr(matrix @ (matrix.T @ basis), mode="economic")[0]
        basis = np.ascontiguousarray(basis)
        rotation, values, _ = svd(basis.T @ matrix, full_matrices=False)
        energy = values**2
        left_over = np.abs(1 - np.cumsum(energy / energy.sum()))
        kept = min(rank, 1 + np.count_nonzero(left_over > _NEGLIGIBLE_ENERGY))
        return basis @ np.ascontiguousarray(rotation[:, :kept])
