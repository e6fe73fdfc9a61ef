"""Intervals and significance for systems that were tuned several times (Koehn 2004; Clark et al. 2011).

A system is its metric's sufficient statistics, float[runs, sentences, k]. Its score is the mean over its
runs. `score` takes one run's summed statistics, [k].
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

Score = Callable[[np.ndarray], float]
_CELLS_AT_ONCE = 1 << 20
_TIE = 1e-9


@dataclass(frozen=True)
class Estimate:
    """One metric of one system: the mean of `runs`, their standard deviation, and a 95% interval of the mean.

    The p-values are two-sided, against the baseline; the baseline itself has none.
    """

    mean: float
    runs: list[float]
    deviation: float | None
    low: float
    high: float
    p_bootstrap: float | None
    p_randomisation: float | None


def estimate_scores(systems: Iterable[np.ndarray], score: Score, samples: int, seed: int) -> list[Estimate]:
    """An estimate for each system, tested against the first on `samples` redrawings.

    A system is float[runs, sentences, k], and `score` gives the metric of one run's summed statistics, [k].
    """
    estimates: list[Estimate] = []
    for index, system in enumerate(systems):
        runs = run_scores(system, score)
        mean = float(runs.mean())
        drawn = bootstrap(system, score, samples, seed, stream=index)
        if index == 0:
            baseline, baseline_drawn = system, drawn
            p_bootstrap = p_randomisation = None
        else:
            p_bootstrap = bootstrap_p(drawn - baseline_drawn, mean - estimates[0].mean)
            p_randomisation = randomisation_p(baseline, system, score, samples, seed)
        deviation = float(runs.std(ddof=1)) if len(runs) > 1 else None
        low, high = np.percentile(drawn, [2.5, 97.5]).tolist()
        estimates.append(Estimate(mean, runs.tolist(), deviation, low, high, p_bootstrap, p_randomisation))
    return estimates


def run_scores(system: np.ndarray, score: Score) -> np.ndarray:
    return _scores(system.sum(axis=1), score)


def _scores(totals: np.ndarray, score: Score) -> np.ndarray:
    """The score of each row of totals[..., k]."""
    rows = totals.reshape(-1, totals.shape[-1])
    return np.array([score(row) for row in rows]).reshape(totals.shape[:-1])


def _blocks(samples: int, sentences: int) -> list[int]:
    """How many samples to draw at a time, so that memory does not grow with their number."""
    size = max(_CELLS_AT_ONCE // sentences, 1)
    return [min(size, samples - start) for start in range(0, samples, size)]


def bootstrap(system: np.ndarray, score: Score, samples: int, seed: int, stream: int = 0) -> np.ndarray:
    """The system's score on `samples` redrawings of both its sentences and its runs.

    The sentences depend on `seed` alone, which pairs the samples of different systems. Their runs are
    independent, so each system needs its own `stream`.
    """
    runs, sentences, _ = system.shape
    rng, scores = np.random.default_rng(seed), []
    for count in _blocks(samples, sentences):
        drawn = rng.integers(sentences, size=(count, sentences))
        counts = np.array([np.bincount(row, minlength=sentences) for row in drawn], float)
        scores.append(_scores(counts @ system, score))
    by_run = np.concatenate(scores, axis=1).T
    drawn_runs = np.random.default_rng([seed, stream + 1]).integers(runs, size=(samples, runs))
    means = by_run.mean(axis=1)
    noise = np.take_along_axis(by_run, drawn_runs, axis=1).mean(axis=1) - means
    # Redrawing n runs shows only (n - 1) / n of their variance, which matters when n is 3.
    return means + noise * (runs / max(runs - 1, 1)) ** 0.5


def bootstrap_p(differences: np.ndarray, observed: float) -> float:
    """Two-sided: how often a paired difference strays from its mean as far as `observed` is from 0."""
    strays = np.abs(differences - differences.mean()) >= abs(observed) - _TIE
    return float((strays.sum() + 1) / (len(differences) + 1))


def randomisation_p(first: np.ndarray, second: np.ndarray, score: Score, samples: int, seed: int) -> float:
    """Two-sided approximate randomisation: each sentence's outputs are dealt anew among all runs of both."""
    outputs = np.concatenate([first, second])
    runs, sentences, width = outputs.shape
    observed = abs(run_scores(first, score).mean() - run_scores(second, score).mean())
    rng, extreme = np.random.default_rng(seed), 0
    for count in _blocks(samples, sentences * runs):
        deals = rng.permuted(np.tile(np.arange(runs), (count, sentences, 1)), axis=2).transpose(0, 2, 1)
        dealt = outputs.reshape(-1, width).take(deals * sentences + np.arange(sentences), axis=0)
        scores = _scores(np.ones(sentences) @ dealt, score)
        differences = scores[:, : len(first)].mean(axis=1) - scores[:, len(first) :].mean(axis=1)
        extreme += int((np.abs(differences) >= observed - _TIE).sum())
    return (extreme + 1) / (samples + 1)
