"""Context scores of phrase pairs, from the similarity of the input to the sentences they came from."""

from dataclasses import dataclass

import numpy as np

from sentctx.errors import ContextError
from sentctx.native import _loops

_FLOAT32_SHARPNESS = 40  # above this, sums of exp(sharpness * cosine) come near the limits of float32
_MOST_SHARPNESS = 300


@dataclass(frozen=True)
class Origins:
    """Where the P pairs of one input's S source phrases occur, grouped by source phrase and then by pair.

    Both arrays of starts begin at 0 and rise strictly: no pair or source phrase is empty. S may be 0.
    """

    sentences: np.ndarray  # uint32[m]: the training sentence of each occurrence
    counts: np.ndarray  # float32[m]: its weight, above 0; 1 for phrases, a fraction for hierarchical rules
    pair_starts: np.ndarray  # int64[P + 1], into the occurrences
    source_starts: np.ndarray  # int64[S + 1], into the pairs

    def largest(self, cosines: np.ndarray) -> np.ndarray:
        """`largest_cosine`, from the cosine of each occurrence."""
        return _loops.run_maxima(cosines, self.pair_starts)

    def log_shares(self, cosines: np.ndarray, sharpness: float) -> np.ndarray:
        """`weighted_log_probability`, from the cosine of each occurrence."""
        if not 0 <= sharpness <= _MOST_SHARPNESS:
            raise ContextError(f"The sharpness is {sharpness}. Give one from 0 to {_MOST_SHARPNESS}.")
        precision = np.float32 if sharpness <= _FLOAT32_SHARPNESS else np.float64
        weights = np.multiply(cosines, sharpness, dtype=precision)
        np.exp(weights, out=weights)
        weights *= self.counts
        pair_totals = _loops.run_sums(weights, self.pair_starts)
        source_totals = _loops.run_sums(pair_totals, self.source_starts)
        log_probabilities = np.log(pair_totals) - np.repeat(np.log(source_totals), np.diff(self.source_starts))
        return log_probabilities.astype(np.float32, copy=False)


def largest_cosine(similarity_row: np.ndarray, origins: Origins) -> np.ndarray:
    """float32[P]: the feature of Costa-jussà et al. 2014 (section 2.2, steps 4 and 5)."""
    return origins.largest(similarity_row.take(origins.sentences))


def weighted_log_probability(similarity_row: np.ndarray, origins: Origins, sharpness: float = 10.0) -> np.ndarray:
    """float32[P]: log p(e|f), where an occurrence counts `count * exp(sharpness * cosine)`.

    With a sharpness of 0, or equal cosines, this is the plain relative frequency.
    """
    return origins.log_shares(similarity_row.take(origins.sentences), sharpness)
