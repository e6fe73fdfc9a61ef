"""Latent semantic indexing (Deerwester et al. 1990; Costa-jussà et al. 2014, section 3.2)."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from sentctx.encoder import Report, Training
from sentctx.sparse import SparseRows
from sentctx.storage import map_array
from sentctx.svd import leading_vectors
from sentctx.terms import Sentences, Vocabulary

DIMENSIONS = 128
_CUT = 5
_MOST_TERMS = 100_000
_MOST_SENTENCES = 120_000  # more would cost memory and hardly move 128 topics
_SHORT_SENTENCE = 80  # terms


@dataclass(frozen=True)
class Lsi:
    vocabulary: Vocabulary
    projection: np.ndarray  # float32[terms, DIMENSIONS]: left singular vectors times the terms' weights

    @classmethod
    def train(cls, sentences: Sentences, training: Training) -> tuple[Self, Report]:
        """Decompose the weighted bags of `sentences`, or of a sample of a very large corpus."""
        random = training.random()
        if len(sentences) > _MOST_SENTENCES:
            sentences = [sentences[i] for i in random.choice(len(sentences), _MOST_SENTENCES, replace=False)]
        vocabulary = Vocabulary.collect(sentences, training.language, paper=training.paper, cut=_CUT, most=_MOST_TERMS)
        projection = np.zeros((len(vocabulary), DIMENSIONS), np.float32)
        if len(vocabulary):
            bags = vocabulary.bags(sentences)
            weights = np.ones(len(vocabulary), np.float32) if training.paper else _idf(bags)
            weighted = replace(bags, values=weights[bags.columns])
            topics = _topics(weighted, len(vocabulary), seed=int(random.integers(2**32)))
            # A small corpus has fewer topics than dimensions; the others stay zero.
            projection[:, : topics.shape[1]] = topics * weights[:, None]
        return cls(vocabulary, projection), {"terms": len(vocabulary)}

    def encode(self, sentences: Sentences) -> np.ndarray:
        """float32[sentences, DIMENSIONS]."""
        return self.vocabulary.bags(sentences).sum_rows_of(self.projection)

    def save(self, folder: Path) -> None:
        self.vocabulary.save(folder)
        np.save(folder / "projection.npy", self.projection)

    @classmethod
    def load(cls, folder: Path) -> Self:
        vocabulary = Vocabulary.load(folder)
        return cls(vocabulary, map_array(folder / "projection.npy", len(vocabulary), None))


def _idf(bags: SparseRows) -> np.ndarray:
    return (1 + np.log((1 + len(bags)) / (1 + np.bincount(bags.columns)))).astype(np.float32)


def _topics(sentences: SparseRows, terms: int, seed: int) -> np.ndarray:
    """The leading left singular vectors of the term-by-sentence matrix: [terms, at most DIMENSIONS]."""
    matrix = sentences.to_scipy(terms).T
    power_iterations = 2
    if np.square(sentences.lengths).sum() <= _SHORT_SENTENCE * len(sentences.columns):
        # X X' has the same singular vectors, and for short sentences it is several times quicker.
        matrix = (matrix @ matrix.T).tocsc()
        power_iterations = 1
    return leading_vectors(matrix, DIMENSIONS, power_iterations, seed)
