"""Features that score whole translations, after the decoder and before the scorer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from moses_ext.errors import InputError
from moses_ext.index.lookup import CorpusIndex
from moses_ext.memory.pairs import TrainingPairs
from moses_ext.native._core import LanguageModel, ngram_overlap
from moses_ext.tables.sentence import SentenceTable
from tuning import NbestList, column_names

_OVERLAP_ORDERS = 3
_OVERLAP_SHARPNESS = 8.0
SHARED_ORDERS = 4
OVERLAP_NAMES = column_names("Neighbours0", _OVERLAP_ORDERS)


class NbestFeature(Protocol):
    """Give the same features to `tune` and to `Translator`. `score` is called from several threads."""

    @property
    def names(self) -> Sequence[str]: ...

    def score(self, source: Sequence[str], hypotheses: Sequence[str]) -> ArrayLike:
        """A row per hypothesis, a value per name. `source` is tokens; a hypothesis is tokens joined by spaces."""
        ...


class SentenceFeature(Protocol):
    """A feature as the engine sees it, which may use all that is known of the sentence."""

    @property
    def names(self) -> Sequence[str]: ...

    def values(self, table: SentenceTable, nbest: NbestList) -> NDArray[np.float32]:
        """[entries, names]. The list has the features that come before this one."""
        ...


@dataclass(frozen=True)
class TokenFeature:
    """A neural model or a user's feature, which sees only the tokens and whose answers are checked."""

    feature: NbestFeature

    @property
    def names(self) -> Sequence[str]:
        return tuple(self.feature.names)

    def values(self, table: SentenceTable, nbest: NbestList) -> NDArray[np.float32]:
        values = np.asarray(self.feature.score(table.tokens, nbest.hypotheses), np.float32)
        rows, columns = len(nbest), len(self.names)
        is_flat_column = columns == 1 and values.shape == (rows,)
        if not (is_flat_column or values.shape == (rows, columns)) or not np.isfinite(values).all():
            raise InputError(
                f"The feature {' '.join(self.names)} must give {rows} x {columns} finite numbers for the "
                f"translations of {' '.join(table.tokens)[:60]!r}; it gave an array of shape {values.shape}."
            )
        return values.reshape(rows, columns)


@dataclass(frozen=True)
class NeighbourOverlap:
    pairs: TrainingPairs
    names = OVERLAP_NAMES

    def values(self, table: SentenceTable, nbest: NbestList) -> NDArray[np.float32]:
        return neighbour_overlap(table, self.pairs.target, nbest.hypotheses)


def neighbour_overlap(
    table: SentenceTable, target_of: Callable[[int], Sequence[str]], hypotheses: Sequence[str]
) -> NDArray[np.float32]:
    """Per n-gram length: how much of a hypothesis the translations of the nearest training sentences contain.

    Each neighbour counts by its share of exp(8 x cosine), times its cosine, so that poor matches count little.
    """
    sentences: list[str] = []
    weights: list[float] = []
    for rows, cosines in table.neighbours:
        shares = np.exp(_OVERLAP_SHARPNESS * cosines.astype(np.float64))
        sentences += [" ".join(target_of(row)) for row in rows.tolist()]
        weights += (shares / shares.sum() * cosines.clip(0)).tolist()
    return ngram_overlap(sentences, weights, hypotheses, _OVERLAP_ORDERS).reshape(-1, _OVERLAP_ORDERS)


def overlap_with(
    others: Sequence[str], probabilities: Sequence[float], hypotheses: Sequence[str]
) -> NDArray[np.float32]:
    """[hypotheses, SHARED_ORDERS]: per length, the sum of the posteriors of a hypothesis's n-grams among `others`."""
    return ngram_overlap(others, probabilities, hypotheses, SHARED_ORDERS).reshape(-1, SHARED_ORDERS)


def lexicon_scores(index: CorpusIndex, tokens: Sequence[str], hypotheses: Sequence[str]) -> NDArray[np.float32]:
    """[hypotheses, 2], in nats: how well the source accounts for each word of a translation, and the reverse."""
    return index.scorer.lexicon_scores(tokens, hypotheses).reshape(-1, 2)


def language_model_scores(model: LanguageModel | None, hypotheses: Sequence[str]) -> list[float]:
    """The same for all if there is no `model`, as with a KenLM binary, which only Moses reads."""
    return model.text_scores(hypotheses) if model else [0.0] * len(hypotheses)
