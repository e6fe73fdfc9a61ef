"""Tells the user when a metric is at its best with output that is much longer than the references."""

import logging

import numpy as np

from tuning.pool import Lists

log = logging.getLogger("tuning")
_MUCH_LONGER = 1.15
_BONUSES = 2.0 ** np.arange(-3, 4)  # per deviation of the length, in deviations of the scores
_SMALLEST_GAIN = 0.1


def warn_of_length(lists: Lists, scores: np.ndarray, reached: np.ndarray) -> None:
    """`reached` are the statistics of the finished system on `lists`, which it gives `scores`."""
    metric = lists.metric
    if (ratio := metric.length_ratio(reached)) > _MUCH_LONGER:
        log.warning(
            "Tuned for %s, the output is %.2f times as long as the references. Read it for padding, and report "
            "the length ratio beside the score.",
            metric.label,
            ratio,
        )
        return
    lengths = metric.lengths(lists.statistics)
    unit = lists.scale_of(scores) / lists.scale_of(lengths)
    longer = np.array([lists.total(lists.best(scores + bonus * unit * lengths)) for bonus in _BONUSES])
    best = longer[metric.corpus_score(longer).argmax()]
    gain = metric.corpus_score(best) - metric.corpus_score(reached)
    is_past_the_limit = metric.merit(best) < metric.corpus_score(best)
    if is_past_the_limit and gain > _SMALLEST_GAIN and metric.length_ratio(best) > _MUCH_LONGER:
        log.warning(
            "%s would be %.2f higher if the output were %.2f times as long as the references, which is padding. "
            "It is held at %.2f times their length; --max-length-ratio moves the limit.",
            metric.label,
            gain,
            metric.length_ratio(best),
            ratio,
        )
