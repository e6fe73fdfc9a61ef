"""The decoder's own ranking, from which the trainers start."""

import numpy as np

from tuning.inputs import TOTAL, Inputs
from tuning.pool import HIDDEN_PENALTY, Lists
from tuning.scorer import DenseNetwork


def decoders_ranking(lists: Lists, totals: np.ndarray, inputs: Inputs) -> DenseNetwork:
    if not inputs.relative:
        return DenseNetwork.linear(decoders_weights(lists, totals))
    weights = np.zeros(inputs.width)
    weights[inputs.varying.index(TOTAL)] = 1
    return DenseNetwork.linear(weights)


def decoders_weights(lists: Lists, totals: np.ndarray) -> np.ndarray:
    """The weights behind `totals`, by least squares on the entries that no hidden penalty has hit."""
    gaps = totals - lists.spread(totals[lists.starts])
    differences = lists.inputs - lists.spread(lists.inputs[lists.starts])
    near = np.abs(gaps) < HIDDEN_PENALTY / 2
    return np.linalg.lstsq(differences[near].astype(float), gaps[near], rcond=1e-6)[0]
