"""fast_align (Dyer et al. 2013): IBM Model 2 with a preference for the diagonal, in one direction.

All pairs of one shape are a single array, so a pass costs a few array operations for each shape.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from moses_ext.text.numbered import NumberedText

# The paper's settings.
_PASSES = 5
_NULL_PROBABILITY = 0.08
_DIRICHLET_PRIOR = 0.01
_FIRST_TENSION = 4.0
_TENSION_RANGE = (0.1, 14.0)
_KEYS_BETWEEN_MERGES = 1 << 24


class FastAlign:
    """Each word of `choosing` picks a word of `given`, or none."""

    passes = _PASSES

    def __init__(self, given: NumberedText, choosing: NumberedText) -> None:
        self._size = len(choosing.tokens)
        self._tension = _FIRST_TENSION
        self._passes = 0
        keys = _distinct(keys.ravel() for _, keys in _by_shape(given, choosing))
        # For each shape: where its choosing words lie [pairs, n], and their table entries [pairs, n, 1 + m].
        self._shapes = [
            (places, np.searchsorted(keys, shape_keys).astype(np.uint32))
            for places, shape_keys in _by_shape(given, choosing)
        ]
        self._given_word = keys >> 32
        self._table = np.ones(len(keys))

    def train(self) -> None:
        """One pass of variational EM, with a Newton step for the tension."""
        from scipy.special import digamma

        counts = np.full(len(self._table), _DIRICHLET_PRIOR)
        slope, curvature = 0.0, 1e-9
        for _, entries in self._shapes:
            nearness, prior = self._diagonal(entries)
            posterior = self._scores(entries, prior)
            posterior /= posterior.sum(axis=2, keepdims=True)
            np.add.at(counts, entries.ravel(), posterior.ravel())
            linked = posterior.sum(axis=0)[:, 1:]
            deviation = nearness - (prior * nearness).sum(axis=1, keepdims=True)
            slope += (linked * deviation).sum()
            curvature += (linked.sum(axis=1, keepdims=True) * prior * deviation**2).sum()
        if self._passes:
            self._tension = float(np.clip(self._tension + slope / curvature, *_TENSION_RANGE))
        totals = digamma(np.bincount(self._given_word, counts))
        self._table = np.exp(digamma(counts) - totals[self._given_word])
        self._passes += 1

    def choices(self) -> NDArray[np.uint8]:
        """For every choosing word, its most likely position, counted from 1; 0 is none."""
        chosen = np.zeros(self._size, np.uint8)
        for places, entries in self._shapes:
            _, prior = self._diagonal(entries)
            chosen[places] = self._scores(entries, prior).argmax(axis=2)
        return chosen

    def _diagonal(self, entries: NDArray[np.uint32]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The paper's feature h for each two positions, and the link probability it gives. Both [n, m]."""
        n, m = entries.shape[1], entries.shape[2] - 1
        nearness = -np.abs(np.arange(1, n + 1)[:, None] / n - np.arange(1, m + 1) / m)
        weights = np.exp(self._tension * nearness)
        return nearness, weights / weights.sum(axis=1, keepdims=True)

    def _scores(self, entries: NDArray[np.uint32], prior: NDArray[np.float64]) -> NDArray[np.float64]:
        scores = self._table[entries]
        scores[:, :, 0] *= _NULL_PROBABILITY
        scores[:, :, 1:] *= (1 - _NULL_PROBABILITY) * prior
        return scores


def _by_shape(given: NumberedText, choosing: NumberedText) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    """For the pairs of each two lengths: the choosing words' places, and a key for each pair of words."""
    shapes = given.lengths << 32 | choosing.lengths
    order = np.argsort(shapes, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(shapes[order])) + 1):
        m, n = divmod(int(shapes[rows[0]]), 1 << 32)
        places = choosing.starts[rows, None] + np.arange(n)
        candidates = np.zeros((len(rows), 1, 1 + m), np.int64)
        candidates[:, 0, 1:] = given.tokens[given.starts[rows, None] + np.arange(m)]
        yield places, candidates << 32 | choosing.tokens[places][:, :, None]


def _distinct(batches: Iterable[NDArray[np.int64]]) -> NDArray[np.int64]:
    """The sorted distinct values, without holding all of the batches at once."""

    def merged(arrays: list[NDArray[np.int64]]) -> NDArray[np.int64]:
        values = np.sort(np.concatenate(arrays))
        return values[np.diff(values, prepend=-1) != 0]

    pending, waiting = [], 0
    for batch in batches:
        pending.append(batch)
        waiting += len(batch)
        if waiting > _KEYS_BETWEEN_MERGES:
            pending, waiting = [merged(pending)], 0
    return merged(pending)
