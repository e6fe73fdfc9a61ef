"""TF-IDF: the bag of terms itself, weighted by rarity, with no reduction of dimensions."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from sentctx.encoder import Report, Training
from sentctx.sparse import SparseRows
from sentctx.storage import map_array
from sentctx.terms import Sentences, Vocabulary

# Common words tell much about how their neighbours are translated, and the full IDF drowns them.
_IDF_POWER = 0.5


@dataclass(frozen=True)
class Tfidf:
    vocabulary: Vocabulary
    weights: np.ndarray  # float32[terms]

    @classmethod
    def train(cls, sentences: Sentences, training: Training) -> tuple[Self, Report]:
        """Collect the terms of `sentences`, and weigh each by its inverse document frequency."""
        from sklearn.feature_extraction.text import TfidfTransformer

        vocabulary = Vocabulary.collect(sentences, training.language, paper=training.paper, cut=1)
        weights = np.zeros(0)
        if len(vocabulary):
            idf = TfidfTransformer().fit(vocabulary.bags(sentences).to_scipy(len(vocabulary))).idf_
            weights = idf if training.paper else idf**_IDF_POWER
        return cls(vocabulary, weights.astype(np.float32)), {"terms": len(vocabulary)}

    def with_terms_of(self, sentences: Sentences) -> Self:
        """Admit the new terms of `sentences`, each weighted like the rarest old one."""
        vocabulary = self.vocabulary.with_terms_of(sentences)
        added = np.full(len(vocabulary) - len(self.vocabulary), self.weights.max(initial=1), np.float32)
        return type(self)(vocabulary, np.concatenate((self.weights, added)))

    def encode(self, sentences: Sentences) -> SparseRows:
        """A row for each sentence, and a column for each term."""
        bags = self.vocabulary.bags(sentences)
        return replace(bags, values=self.weights[bags.columns])

    def save(self, folder: Path) -> None:
        self.vocabulary.save(folder)
        np.save(folder / "weights.npy", self.weights)

    @classmethod
    def load(cls, folder: Path) -> Self:
        vocabulary = Vocabulary.load(folder)
        return cls(vocabulary, map_array(folder / "weights.npy", len(vocabulary)))
