"""Many lists as flat arrays, and the pool that gathers the distinct entries of several runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tuning.metrics.base import Metric

# Moses adds this much to the total, but to no column, for each unknown word.
HIDDEN_PENALTY = 100.0


@dataclass(frozen=True, eq=False)
class Lists:
    """Lists laid end to end: inputs float32[N, F], the statistics of `metric` float32[N, k], and the lists' sizes."""

    inputs: np.ndarray
    statistics: np.ndarray
    sizes: np.ndarray
    metric: Metric

    @classmethod
    def stack(cls, inputs: Sequence[np.ndarray], statistics: Sequence[np.ndarray], metric: Metric) -> "Lists":
        """From a pair of arrays for each list."""
        sizes = np.array([len(rows) for rows in inputs])
        return cls(np.concatenate(inputs), np.concatenate(statistics), sizes, metric)

    @classmethod
    def concatenate(cls, parts: Sequence["Lists"]) -> "Lists":
        """All lists of `parts`, one after another."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.inputs for part in parts]),
            np.concatenate([part.statistics for part in parts]),
            np.concatenate([part.sizes for part in parts]),
            parts[0].metric,
        )

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def list_ids(self) -> np.ndarray:
        """The list of each row."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        """Each list's part of values[N, ...]."""
        return np.split(values, self.starts[1:])

    def where(self, chosen: np.ndarray) -> "Lists":
        """The lists for which `chosen` is true."""
        if chosen.all():
            return self
        rows = chosen[self.list_ids]
        return Lists(self.inputs[rows], self.statistics[rows], self.sizes[chosen], self.metric)

    def keep(self, rows: np.ndarray) -> "Lists":
        """The entries for which `rows` is true; every list must keep one."""
        sizes = np.add.reduceat(rows.astype(int), self.starts)
        return Lists(self.inputs[rows], self.statistics[rows], sizes, self.metric)

    def without_inputs(self, columns: Sequence[int]) -> "Lists":
        return replace(self, inputs=np.ascontiguousarray(np.delete(self.inputs, columns, axis=1)))

    def top(self, scores: np.ndarray, count: int) -> "Lists":
        """The `count` entries of each list with the highest scores."""
        ranks = np.concatenate([(-list_scores).argsort().argsort() for list_scores in self.split(scores)])
        return self.keep(ranks < count)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Repeat each list's value for all its rows."""
        return np.repeat(values, self.sizes, axis=0)

    def best(self, scores: np.ndarray) -> np.ndarray:
        """The row with the highest score in each list; the first wins a tie."""
        tops = np.flatnonzero(scores == self.spread(np.maximum.reduceat(scores, self.starts)))
        return tops[np.searchsorted(tops, self.starts)]

    def total(self, rows: np.ndarray) -> np.ndarray:
        """The corpus statistics of `rows`."""
        return self.statistics[rows].sum(axis=0, dtype=np.float64)

    def merit(self, scores: np.ndarray) -> float:
        """The metric's merit of the entries that `scores` ranks first."""
        return float(self.metric.merit(self.total(self.best(scores))))

    def posterior(self, scores: np.ndarray) -> np.ndarray:
        """The softmax of `scores` within each list."""
        # The floor keeps clear of subnormal floats, which are many times slower.
        shifted = np.maximum(scores - self.spread(np.maximum.reduceat(scores, self.starts)), -40)
        weights = np.exp(shifted)
        return weights / self.spread(np.add.reduceat(weights, self.starts))

    def expected_statistics(self, scores: np.ndarray) -> np.ndarray:
        """[lists, k], under the softmax of `scores`."""
        return np.add.reduceat(self.posterior(scores)[:, None] * self.statistics, self.starts)

    def centred(self, values: np.ndarray) -> np.ndarray:
        """values[N] or [N, k] minus their list's mean. What is constant in a list becomes exactly 0."""
        shifted = values - self.spread(values[self.starts])
        means = (np.add.reduceat(shifted, self.starts).T / self.sizes).T
        return shifted - self.spread(means.astype(shifted.dtype))

    def deviations(self, values: np.ndarray) -> np.ndarray:
        """The standard deviation of each column of values[N, k] in a typical list in which it varies.

        It is a median, since a few lists hold entries with huge penalties; 0 if the column never varies.
        """
        squares = np.add.reduceat(np.square(self.centred(values), dtype=np.float64), self.starts)
        medians = np.zeros(values.shape[1])
        for column, by_list in enumerate(np.sqrt(squares / self.sizes[:, None]).T):
            varying = by_list[by_list > 1e-9]
            if len(varying):
                medians[column] = np.median(varying)
        return medians

    def deviation(self, scores: np.ndarray) -> float:
        return float(self.deviations(scores[:, None])[0])

    def scale_of(self, scores: np.ndarray) -> float:
        """What to divide `scores` by for a deviation of 1; 1 if they never vary."""
        return self.deviation(scores) or 1.0

    def length_direction(self, allowed: np.ndarray) -> np.ndarray:
        """Weights on the one allowed input that best tells an entry's length; zeros if none does."""
        inputs = self.centred(self.inputs)
        lengths = self.centred(self.metric.lengths(self.statistics))
        squares = np.einsum("nf,nf->f", inputs, inputs, dtype=np.float64) + 1e-12
        products = np.einsum("nf,n->f", inputs, lengths, dtype=np.float64) * allowed
        explained = products**2 / squares / (float(lengths @ lengths) + 1e-12)
        direction = np.zeros(len(squares))
        if explained.max(initial=0) > 0.9:
            column = explained.argmax()
            direction[column] = products[column] / squares[column]
        return direction


def merge(*runs: Lists) -> Lists:
    """Join each sentence's lists, dropping entries that repeat another's inputs and statistics."""
    width = runs[0].inputs.shape[1]
    rows_by_run = [run.split(np.hstack([run.inputs, run.statistics])) for run in runs]
    inputs, statistics = [], []
    for parts in zip(*rows_by_run, strict=True):
        rows = np.concatenate(parts)
        # Each row as one opaque value, which np.unique compares far faster than it does rows.
        keys = rows.view(np.dtype((np.void, rows.shape[1] * rows.itemsize))).ravel()
        _, firsts = np.unique(keys, return_index=True)
        distinct = rows[np.sort(firsts)]
        inputs.append(distinct[:, :width])
        statistics.append(distinct[:, width:])
    return Lists.stack(inputs, statistics, runs[0].metric)
