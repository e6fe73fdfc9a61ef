"""Minimum Bayes risk choice (Kumar and Byrne 2004), as Moses's `-mbr` defines it."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike

from tuning.bleu import ORDER

MBR_SIZE = 200


def pairwise_bleu(hypotheses: Sequence[str], size: int = MBR_SIZE) -> np.ndarray:
    """BLEU+1 from 0 to 1 of every hypothesis against each of the first `size`: float32[n, min(n, size)]."""
    references = min(len(hypotheses), size)
    sentences = [hypothesis.split() for hypothesis in hypotheses]
    lengths = np.array([len(words) for words in sentences])
    tokens = list(chain.from_iterable(sentences))
    vocabulary = {word: id for id, word in enumerate(dict.fromkeys(tokens))}
    words = np.fromiter(map(vocabulary.__getitem__, tokens), np.int64, len(tokens))
    owners = np.repeat(np.arange(len(sentences)), lengths)
    ends = np.cumsum(lengths)[owners]

    product = np.ones((len(sentences), references), np.float32)
    starts, ngrams = np.arange(len(words)), words
    for order in range(ORDER):
        if order:
            fits = starts + order < ends[starts]
            starts = starts[fits]
            keys = ngrams[fits] * len(vocabulary) + words[starts + order]
            ngrams = np.unique(keys, return_inverse=True)[1]
        matches = _clipped_matches(owners[starts], ngrams, len(sentences), references)
        added = min(order, 1)
        totals = np.maximum(np.maximum(lengths - order, 0) + added, 1).astype(np.float32)
        product *= (matches + added) / totals[:, None]
    ratios = (lengths[:references] / np.maximum(lengths, 1)[:, None]).astype(np.float32)
    scores = np.sqrt(np.sqrt(product)) * np.exp(np.minimum(1 - ratios, 0))
    np.fill_diagonal(scores, 1)
    return scores


def _clipped_matches(owners: np.ndarray, ngrams: np.ndarray, rows: int, references: int) -> np.ndarray:
    """Sum over n-grams of min(count, count'), as the number of k with both counts above k.

    The products are of small integers, so they are exact whatever BLAS does.
    """
    shared = np.zeros(ngrams.max(initial=0) + 1, bool)
    shared[ngrams[owners < references]] = True
    columns, kept = int(shared.sum()), shared[ngrams]
    cells = owners[kept] * columns + (np.cumsum(shared) - 1)[ngrams[kept]]
    counts = np.bincount(cells, minlength=rows * columns).reshape(rows, columns)
    matches = np.zeros((rows, references), np.float32)
    level = 0
    while counts.size:
        present = (counts > level).astype(np.float32)
        matches += present @ present[:references].T
        level += 1
        counts = counts[:, counts.max(axis=0) > level]
    return matches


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
