"""Pairs of a better and a worse entry, by their sentence scores (Huang et al. 2015, section 4.1)."""

import numpy as np

from tuning.pool import Lists

# PRO's Gamma, Xi and threshold (Hopkins and May 2011), the last in points of the score.
_PRO_SAMPLES, _PRO_KEPT, _PRO_THRESHOLD = 5000, 50, 5.0


def list_pairs(quality: np.ndarray, criterion: str, rng: np.random.Generator) -> np.ndarray:
    """int[pairs, 2]: the better entry, then the worse. Entries of equal quality are never paired."""
    if criterion == "pw":
        first, second = rng.integers(len(quality), size=(2, _PRO_SAMPLES))
        gaps = quality[first] - quality[second]
        accepted = np.flatnonzero(np.abs(gaps) > _PRO_THRESHOLD)
        kept = accepted[np.argsort(-np.abs(gaps[accepted]), kind="stable")[:_PRO_KEPT]]
        pairs = np.column_stack([first[kept], second[kept]])
        return np.where(gaps[kept, None] > 0, pairs, pairs[:, ::-1])
    best = quality.argmax()
    worse = np.array([quality.argmin()]) if criterion == "bw" else np.arange(len(quality))
    worse = worse[quality[worse] < quality[best]]
    return np.column_stack([np.full(len(worse), best), worse])


def make_pairs(lists: Lists, criterion: str, rng: np.random.Generator) -> np.ndarray:
    """The pairs of all lists, as rows of `lists`."""
    qualities = lists.split(lists.metric.sentence_score(lists.statistics))
    parts = zip(lists.starts, qualities, strict=True)
    return np.concatenate([start + list_pairs(quality, criterion, rng) for start, quality in parts])


def pair_accuracy(scores: np.ndarray, pairs: np.ndarray) -> float | None:
    """The share of pairs that `scores` puts in the right order."""
    if not len(pairs):
        return None
    return float((scores[pairs[:, 0]] > scores[pairs[:, 1]]).mean())
