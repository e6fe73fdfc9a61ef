"""The encoding half of the deep autoencoder (Costa-jussà et al. 2014, section 3.1), in numpy."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from sentctx.encoder import Report, Training
from sentctx.sparse import SparseRows
from sentctx.storage import map_array
from sentctx.terms import PAPER_CUT, Sentences, Vocabulary

_MOST_TERMS = 8000  # training time is sentences times terms
_CENTRE_SAMPLE = 10_000
_GRID = 2.0**16
_ARRAYS = ("hidden_weights", "hidden_bias", "code_weights", "code_bias", "centre")


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * x)


def _on_grid(x: np.ndarray) -> np.ndarray:
    """Multiples of 2**-16, whose products add exactly in float64, so in any order."""
    return np.rint(x * _GRID).astype(np.float64) / _GRID


def collect_terms(sentences: Sentences, training: Training) -> Vocabulary:
    return Vocabulary.collect(sentences, training.language, paper=training.paper, cut=PAPER_CUT, most=_MOST_TERMS)


@dataclass(frozen=True)
class Autoencoder:
    vocabulary: Vocabulary
    hidden_weights: np.ndarray  # float32[terms, hidden]
    hidden_bias: np.ndarray
    code_weights: np.ndarray  # float64[hidden, code], on the grid
    code_bias: np.ndarray
    centre: np.ndarray  # the mean code: sigmoids are all positive, so cosines bunch unless it is taken off

    @classmethod
    def train(cls, sentences: Sentences, training: Training) -> tuple[Self, Report]:
        """Train the whole network with torch, and keep its two encoding layers."""
        from sentctx.autoencoder.schedule import train_network

        vocabulary = collect_terms(sentences, training)
        bags = vocabulary.bags(sentences)
        layers, report = train_network(bags, len(vocabulary), training)
        hidden_weights, hidden_bias, code_weights, code_bias = layers
        no_centre = np.zeros_like(code_bias)
        encoder = cls(vocabulary, hidden_weights, hidden_bias, _on_grid(code_weights), code_bias, no_centre)
        sample = training.random().permutation(np.flatnonzero(bags.lengths))[:_CENTRE_SAMPLE]
        if len(sample) > 1 and not training.paper:
            codes = encoder._codes(bags.take(sample))
            if np.ptp(codes, axis=0).any():  # centring a corpus of one sentence would leave nothing
                encoder = replace(encoder, centre=codes.mean(axis=0))
        return encoder, {"terms": len(vocabulary), **report}

    def encode(self, sentences: Sentences) -> np.ndarray:
        """The centred codes: [sentences, code]."""
        return self._codes(self.vocabulary.bags(sentences))

    def _codes(self, bags: SparseRows) -> np.ndarray:
        hidden = _sigmoid(bags.sum_rows_of(self.hidden_weights) + self.hidden_bias)
        codes = _sigmoid(_on_grid(hidden) @ self.code_weights + self.code_bias) - self.centre
        codes[bags.lengths == 0] = 0  # or all sentences without terms would be each other's nearest
        return codes

    def save(self, folder: Path) -> None:
        self.vocabulary.save(folder)
        for name in _ARRAYS:
            np.save(folder / f"{name}.npy", getattr(self, name))

    @classmethod
    def load(cls, folder: Path) -> Self:
        vocabulary = Vocabulary.load(folder)
        hidden, code = map_array(folder / "code_weights.npy", None, None).shape
        shapes = (len(vocabulary), hidden), (hidden,), (hidden, code), (code,), (code,)
        named = zip(_ARRAYS, shapes, strict=True)
        return cls(vocabulary, *(map_array(folder / f"{name}.npy", *shape) for name, shape in named))
