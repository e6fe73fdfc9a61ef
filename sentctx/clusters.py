"""The vectors of a large corpus: a byte for each value, and sorted into clusters for an inverted-file search.

As in `vectors`, every product is of whole numbers and exact, so neither batch nor threads change a result.
"""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from sentctx.native import _loops
from sentctx.neighbours import nearest
from sentctx.sparse import starts_of
from sentctx.storage import map_array
from sentctx.vectors import SCALE, whole_dense

CENTRES_FILE = "centres.npy"
_LARGEST_BYTE = 127
_SAMPLES_PER_CLUSTER, _ROUNDS = 32, 6
_SEARCHED_SENTENCES = 6000
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class ClusteredVectors:
    codes: np.ndarray  # int8[sentences, dimensions]
    scales: np.ndarray  # float32[sentences], from a product with a query to the cosine
    centres: np.ndarray  # float32[clusters, dimensions], whole
    members: np.ndarray  # uint32[sentences], by cluster
    member_starts: np.ndarray  # int64[clusters + 1]

    @classmethod
    def of(cls, blocks: Iterable[np.ndarray], earlier: "ClusteredVectors | None", seed: int) -> Self:
        """The vectors of `earlier`, then `blocks`, which join its clusters."""
        kept = [(earlier.codes, earlier.scales)] if earlier else []
        codes, scales = map(np.concatenate, zip(*kept, *map(_coded, blocks), strict=True))
        centres = earlier.centres if earlier else _centres(codes, seed)
        clusters = np.concatenate([(block @ centres.T).argmax(axis=1) for block in _in_floats(codes)])
        members = np.argsort(clusters, kind="stable").astype(np.uint32)
        return cls(codes, scales, centres, members, starts_of(np.bincount(clusters, minlength=len(centres))))

    def save(self, folder: Path) -> None:
        for name, array in vars(self).items():
            np.save(folder / f"{name}.npy", array)

    @classmethod
    def load(cls, folder: Path, size: int) -> Self:
        codes = map_array(folder / "codes.npy", size, None)
        centres = map_array(folder / CENTRES_FILE, None, codes.shape[1])
        scales, members = (map_array(folder / f"{name}.npy", size) for name in ("scales", "members"))
        return cls(codes, scales, centres, members, map_array(folder / "member_starts.npy", len(centres) + 1))

    def cosines(self, queries: np.ndarray) -> np.ndarray:
        whole = whole_dense(queries)
        return (np.hstack([whole @ block.T for block in _in_floats(self.codes)]) * self.scales).clip(-1, 1)

    def rows(self, queries: np.ndarray) -> list["_Query"]:
        whole = whole_dense(queries)
        return [_Query(self, *query) for query in zip(whole, whole @ self.centres.T, strict=True)]


@dataclass(frozen=True)
class _Query:
    """It computes only the cosines that are asked for."""

    vectors: ClusteredVectors
    vector: np.ndarray
    cluster_scores: np.ndarray

    def take(self, ids: np.ndarray) -> np.ndarray:
        return _loops.coded_cosines(self.vector, self.vectors.codes, self.vectors.scales, ids)

    def nearest(self, k: int) -> tuple[np.ndarray, np.ndarray]:
        ids, cosines = self._searched if k <= _SEARCHED_SENTENCES else self._in_nearest_clusters(k)
        best = nearest(cosines, k)
        return ids[best].astype(np.int64), cosines[best]

    @cached_property
    def _searched(self) -> tuple[np.ndarray, np.ndarray]:
        return self._in_nearest_clusters(_SEARCHED_SENTENCES)

    def _in_nearest_clusters(self, fewest: int) -> tuple[np.ndarray, np.ndarray]:
        """The ids and cosines of at least so many sentences."""
        starts, members = self.vectors.member_starts, self.vectors.members
        order = np.argsort(-self.cluster_scores, kind="stable")
        enough = 1 + np.searchsorted(np.cumsum(np.diff(starts)[order]), fewest)
        ids = np.sort(np.concatenate([members[starts[cluster] : starts[cluster + 1]] for cluster in order[:enough]]))
        return ids, self.take(ids)


def _coded(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    codes = np.rint(vectors * (_LARGEST_BYTE / np.where(largest > 0, largest, 1)))
    norms = np.sqrt(np.square(codes, dtype=np.float64).sum(axis=1))
    return codes.astype(np.int8), (1 / (SCALE * norms.clip(min=1))).astype(np.float32)


def _in_floats(codes: np.ndarray) -> Iterable[np.ndarray]:
    return (codes[first : first + _ROWS_AT_ONCE].astype(np.float32) for first in range(0, len(codes), _ROWS_AT_ONCE))


def _centres(codes: np.ndarray, seed: int) -> np.ndarray:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    clusters = min(len(codes), round(2 * len(codes) ** 0.5))
    random = np.random.default_rng(seed)
    sample = whole_dense(codes[random.permutation(len(codes))[: _SAMPLES_PER_CLUSTER * clusters]].astype(np.float32))
    means = KMeans(clusters, init=sample[:clusters], n_init=1, max_iter=_ROUNDS)
    with threadpool_limits(1), warnings.catch_warnings():  # threads would change the rounding
        warnings.simplefilter("ignore", ConvergenceWarning)  # equal sentences may leave a cluster empty
        return whole_dense(means.fit(sample).cluster_centers_)
