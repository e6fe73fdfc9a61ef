"""Features that score whole translations, after the decoder and before the scorer."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from moses_ext.errors import InputError
from moses_ext.native._core import ngram_overlap
from moses_ext.tables.sentence import SentenceTable
from moses_ext.text.numbered import NumberedText
from tuning import NbestList, column_names

_OVERLAP_ORDERS = 3
_OVERLAP_SHARPNESS = 8.0
OVERLAP_NAMES = column_names("Neighbours0", _OVERLAP_ORDERS)


class NbestFeature(Protocol):
    """Give the same features to `tune` and to `Translator`. `score` is called from several threads."""

    @property
    def names(self) -> Sequence[str]: ...

    def score(self, source: Sequence[str], hypotheses: Sequence[str]) -> ArrayLike:
        """A row per hypothesis, a value per name. `source` is tokens; a hypothesis is tokens joined by spaces."""
        ...


def with_feature(nbest: NbestList, feature: NbestFeature, source: Sequence[str]) -> NbestList:
    values, shape = np.asarray(feature.score(source, nbest.hypotheses), np.float32), (len(nbest), len(feature.names))
    if values.shape not in (shape, shape[:1] if shape[1] == 1 else shape) or not np.isfinite(values).all():
        raise InputError(
            f"The feature {' '.join(feature.names)} must give {shape[0]} x {shape[1]} finite numbers for the "
            f"translations of {' '.join(source)[:60]!r}; it gave an array of shape {values.shape}."
        )
    return nbest.with_features(tuple(feature.names), values.reshape(shape))


def neighbour_overlap(table: SentenceTable, targets: NumberedText, hypotheses: Sequence[str]) -> NDArray[np.float32]:
    """Per n-gram length: how much of a hypothesis the translations of the nearest training sentences contain.

    Each neighbour counts by its share of exp(8 x cosine), times its cosine, so that poor matches count little.
    """
    sentences: list[str] = []
    weights: list[float] = []
    for rows, cosines in table.neighbours:
        shares = np.exp(_OVERLAP_SHARPNESS * cosines.astype(np.float64))
        sentences += [" ".join(targets[row]) for row in rows.tolist()]
        weights += (shares / shares.sum() * cosines.clip(0)).tolist()
    return ngram_overlap(sentences, weights, hypotheses, _OVERLAP_ORDERS).reshape(-1, _OVERLAP_ORDERS)
