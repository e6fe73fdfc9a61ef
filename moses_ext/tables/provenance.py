"""Scores that tell which corpus a phrase pair comes from, so that tuning can set the trust in each."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from moses_ext.index.lookup import CorpusIndex
from moses_ext.memory.journal import Addition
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

    def __init__(self, labels: Labels, names: Sequence[str], index: CorpusIndex) -> None:
        self._labels, self._names, self._corpora = labels, names, len(names)
        self._is_sampled = index.extraction.estimates(len(index))

    def scores(self, pairs: Candidates, recent: Sequence[Addition] = ()) -> NDArray[np.float32]:
        """[pairs, corpora]. The rows of `recent` follow those of the index."""
        if self._is_sampled:
            sentences, counts, starts, _ = pairs.sampled_occurrences(_SAMPLED_OCCURRENCES, np.empty(0, np.uint32))
        else:
            sentences, counts, starts, _ = pairs.occurrences()
        labels = self._labels.take(sentences, mode="clip")
        for place in np.flatnonzero(sentences >= len(self._labels)).tolist():
            labels[place] = self._names.index(recent[sentences[place] - len(self._labels)].corpus)
        cells = np.repeat(np.arange(len(pairs)) * self._corpora, np.diff(starts)) + labels
        by_corpus = np.bincount(cells, counts, len(pairs) * self._corpora).reshape(-1, self._corpora)
        shares = by_corpus / by_corpus.sum(axis=1, keepdims=True)
        scores: NDArray[np.float64] = _PER_WORD * pairs.target_lengths()[:, None] * shares
        return scores.astype(np.float32)


def save_labels(labels: Labels, folder: Path) -> None:
    save_arrays(folder, {"labels": labels})


def load_labels(folder: Path) -> Labels:
    return load_arrays(folder)["labels"]
