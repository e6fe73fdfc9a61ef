"""Linear search weights by expected corpus BLEU on pooled lists (Smith and Eisner 2006; Rosti et al. 2010).

The objective is smooth and nothing is left to chance, so the weights do not depend on the seed.
"""

import numpy as np

from tuning.bleu import smooth_log_bleu
from tuning.calibration import length_bonus
from tuning.mert import normalised, with_part
from tuning.pool import Lists

# L2 penalties on standardised weights, times the number of sentences. Each is weaker than the last, which
# lets the distribution over a list sharpen by degrees.
_PENALTIES = (1.0, 0.1)
_LENGTH_SOFTNESS = 0.01
_STEPS = 25


class ExpectedBleu:
    """Log BLEU of the statistics expected under softmax(inputs . weights), with its gradient."""

    def __init__(self, lists: Lists, inputs: np.ndarray) -> None:
        self._lists = lists
        self._inputs = np.ascontiguousarray(inputs.T)
        self._statistics = np.ascontiguousarray(lists.centred(lists.statistics).T)
        self._means = lists.total(lists.starts) - self._statistics[:, lists.starts].sum(axis=1, dtype=float)

    def __call__(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        lists = self._lists
        posterior = lists.posterior(weights.astype(np.float32) @ self._inputs)
        expected = np.maximum(self._means + self._statistics @ posterior, 0)
        value, slopes = smooth_log_bleu(expected, _LENGTH_SOFTNESS)
        gains = slopes.astype(np.float32) @ self._statistics
        gains -= lists.spread(np.add.reduceat(gains * posterior, lists.starts))
        return float(value), (self._inputs @ (gains * posterior)).astype(np.float64)


def learn_weights(lists: Lists, start: np.ndarray, scales: np.ndarray, set_length: bool = True) -> np.ndarray:
    """Normalised weights for `lists`. `scales` are the features' deviations within a list.

    A feature with scale 0 keeps its share of the weight, since the lists say nothing of it.
    """
    from scipy.optimize import minimize

    varying = scales > 0
    if not varying.any():
        return normalised(start)
    inputs = lists.centred(lists.inputs[:, varying]) / scales[varying].astype(np.float32)
    objective = ExpectedBleu(lists, inputs)

    def loss(weights: np.ndarray, penalty: float) -> tuple[float, np.ndarray]:
        value, gradient = objective(weights)
        return penalty / 2 * weights @ weights - len(lists) * value, penalty * weights - len(lists) * gradient

    standard = start[varying] * scales[varying]
    standard *= 3 / (np.linalg.norm(standard) or 1.0)
    for penalty in _PENALTIES:
        options = {"maxfun": _STEPS, "maxiter": _STEPS, "ftol": 2e-6, "maxcor": 20}
        standard = minimize(loss, standard, (penalty,), "L-BFGS-B", jac=True, options=options).x
    if np.linalg.norm(standard) < 1e-3:
        return normalised(start)

    weights = with_part(start, varying, standard / scales[varying])
    if set_length:
        direction = lists.length_direction(varying)
        scores, lengths = (lists.inputs @ own.astype(np.float32) for own in (weights, direction))
        weights += direction * length_bonus(lists, scores, lengths)
    return normalised(weights)


def angle(first: np.ndarray, second: np.ndarray, scales: np.ndarray) -> float:
    """Degrees between two weight vectors, on standardised features."""
    first, second = first * scales, second * scales
    lengths = np.linalg.norm(first) * np.linalg.norm(second)
    return float(np.degrees(np.arccos(np.clip(first @ second / lengths, -1, 1)))) if lengths else 0.0


def within_trust(start: np.ndarray, goal: np.ndarray, scales: np.ndarray, degrees: float) -> np.ndarray:
    """The furthest point towards `goal` within `degrees` of `start`.

    Lists show only what lies near the weights that made them, so a long step is a guess.
    """
    points = (normalised(start + share * (goal - start)) for share in np.linspace(1, 0, 101))
    return next((point for point in points if angle(start, point, scales) <= degrees), start)
