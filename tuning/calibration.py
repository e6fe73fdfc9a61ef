"""Two numbers that ranking leaves open, set on development lists: the output's length and MBR's scale."""

from collections.abc import Sequence

import numpy as np

from tuning.bleu import bleu, smooth_log_bleu
from tuning.mbr import mbr_choices
from tuning.nbest import NbestList
from tuning.pool import Lists

_LENGTH_SOFTNESS = 0.005
_LENGTH_STEPS = np.linspace(-1.5, 1.5, 61)
_MBR_SCALES = 2.0 ** np.arange(-1.5, 4, 0.5)


def _smoothed(values: np.ndarray, width: float) -> np.ndarray:
    """Rows averaged with their neighbours, so that a peak is a trend and not one lucky sentence."""
    places = np.arange(len(values))
    kernel = np.exp(-0.5 * ((places[:, None] - places) / width) ** 2)
    return (kernel / kernel.sum(axis=1, keepdims=True)) @ values


def length_bonus(lists: Lists, scores: np.ndarray, lengths: np.ndarray) -> float:
    """The multiple of `lengths` to add to `scores` for the best BLEU of the top entries."""
    unit = lists.deviation(scores) / (lists.deviation(lengths) or np.inf)
    totals = np.array([lists.total(lists.best(scores + step * unit * lengths)) for step in _LENGTH_STEPS])
    values = _smoothed(smooth_log_bleu(totals, _LENGTH_SOFTNESS)[0], 2.0)
    return float(unit * _LENGTH_STEPS[(values - 2e-3 * _LENGTH_STEPS**2).argmax()])


def mbr_scale(nbest_lists: Sequence[NbestList], lists: Lists, scores: np.ndarray) -> tuple[float, float]:
    """The best scale for `scores`, and the BLEU to expect of it."""
    scales = _MBR_SCALES / (lists.deviation(scores) or 1.0)
    parts = zip(nbest_lists, lists.split(scores), strict=True)
    choices = np.array([mbr_choices(own.hypotheses, own_scores, scales) for own, own_scores in parts])
    values = _smoothed(bleu(lists.total(lists.starts[:, None] + choices)), 1.0)
    return float(scales[values.argmax()]), float(values.max())
