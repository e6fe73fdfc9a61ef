"""Word links for one pair in a millisecond, from the word translations of a corpus that is aligned already."""

import numpy as np
from numpy.typing import NDArray

from moses_ext.native._core import merge_choices

_UNSEEN = 1e-3
_UNLINKED = 0.005
_DIAGONAL_PULL = 2.0
_BALANCING_ROUNDS = 10


def linked_by_lexicon(strengths: NDArray[np.floating]) -> list[tuple[int, int]]:
    """`strengths` [source, target] is 1 for words that always translate each other, and 0 for those that never did.

    Each word has one vote to spread, so the words that nothing explains are left to each other.
    """
    places = [(np.arange(length) + 0.5) / length for length in strengths.shape]
    weights = (strengths + _UNSEEN) * np.exp(-_DIAGONAL_PULL * abs(np.subtract.outer(*places)))
    # Row and column 0 stand for no word, and may take any number of votes.
    votes = np.pad(weights, ((1, 0), (1, 0)), constant_values=_UNLINKED)
    for _ in range(_BALANCING_ROUNDS):
        votes[1:] /= votes[1:].sum(axis=1, keepdims=True)
        votes[:, 1:] /= votes[:, 1:].sum(axis=0)
    links, _ = merge_choices(*_as_corpus(votes[1:].argmax(axis=1)), *_as_corpus(votes[:, 1:].argmax(axis=0)))
    return [(given, written) for given, written in links.reshape(-1, 2).tolist()]


def _as_corpus(choices: NDArray[np.intp]) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    return np.append(choices, 0).astype(np.uint8), np.array([0, len(choices) + 1])
