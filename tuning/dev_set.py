"""A development set: its references, and the part that each sentence plays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tuning.errors import TuningError
from tuning.metrics.base import Metric, check_references
from tuning.nbest import NbestList

FOLDS = 4
_FEWEST_SENTENCES_TO_SPLIT = 2 * FOLDS


class ReferenceSet:
    """A metric's statistics against a set's references, computed once for each distinct hypothesis."""

    def __init__(self, references: Sequence[Sequence[str]], metric: Metric) -> None:
        if not references:
            raise TuningError("There are no sentences to tune on. Give a development set that is not empty.")
        for texts in references:
            check_references(texts)
        self.metric, self.texts = metric, references
        self._references = [metric.references(texts) for texts in references]
        self._rows: list[dict[str, int]] = [{} for _ in references]
        self._statistics: dict[int, np.ndarray] = {}

    def statistics(self, nbest_lists: Sequence[NbestList]) -> list[np.ndarray]:
        """float32[entries, k] for each sentence's list."""
        if len(nbest_lists) != len(self._references):
            raise TuningError(
                f"There are {len(nbest_lists)} n-best lists for {len(self._references)} references. "
                "Give the references of the text that was decoded."
            )
        return [self._of_sentence(sentence, nbest.hypotheses) for sentence, nbest in enumerate(nbest_lists)]

    def _of_sentence(self, sentence: int, hypotheses: list[str]) -> np.ndarray:
        rows = self._rows[sentence]
        unseen = [hypothesis for hypothesis in dict.fromkeys(hypotheses) if hypothesis not in rows]
        if unseen:
            statistics = self._references[sentence].statistics(unseen)
            if rows:
                statistics = np.concatenate([self._statistics[sentence], statistics])
            self._statistics[sentence] = statistics
            for hypothesis in unseen:
                rows[hypothesis] = len(rows)
        return self._statistics[sentence][[rows[hypothesis] for hypothesis in hypotheses]]


@dataclass(frozen=True, eq=False)
class Split:
    """Which sentences train and which choose settings, as masks. Without a second set, all do both, in folds."""

    training: np.ndarray
    validation: np.ndarray

    @classmethod
    def of(cls, sentences: int, held_out: int) -> "Split":
        """The last `held_out` sentences are the second set."""
        if not 0 <= held_out < sentences:
            raise TuningError(f"Cannot hold out {held_out} of {sentences} sentences and train on the rest.")
        training = np.arange(sentences) < sentences - held_out
        return cls(training, ~training if held_out else training)

    @property
    def has_second_set(self) -> bool:
        return not self.training.all()

    def folds(self, seed: int) -> np.ndarray:
        """bool[FOLDS, sentences]: what each member of an ensemble must not train on."""
        sentences = len(self.training)
        if self.has_second_set or sentences < _FEWEST_SENTENCES_TO_SPLIT:
            return np.tile(~self.training, (FOLDS, 1))
        fold_of_sentence = np.random.default_rng(seed).permutation(sentences) % FOLDS
        return fold_of_sentence == np.arange(FOLDS)[:, None]
