"""Linear search weights by the expected corpus score of pooled lists (Smith and Eisner 2006; Rosti et al. 2010).

The objective has many near-equal optima, and a few changed entries lead to another one. So the weights are the mean
of fits on several halves of the sentences. The seed draws the halves, and they stay the same through a tuning, so
that the weights can settle.
"""

from collections.abc import Iterator

import numpy as np

from tuning.calibration import length_bonus
from tuning.pool import Lists
from tuning.trainers.mert import normalised, with_part

# L2 penalties on standardised weights, times the number of sentences. Each is weaker than the last, which
# lets the distribution over a list sharpen by degrees.
_PENALTIES = (1.0, 0.1)
_LENGTH_SOFTNESS = 0.01
_STEPS = 25
_HALVINGS = 3
_NO_PREFERENCE = 1e-3  # the length of weights that the penalty has taken to 0


class ExpectedScore:
    """The log score of the statistics expected under softmax(inputs . weights), with its gradient."""

    def __init__(self, lists: Lists, inputs: np.ndarray) -> None:
        self._lists = lists
        self._inputs = np.ascontiguousarray(inputs.T)
        self._statistics = np.ascontiguousarray(lists.centred(lists.statistics).T)
        self._means = lists.total(lists.starts) - self._statistics[:, lists.starts].sum(axis=1, dtype=float)

    def __call__(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        lists = self._lists
        posterior = lists.posterior(weights.astype(np.float32) @ self._inputs)
        expected = np.maximum(self._means + self._statistics @ posterior, 0)
        value, slopes = lists.metric.smooth_log_score(expected, _LENGTH_SOFTNESS)
        gains = slopes.astype(np.float32) @ self._statistics
        gains -= lists.spread(np.add.reduceat(gains * posterior, lists.starts))
        return float(value), (self._inputs @ (gains * posterior)).astype(np.float64)


def learn_weights(lists: Lists, start: np.ndarray, scales: np.ndarray, seed: int) -> np.ndarray:
    """Normalised weights for `lists`. `scales` are the features' deviations within a list.

    A feature with scale 0 keeps its share of the weight, since the lists say nothing of it.
    """
    varying = scales > 0
    if not varying.any():
        return normalised(start)
    standard = start[varying] * scales[varying]
    standard *= 3 / (np.linalg.norm(standard) or 1.0)
    directions = []
    for half in _halves(lists, seed):
        inputs = half.centred(half.inputs[:, varying]) / scales[varying].astype(np.float32)
        fitted = _fit(ExpectedScore(half, inputs), standard, len(lists))
        if (norm := np.linalg.norm(fitted)) >= _NO_PREFERENCE:
            directions.append(fitted / norm)
    if not directions or np.linalg.norm(mean := np.mean(directions, axis=0)) < _NO_PREFERENCE:
        return normalised(start)

    weights = with_part(start, varying, mean / scales[varying])
    direction = lists.length_direction(varying)
    scores = lists.inputs @ weights.astype(np.float32)
    lengths = lists.inputs @ direction.astype(np.float32)
    return normalised(weights + direction * length_bonus(lists, scores, lengths))


def _halves(lists: Lists, seed: int) -> Iterator[Lists]:
    """Each sentence is in equally many."""
    if len(lists) < 2:
        yield lists
        return
    rng = np.random.default_rng(seed)
    for _ in range(_HALVINGS):
        in_first = rng.permutation(len(lists)) % 2 == 0
        yield lists.where(in_first)
        yield lists.where(~in_first)


def _fit(objective: ExpectedScore, weights: np.ndarray, sentences: int) -> np.ndarray:
    from scipy.optimize import minimize

    def loss(weights: np.ndarray, penalty: float) -> tuple[float, np.ndarray]:
        value, gradient = objective(weights)
        return penalty / 2 * weights @ weights - sentences * value, penalty * weights - sentences * gradient

    for penalty in _PENALTIES:
        options = {"maxfun": _STEPS, "maxiter": _STEPS, "ftol": 2e-6, "maxcor": 20}
        weights = minimize(loss, weights, (penalty,), "L-BFGS-B", jac=True, options=options).x
    return weights


def angle(first: np.ndarray, second: np.ndarray, scales: np.ndarray) -> float:
    """Degrees between two weight vectors, on standardised features."""
    first, second = first * scales, second * scales
    lengths = np.linalg.norm(first) * np.linalg.norm(second)
    if not lengths:
        return 0.0
    cosine = np.clip(first @ second / lengths, -1, 1)
    return float(np.degrees(np.arccos(cosine)))


def within_trust(start: np.ndarray, goal: np.ndarray, scales: np.ndarray, degrees: float) -> np.ndarray:
    """The furthest point towards `goal` within `degrees` of `start`.

    Lists show only what lies near the weights that made them, so a long step is a guess.
    """
    for share in np.linspace(1, 0, 101):
        point = normalised(start + share * (goal - start))
        if angle(start, point, scales) <= degrees:
            return point
    return start
