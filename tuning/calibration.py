"""What is set on development lists after training: the output's length, a reranker's share, MBR's scale, fillers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tuning.dev_set import Split
from tuning.fillers import Fillers, find_fillers
from tuning.length_warnings import warn_of_length
from tuning.mbr import mbr_choices
from tuning.metrics.base import Metric
from tuning.nbest import NbestList
from tuning.pool import Lists
from tuning.scorer import DenseNetwork, Scorer, pick
from tuning.settings import TuningSettings

_LENGTH_SOFTNESS = 0.005
_LENGTH_STEPS = np.linspace(-1.5, 1.5, 61)
_LENGTH_STEP_PENALTY = 2e-3
_SHARES = (0.25, 0.5, 0.75, 1.0)
_SHARPNESS, _SHARE_SOFTNESS = 4.0, 0.02
_CLEAR_ERRORS = 2.0
_MBR_SCALES = 2.0 ** np.arange(-1.5, 4, 0.5)


def _smoothed(values: np.ndarray, width: float) -> np.ndarray:
    """Rows averaged with their neighbours, so that a peak is a trend and not one lucky sentence."""
    places = np.arange(len(values))
    kernel = np.exp(-0.5 * ((places[:, None] - places) / width) ** 2)
    return (kernel / kernel.sum(axis=1, keepdims=True)) @ values


def length_bonus(lists: Lists, scores: np.ndarray, lengths: np.ndarray) -> float:
    """The multiple of `lengths` to add to `scores` for the best corpus score of the top entries."""
    length_deviation = lists.deviation(lengths)
    if not length_deviation:
        return 0.0
    unit = lists.deviation(scores) / length_deviation
    statistics = np.array([lists.total(lists.best(scores + step * unit * lengths)) for step in _LENGTH_STEPS])
    log_scores, _ = lists.metric.smooth_log_score(statistics, _LENGTH_SOFTNESS)
    merits = _smoothed(log_scores, 2.0) - _LENGTH_STEP_PENALTY * _LENGTH_STEPS**2
    return float(unit * _LENGTH_STEPS[merits.argmax()])


def with_length_set(
    network: DenseNetwork, scores: np.ndarray, lists: Lists, split: Split, allowed: np.ndarray
) -> tuple[DenseNetwork, np.ndarray]:
    """The network and its `scores` of `lists`, with the best bonus per word on one of the `allowed` inputs."""
    direction = lists.length_direction(allowed)
    lengths = lists.inputs @ direction
    rows = lists.spread(split.validation)
    bonus = length_bonus(lists.where(split.validation), scores[rows], lengths[rows])
    return network.plus_linear(bonus * direction), scores + bonus * lengths


def reranker_share(lists: Lists, scores: np.ndarray, totals: np.ndarray) -> float:
    """How much of `scores` to mix with `totals`, both of deviation 1; 0 if no mix is clearly better.

    Rankings are compared by their expected score. The decoder's weights were usually tuned on these very
    sentences, and that flatters their top entries far more than the rest of their ranking.
    So the top entries only veto a mix that makes them significantly worse.
    """

    def outcomes(share: float) -> tuple[np.ndarray, np.ndarray]:
        """Each list's expected statistics, and those of its top entry."""
        mixed = share * scores + (1 - share) * totals
        return _expected(lists, mixed), lists.statistics[lists.best(mixed)]

    decoder_expected, decoder_top = outcomes(0.0)
    best_share, best_gain = 0.0, 1e-9
    for share in _SHARES:
        expected, top = outcomes(share)
        gain, error = _gain(lists.metric, decoder_expected, expected)
        top_gain, top_error = _gain(lists.metric, decoder_top, top)
        if gain > max(best_gain, 0.5 * error) and top_gain >= -2 * top_error:
            best_share, best_gain = share, gain
    return best_share


def is_clearly_better(lists: Lists, scores: np.ndarray, other_scores: np.ndarray) -> bool:
    """Whether `scores` ranks for a higher expected score, by more than the luck of these sentences explains."""
    gain, error = _gain(lists.metric, _expected(lists, other_scores), _expected(lists, scores))
    return gain > _CLEAR_ERRORS * error


def _expected(lists: Lists, scores: np.ndarray) -> np.ndarray:
    """Each list's expected statistics, at one sharpness for scores of any scale."""
    return lists.expected_statistics(scores * _SHARPNESS / lists.scale_of(scores))


def _gain(metric: Metric, before: np.ndarray, after: np.ndarray) -> tuple[float, float]:
    """The change in the log score between two sets of sentence statistics, and its standard error."""
    midway = (before + after).sum(axis=0) / 2
    corpora = np.array([before.sum(axis=0), after.sum(axis=0), midway])
    log_scores, slopes = metric.smooth_log_score(corpora, _SHARE_SOFTNESS)
    sentence_gains = (after - before) @ slopes[2]
    return float(log_scores[1] - log_scores[0]), float(sentence_gains.std() * len(before) ** 0.5)


def _mbr_scale(
    nbest_lists: Sequence[NbestList], lists: Lists, scores: np.ndarray, gains: Mapping[NbestList, np.ndarray]
) -> tuple[float, np.ndarray]:
    """The best scale for `scores`, and the statistics to expect of it."""
    scales = _MBR_SCALES / lists.scale_of(scores)
    choices = [
        mbr_choices(nbest.hypotheses, list_scores, scales, lists.metric, gains=gains.get(nbest))
        for nbest, list_scores in zip(nbest_lists, lists.split(scores), strict=True)
    ]
    statistics = lists.total(lists.starts[:, None] + np.array(choices))
    best = _smoothed(lists.metric.merit(statistics), 1.0).argmax()
    return float(scales[best]), _smoothed(statistics, 1.0)[best]


def with_mbr_set(
    scorer: Scorer,
    scores: np.ndarray,
    nbest_lists: Sequence[NbestList],
    lists: Lists,
    split: Split,
    settings: TuningSettings,
    gains: Mapping[NbestList, np.ndarray],
) -> tuple[Scorer, np.ndarray]:
    """The scorer with MBR's scale and whether to use it, and the corpus statistics that it then reaches.

    `scores` are the scorer's of `lists`, which hold `nbest_lists`. `gains` has any `head_gains` that are at hand.
    """
    nbest_lists = [nbest_lists[sentence] for sentence in np.flatnonzero(split.validation).tolist()]
    scores = scores[lists.spread(split.validation)]
    lists = lists.where(split.validation)
    scale, with_mbr = _mbr_scale(nbest_lists, lists, scores, gains)
    without_mbr = lists.total(lists.best(scores))
    if settings.mbr is not None:
        mbr = settings.mbr
    elif settings.scorer == "mert":
        # MERT is the baseline, and Moses leaves MBR off.
        mbr = False
    else:
        mbr = bool(lists.metric.merit(with_mbr) > lists.metric.merit(without_mbr))
    reached = with_mbr if mbr else without_mbr
    warn_of_length(lists, scores, reached)
    return replace(scorer, mbr=mbr, mbr_scale=scale), reached


def with_fillers_set(
    scorer: Scorer,
    scores: np.ndarray,
    nbest_lists: Sequence[NbestList],
    lists: Lists,
    references: Sequence[Sequence[str]],
    gains: Mapping[NbestList, np.ndarray],
) -> tuple[Scorer, np.ndarray]:
    """The scorer with any fillers that it would write, and the row that it then takes of each list."""

    def choose(fillers: Fillers | None) -> list[int]:
        holding_back = replace(scorer, fillers=fillers)
        return [
            pick(holding_back, nbest, list_scores, scorer.mbr, gains.get(nbest))
            for nbest, list_scores in zip(nbest_lists, lists.split(scores), strict=True)
        ]

    fillers = find_fillers(nbest_lists, references, choose)
    return replace(scorer, fillers=fillers), lists.starts + choose(fillers)
