"""Minimum error rate training (Och 2003): exact line searches along the axes, from many starts."""

import numpy as np

from tuning.pool import Lists

_RESTARTS = 20
_SMALLEST_GAIN = 1e-3  # points of the corpus score
_MOST_SWEEPS = 25
_SAMPLED_LISTS = 100


class Line:
    """Exact search along one direction, on which entry i scores intercepts[i] + step x slopes[i]."""

    def __init__(self, lists: Lists, slopes: np.ndarray) -> None:
        self._lists = lists
        parts = zip(lists.starts, lists.split(slopes), strict=True)
        self._order = np.concatenate([start + np.argsort(part, kind="stable") for start, part in parts])
        self._slopes = slopes[self._order]

    def intervals(self, intercepts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The k steps at which a list's best entry changes, and the k + 1 intervals' corpus statistics."""
        rows, list_ids, slopes, heights = self._envelopes(intercepts[self._order])
        statistics = self._lists.statistics.take(self._order[rows], axis=0)
        changes = np.flatnonzero(list_ids[1:] == list_ids[:-1])
        steps = (heights[changes] - heights[changes + 1]) / (slopes[changes + 1] - slopes[changes])
        order = np.argsort(steps)
        steps, changes = steps[order], changes[order]
        first = statistics[np.append(True, list_ids[1:] != list_ids[:-1])].sum(axis=0, dtype=np.float64)
        differences = np.diff(statistics, axis=0).take(changes, axis=0)
        totals = np.column_stack([first, differences.T]).cumsum(axis=1)
        # Between steps that all but coincide lies no interval that rounded weights could hit.
        wide = np.diff(steps, append=np.inf) > 1e-7 * (1 + np.abs(steps))
        return steps[wide], totals.compress(np.append(True, wide), axis=1).T

    def _envelopes(self, heights: np.ndarray) -> tuple[np.ndarray, ...]:
        """The lines of every list's upper envelope, by rising slope: their rows, lists, slopes and heights."""
        # Only a line that starts above all flatter ones, or above all steeper ones, can be on top. Lifting
        # each list clear of its neighbours lets one running maximum find those for all lists.
        lift = self._lists.list_ids * (np.ptp(heights) + 1)
        rising, falling = heights + lift, (heights - lift)[::-1]
        above_flatter = np.fmax.accumulate(rising) == rising
        above_steeper = (np.fmax.accumulate(falling) == falling)[::-1]
        rows = np.flatnonzero(above_flatter | above_steeper)
        list_ids, slopes, heights = self._lists.list_ids[rows], self._slopes[rows].astype(float), heights[rows]

        # Of parallel lines, the first of the highest stays.
        starts = np.flatnonzero(np.append(True, (list_ids[1:] != list_ids[:-1]) | (slopes[1:] != slopes[:-1])))
        highest = np.repeat(np.maximum.reduceat(heights, starts), np.diff(starts, append=len(rows)))
        tops = np.flatnonzero(heights == highest)
        kept = tops[np.searchsorted(tops, starts)]
        # A line that never rises above both its neighbours goes, until none is left to go.
        while True:
            rows, list_ids, slopes, heights = rows[kept], list_ids[kept], slopes[kept], heights[kept]
            run, rise = slopes[1:] - slopes[:-1], heights[1:] - heights[:-1]
            hidden = (list_ids[2:] == list_ids[:-2]) & (rise[:-1] * run[1:] <= rise[1:] * run[:-1])
            if not hidden.any():
                return rows, list_ids, slopes, heights
            kept = np.flatnonzero(np.concatenate([[True], ~hidden, [True]]))

    def search(self, intercepts: np.ndarray) -> tuple[float, float]:
        """The middle of the interval with the highest corpus score, and that score."""
        steps, totals = self.intervals(intercepts)
        scores = self._lists.metric.merit(totals)
        middles = np.zeros(1)
        if len(steps):
            middles = np.concatenate([[steps[0] - 0.1], (steps[1:] + steps[:-1]) / 2, [steps[-1] + 0.1]])
        best = np.flatnonzero(scores == scores.max())
        nearest = best[np.abs(middles[best]).argmin()]
        return float(middles[nearest]), float(scores.max())


def normalised(weights: np.ndarray) -> np.ndarray:
    """Scaled to a sum of absolute values of 1."""
    return weights / (np.abs(weights).sum() or 1.0)


def with_part(weights: np.ndarray, columns: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Normalised `weights`, with `columns` in the proportions of `values`; the rest keep their share."""
    weights = normalised(weights)
    weights[columns] = normalised(values) * (np.abs(weights[columns]).sum() or 1.0)
    return normalised(weights)


class _Climber:
    """Moves weights uphill on one set of lists."""

    def __init__(self, lists: Lists, axes: np.ndarray, rng: np.random.Generator) -> None:
        self._lists, self._axes, self._rng = lists, axes, rng
        self._inputs = np.ascontiguousarray(lists.inputs.T, np.float64)
        self._lines = {axis: Line(lists, lists.inputs[:, axis]) for axis in axes}

    def climb(self, weights: np.ndarray, sweeps: int) -> tuple[float, np.ndarray]:
        """The corpus score and the weights after `sweeps` over all axes, or as soon as one gains nothing."""
        for _ in range(sweeps):
            weights = normalised(weights)
            scores = weights @ self._inputs
            before = reached = self._lists.merit(scores)
            for axis in self._rng.permutation(self._axes):
                step, on_line = self._lines[axis].search(scores)
                if on_line > reached + 1e-9:
                    weights[axis] += step
                    scores += step * self._inputs[axis]
                    reached = on_line
            if reached < before + _SMALLEST_GAIN:
                break
        return reached, normalised(weights)

    def best_of(self, points: list[np.ndarray], count: int, sweeps: int) -> list[np.ndarray]:
        """The `count` best places that `sweeps` lead to from `points`."""
        climbed = sorted((self.climb(point, sweeps) for point in points), key=lambda result: -result[0])
        return [weights for _, weights in climbed[:count]]


def mert(lists: Lists, start: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The weights with the highest corpus score found from `start` and from random points, uniform in [0, 1].

    The random points race on a sample of the lists, where each sweep ends the worse half. The last two race
    with `start` on all lists. A feature that varies in no list keeps its share.
    """
    axes = np.flatnonzero(lists.deviations(lists.inputs))
    points = [with_part(start, axes, rng.random(len(axes))) for _ in range(_RESTARTS)]
    sampler = _Climber(lists.where(rng.permutation(len(lists)) < _SAMPLED_LISTS), axes, rng)
    while len(points) > 2:
        points = sampler.best_of(points, max(len(points) // 2, 2), sweeps=1)
    climber = _Climber(lists, axes, rng)
    (winner,) = climber.best_of([start, *points], 1, sweeps=2)
    _, best = climber.climb(winner, _MOST_SWEEPS)
    return with_part(start, axes, best[axes])
