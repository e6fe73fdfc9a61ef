"""Minimum Bayes risk choice (Kumar and Byrne 2004), as Moses's `-mbr` defines it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from tuning.native import _ngrams

MBR_SIZE = 200


def pairwise_bleu(hypotheses: Sequence[str], size: int = MBR_SIZE) -> np.ndarray:
    """BLEU+1 from 0 to 1 of every hypothesis against each of the first `size`: float32[n, min(n, size)]."""
    scores = _ngrams.pairwise_bleu(hypotheses, hypotheses[:size])
    np.fill_diagonal(scores, 1)
    return scores


def expected_gains(similarity: np.ndarray, scores: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """[n, scales]: mean similarity to the references, whose probabilities go as exp(scale x score)."""
    posterior = np.exp(scales[:, None] * (scores - scores.max()))
    posterior /= posterior.sum(axis=1, keepdims=True)
    # einsum, unlike BLAS, adds in one order whatever the thread count.
    return np.einsum("hr,sr->hs", similarity.astype(np.float64), posterior)


def mbr_choices(
    hypotheses: Sequence[str],
    scores: np.ndarray,
    scales: np.ndarray,
    size: int = MBR_SIZE,
    known: np.ndarray | None = None,
) -> np.ndarray:
    """The entry that MBR picks at each scale. `known` is the list's `pairwise_bleu`, if it is at hand."""
    distinct: dict[str, int] = {}
    for entry in np.argsort(-scores, kind="stable").tolist():
        if distinct and scores[entry] == -np.inf:
            break
        distinct.setdefault(hypotheses[entry], entry)
    ranked = np.array(list(distinct.values())[:size])
    if known is not None and ranked.max() < known.shape[1]:
        similarity = known.take(ranked, axis=0).take(ranked, axis=1)
    else:
        similarity = pairwise_bleu([hypotheses[entry] for entry in ranked], size)
    return ranked[expected_gains(similarity, scores[ranked], scales).argmax(axis=0)]


def mbr_choice(hypotheses: Sequence[str], scores: ArrayLike, scale: float = 1.0, size: int = MBR_SIZE) -> int:
    """The index with the least expected loss, 1 - BLEU+1, among the `size` best distinct hypotheses.

    Probabilities go as exp(scale x score). The higher score wins a tie. An entry that scores minus infinity,
    as one without a total does, takes no part.
    """
    return int(mbr_choices(hypotheses, np.asarray(scores, np.float64), np.array([scale]), size)[0])
