"""What is set on development lists after training: the output's length, a reranker's say, MBR's scale."""

from collections.abc import Mapping, Sequence

import numpy as np

from tuning.bleu import bleu, smooth_log_bleu
from tuning.mbr import mbr_choices
from tuning.nbest import NbestList
from tuning.pool import Lists

_LENGTH_SOFTNESS = 0.005
_LENGTH_STEPS = np.linspace(-1.5, 1.5, 61)
_SHARES = (0.25, 0.5, 0.75, 1.0)
_SHARPNESS, _SHARE_SOFTNESS = 4.0, 0.02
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


def reranker_share(lists: Lists, scores: np.ndarray, totals: np.ndarray) -> float:
    """How much of `scores` to mix with `totals`, both of deviation 1; 0 if no mix is clearly better.

    Rankings are judged by their expected BLEU. The decoder's weights were usually tuned on these very
    sentences, and that flatters their top entries far more than the rest of their ranking.
    So the top entries only veto a mix that makes them significantly worse.
    """

    def outcomes(share: float) -> tuple[np.ndarray, np.ndarray]:
        """Each list's expected statistics, and those of its top entry."""
        mixed = share * scores + (1 - share) * totals
        posterior = lists.posterior(mixed * _SHARPNESS / (lists.deviation(mixed) or 1.0))
        expected = np.add.reduceat(posterior[:, None] * lists.statistics, lists.starts)
        return expected, lists.statistics[lists.best(mixed)]

    own_expected, own_top = outcomes(0.0)
    gains = {0.0: 1e-9}
    for share in _SHARES:
        expected, top = outcomes(share)
        (gain, error), (top_gain, top_error) = _gain(own_expected, expected), _gain(own_top, top)
        if gain > 0.5 * error and top_gain >= -2 * top_error:
            gains[share] = gain
    return max(gains, key=gains.__getitem__)


def _gain(before: np.ndarray, after: np.ndarray) -> tuple[float, float]:
    """The change in log BLEU between two sets of sentence statistics, and its standard error."""
    totals = np.array([before.sum(axis=0), after.sum(axis=0), (before + after).sum(axis=0) / 2])
    values, slopes = smooth_log_bleu(totals, _SHARE_SOFTNESS)
    return float(values[1] - values[0]), float(((after - before) @ slopes[2]).std() * len(before) ** 0.5)


def mbr_scale(
    nbest_lists: Sequence[NbestList], lists: Lists, scores: np.ndarray, known: Mapping[NbestList, np.ndarray]
) -> tuple[float, float]:
    """The best scale for `scores`, and the BLEU to expect of it. `known` has some lists' `pairwise_bleu`."""
    scales = _MBR_SCALES / (lists.deviation(scores) or 1.0)
    parts = zip(nbest_lists, lists.split(scores), strict=True)
    choices = np.array(
        [mbr_choices(own.hypotheses, own_scores, scales, known=known.get(own)) for own, own_scores in parts]
    )
    values = _smoothed(bleu(lists.total(lists.starts[:, None] + choices)), 1.0)
    return float(scales[values.argmax()]), float(values.max())
