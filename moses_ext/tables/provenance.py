"""Scores that tell which corpus a phrase pair comes from, so that tuning can set the trust in each."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from moses_ext.index.lookup import CorpusIndex
from moses_ext.native._core import Candidates
from moses_ext.util.arrays import load_arrays, save_arrays

PROVENANCE = "provenance"
"""The role of the part that gives each row of the index its corpus."""
Labels = NDArray[np.uint8]

# Large scores get small weights. A translation that is given for a span has its log probability in every column of
# the table, so a large negative weight here would make the least likely one the best.
_PER_WORD = 5.0
_SAMPLED_OCCURRENCES = 64


class Provenance:
    """For each corpus: a pair's target words, times the share of its occurrences that lie there.

    A corpus with a low weight is thus a back-off. Its pairs lose wherever another has something to offer.
    """

    def __init__(self, labels: Labels, corpora: int, index: CorpusIndex) -> None:
        self._labels, self._corpora = labels, corpora
        self._is_sampled = index.extraction.estimates(len(index))
        self._one_per_word = np.ones(len(index.target.words), np.int64)

    def scores(self, pairs: Candidates) -> NDArray[np.float32]:
        """[pairs, corpora]."""
        if self._is_sampled:
            sentences, counts, starts, _ = pairs.sampled_occurrences(_SAMPLED_OCCURRENCES, np.empty(0, np.uint32))
        else:
            sentences, counts, starts, _ = pairs.occurrences()
        cells = np.repeat(np.arange(len(pairs)) * self._corpora, np.diff(starts)) + self._labels[sentences]
        by_corpus = np.bincount(cells, counts, len(pairs) * self._corpora).reshape(-1, self._corpora)
        shares = by_corpus / by_corpus.sum(axis=1, keepdims=True)
        scores: NDArray[np.float64] = _PER_WORD * pairs.target_sums(self._one_per_word)[:, None] * shares
        return scores.astype(np.float32)


def save_labels(labels: Labels, folder: Path) -> None:
    save_arrays(folder, {"labels": labels})


def load_labels(folder: Path) -> Labels:
    return load_arrays(folder)["labels"]
