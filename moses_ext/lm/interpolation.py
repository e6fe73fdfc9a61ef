"""Language models mixed into one back-off model, which any decoder can load."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from moses_ext.lm.storage import log10_probabilities
from moses_ext.native._core import LanguageModel, NgramCollector, Vocabulary

_EM_ROUNDS = 200
_LEAST_WEIGHT = 1e-3  # keeps each model's words possible


def best_weights(models: Sequence[LanguageModel], dev: Sequence[Sequence[str]]) -> list[float]:
    """The shares that give the lowest perplexity on the words of `dev` that any of the models knows."""
    tokens = [word for sentence in dev for word in (*sentence, "</s>")]

    def probabilities(model: LanguageModel) -> NDArray[np.float64]:
        known = set(model.vocabulary.words())
        scores = np.concatenate([model.sentence_scores(sentence) for sentence in dev])
        return np.exp(scores, dtype=np.float64) * [word in known for word in tokens]

    by_model = np.array([probabilities(model) for model in models])
    by_model = by_model[:, by_model.any(axis=0)]
    weights = np.full(len(models), 1 / len(models))
    for _ in range(_EM_ROUNDS):
        parts = weights[:, None] * by_model
        weights = np.mean(parts / parts.sum(axis=0), axis=1)
    weights = weights.clip(_LEAST_WEIGHT)
    return list(map(float, weights / weights.sum()))


def interpolate(models: Sequence[LanguageModel], weights: Sequence[float]) -> LanguageModel:
    """Every n-gram of any model gets the exact mixture; back-offs are then set so that each history sums to 1."""
    words = list(dict.fromkeys(word for model in models for word in model.vocabulary.words()))
    components = [_Component(model, weight, words) for model, weight in zip(models, weights, strict=True)]
    collector = NgramCollector(Vocabulary(words))
    keys: list[NDArray[np.int64]] = []  # per length from 2, sorted: the number of the prefix x words + the last word

    def numbers(rows: NDArray[np.int32]) -> NDArray[np.int64]:
        """Where each n-gram stands among the sorted ones of its length."""
        prefixes = rows[:, 0].astype(np.int64)
        for column in range(1, rows.shape[1]):
            prefixes = np.searchsorted(keys[column - 1], prefixes * len(words) + rows[:, column])
        return prefixes

    shorter = np.arange(len(words), dtype=np.int32)[:, None]
    shorter_mixture = np.sum([component.share(shorter) for component in components], axis=0)
    for length in range(2, max(model.order for model in models) + 1):
        rows = np.concatenate([component.rows(length) for component in components])
        distinct, examples = np.unique(numbers(rows[:, :-1]) * len(words) + rows[:, -1], return_index=True)
        rows, histories = rows[examples], distinct // len(words)
        keys.append(distinct)
        mixture = np.sum([component.share(rows) for component in components], axis=0)
        unseen = 1 - np.bincount(histories, mixture, len(shorter))
        unseen_below = 1 - np.bincount(histories, shorter_mixture[numbers(rows[:, 1:])], len(shorter))
        backoffs = np.log10(unseen.clip(1e-12) / unseen_below.clip(1e-12))
        collector.add(shorter, log10_probabilities(shorter_mixture), backoffs.astype(np.float32))
        shorter, shorter_mixture = rows, mixture
    collector.add(shorter, log10_probabilities(shorter_mixture), np.zeros(len(shorter), np.float32))
    return collector.compile()


class _Component:
    """One of the models, seen through the joint vocabulary."""

    def __init__(self, model: LanguageModel, weight: float, words: list[str]) -> None:
        model_words = model.vocabulary.words()
        joint = {word: number for number, word in enumerate(words)}
        self._model, self._weight = model, weight
        self._to_joint = np.array([joint[word] for word in model_words], np.int32)
        self._to_model = np.full(len(words), model_words.index("<unk>"), np.int32)
        self._to_model[self._to_joint] = np.arange(len(model_words))
        self._known = np.isin(np.arange(len(words)), self._to_joint)

    def rows(self, length: int) -> NDArray[np.int32]:
        return self._to_joint[self._model.rows(length)[0]]

    def share(self, rows: NDArray[np.int32]) -> NDArray[np.float64]:
        # A word that only other models know gets nothing here, or the mixture would sum to more than 1.
        scores = self._model.row_scores(self._to_model[rows])
        return self._weight * np.exp(scores, dtype=np.float64) * self._known[rows[:, -1]]
