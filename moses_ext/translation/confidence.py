"""How good a translation is likely to be: an estimate of its sentence chrF, fitted to the dev set."""

from collections.abc import Mapping, Sequence

import numpy as np

from moses_ext.model.opening import Model
from moses_ext.translation.selection import Selection
from moses_ext.translation.signs import signs_of

BIAS = "bias"
_RIDGE = 50.0


def confidence_of(model: Model, pieces: Sequence[Selection]) -> float | None:
    """From 0 to 1, for the pieces of a line. None for an empty line, and for a model whose tuning has not fitted it."""
    weights = model.manifest.tuned.confidence if model.manifest.tuned else {}
    if not (weights and pieces):
        return None
    estimates = []
    for piece in pieces:
        values = signs_of(model, piece)
        estimates.append(weights[BIAS] + sum(weights.get(name, 0) * value for name, value in values.items()))
    lengths = [len(piece.candidates.table.tokens) for piece in pieces]
    return float(np.average(np.clip(estimates, 0, 1), weights=lengths))


def fit_confidence(signs: Sequence[Mapping[str, float]], qualities: Sequence[float]) -> dict[str, float]:
    """Ridge regression on standardised signs, so that a small dev set gives little more than its mean."""
    names = list(signs[0])
    values, wanted = np.array([[own[name] for name in names] for own in signs]), np.array(qualities)
    means, deviations = values.mean(axis=0), values.std(axis=0).clip(min=1e-3)
    scaled = (values - means) / deviations
    weights = np.linalg.solve(scaled.T @ scaled + _RIDGE * np.eye(len(names)), scaled.T @ wanted) / deviations
    return {BIAS: float(wanted.mean() - weights @ means), **dict(zip(names, weights.tolist(), strict=True))}
