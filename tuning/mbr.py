"""Minimum Bayes risk choice (Kumar and Byrne 2004), as Moses's `-mbr` defines it."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import median

import numpy as np
from numpy.typing import ArrayLike

from tuning.metrics import DEFAULT_METRIC, resolve_metric
from tuning.metrics.base import Metric
from tuning.nbest import NbestList, rows_with_totals

MBR_SIZE = 200
_PAIRS_AT_ONCE = 1 << 22
_AGREEMENT_SIZE = 40


def head_gains(hypotheses: Sequence[str], metric: Metric) -> np.ndarray:
    """float32[n, min(n, MBR_SIZE)]: the gain of every hypothesis against each one at the head of the list."""
    gains = metric.pairwise_gains(hypotheses, hypotheses[:MBR_SIZE])
    # An entry loses nothing against itself, even if it is empty.
    np.fill_diagonal(gains, 1)
    return gains


def _gain_blocks(hypotheses: Sequence[str], metric: Metric) -> Iterator[np.ndarray]:
    """The gains of all hypotheses against all, some rows at a time, since the whole table grows as n squared."""
    rows = max(_PAIRS_AT_ONCE // len(hypotheses), 1)
    for start in range(0, len(hypotheses), rows):
        gains = metric.pairwise_gains(hypotheses[start : start + rows], hypotheses)
        np.fill_diagonal(gains[:, start:], 1)
        yield gains


def expected_gains(gains: np.ndarray, scores: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """[n, scales]: the mean of gains[n, r] over r references, whose probabilities go as exp(scale x score)."""
    posterior = np.exp(scales[:, None] * (scores - scores.max()))
    posterior /= posterior.sum(axis=1, keepdims=True)
    rows = max(_PAIRS_AT_ONCE // len(scores), 1)
    blocks = (gains[start : start + rows].astype(np.float64) for start in range(0, len(gains), rows))
    # einsum, unlike BLAS, adds in one order whatever the thread count.
    return np.concatenate([np.einsum("hr,sr->hs", block, posterior) for block in blocks])


def spread_of(totals: np.ndarray) -> float:
    """From a list's best total to its median: the unit in which the lists of any system are equally sharp."""
    return max(totals.max() - median(totals.tolist()), 1e-6)


def agreement(
    hypotheses: Sequence[str], nbest_list: NbestList, metric: Metric | str = "chrf", *, scale: float | None = None
) -> np.ndarray:
    """float64[n]: each hypothesis's expected gain, from 0 to 1, with the head of a list as the references.

    Their probabilities go as exp(scale x total). By default the scale follows from the spread of the totals.
    """
    head = nbest_list.take(rows_with_totals(nbest_list)[:_AGREEMENT_SIZE])
    gains = resolve_metric(metric).pairwise_gains(hypotheses, head.hypotheses)
    scales = np.array([1 / spread_of(head.totals) if scale is None else scale])
    return expected_gains(gains, head.totals, scales)[:, 0]


def _best_distinct(hypotheses: Sequence[str], scores: np.ndarray, size: int) -> np.ndarray:
    """The entries that take part, best first."""
    entries: dict[str, int] = {}
    for entry in np.argsort(-scores, kind="stable").tolist():
        if entries and (len(entries) == size or scores[entry] == -np.inf):
            break
        entries.setdefault(hypotheses[entry], entry)
    return np.array(list(entries.values()))


def mbr_choices(
    hypotheses: Sequence[str],
    scores: np.ndarray,
    scales: np.ndarray,
    metric: Metric,
    size: int = MBR_SIZE,
    gains: np.ndarray | None = None,
) -> np.ndarray:
    """The entry that MBR picks at each scale. `gains` are the list's `head_gains`, if they are at hand."""
    ranked = _best_distinct(hypotheses, scores, size)
    if len(ranked) == 1:
        return ranked.repeat(len(scales))
    blocks: Iterable[np.ndarray]
    if gains is not None and ranked.max() < gains.shape[1]:
        blocks = [gains.take(ranked, axis=0).take(ranked, axis=1)]
    else:
        blocks = _gain_blocks([hypotheses[entry] for entry in ranked], metric)
    expected = np.concatenate([expected_gains(block, scores[ranked], scales) for block in blocks])
    return ranked[expected.argmax(axis=0)]


def mbr_choice(
    hypotheses: Sequence[str],
    scores: ArrayLike,
    scale: float = 1.0,
    size: int = MBR_SIZE,
    *,
    metric: Metric | str = DEFAULT_METRIC,
) -> int:
    """The index with the highest expected gain under `metric`, among the `size` best distinct hypotheses.

    Probabilities go as exp(scale x score). The higher score wins a tie. An entry that scores minus infinity,
    as one without a total does, takes no part. Time grows as `size` squared, and memory as `size`.
    """
    choices = mbr_choices(hypotheses, np.asarray(scores, np.float64), np.array([scale]), resolve_metric(metric), size)
    return int(choices[0])
