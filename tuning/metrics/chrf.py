"""chrF (Popović 2015) and chrF++ (Popović 2017), as sacrebleu computes them by default.

A row of statistics is the hypothesis's n-grams of each order, the reference's, their matches, and then the tokens of
both. Characters are counted as they will be written: `&apos;` is one, and a class token such as `⟨0⟩` has no brackets.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from tuning.metrics.base import Metric
from tuning.native._ngrams import chrf_counts, count_tokens, pairwise_chrf

_CHARACTER_ORDERS = 6
_RECALL_WEIGHT = 4  # beta squared
_LENGTH, _REFERENCE_LENGTH = -2, -1
# Moses's escapes, by name and in both bases. The ampersand comes last, so that `&amp;lt;` gives `&lt;`.
_ESCAPES = {
    "&apos;": "'",
    "&quot;": '"',
    "&lt;": "<",
    "&gt;": ">",
    **{f"&#{ord(mark)};": mark for mark in "|[]"},
    **{f"&#x{ord(mark):X};": mark for mark in "|[]<>"},
    "&amp;": "&",
}


def _as_written(text: str) -> str:
    if "&" in text:
        for escaped, mark in _ESCAPES.items():
            text = text.replace(escaped, mark)
    # To sacrebleu, any of Unicode's spaces parts words.
    return " ".join(text.replace("⟨", "").replace("⟩", "").split())


@dataclass(frozen=True, repr=False)
class Chrf(Metric):
    """Recall counts four times as much as precision, so padding pays.

    What tuning maximises therefore has a penalty past `max_length_ratio`, the mirror image of BLEU's for brevity.
    """

    name: str
    label: str
    word_orders: int
    max_length_ratio: float = inf
    rewards_padding = True

    def within_length(self, ratio: float) -> "Chrf":
        return replace(self, max_length_ratio=ratio)

    @property
    def _orders(self) -> int:
        return _CHARACTER_ORDERS + self.word_orders

    def _counts(self, statistics: np.ndarray) -> list[np.ndarray]:
        """The hypothesis's n-grams, the reference's, and the matches, each [..., orders]."""
        return np.split(np.asarray(statistics, np.float64)[..., :_LENGTH], 3, axis=-1)

    def references(self, texts: Sequence[str]) -> "_References":
        return _References(self, texts)

    def corpus_score(self, statistics: np.ndarray) -> np.ndarray:
        given, wanted, matches = self._counts(statistics)
        orders = np.maximum(((given > 0) & (wanted > 0)).sum(axis=-1), 1)
        precision = (matches / np.maximum(given, 1e-9)).sum(axis=-1) / orders
        recall = (matches / np.maximum(wanted, 1e-9)).sum(axis=-1) / orders
        return 100 * (1 + _RECALL_WEIGHT) * precision * recall / np.maximum(_RECALL_WEIGHT * precision + recall, 1e-30)

    def merit(self, statistics: np.ndarray) -> np.ndarray:
        excess = self._character_ratios(statistics) / self.max_length_ratio - 1
        return self.corpus_score(statistics) * np.exp(-np.maximum(excess, 0))

    def sentence_score(self, statistics: np.ndarray) -> np.ndarray:
        return self.merit(statistics)

    def smooth_log_score(self, statistics: np.ndarray, softness: float) -> tuple[np.ndarray, np.ndarray]:
        given, wanted, matches = self._counts(np.asarray(statistics, np.float64) + 0.01)
        precision = (matches / given).sum(axis=-1, keepdims=True)
        recall = (matches / wanted).sum(axis=-1, keepdims=True)
        weighted_sum = _RECALL_WEIGHT * precision + recall
        by_precision = 1 / precision - _RECALL_WEIGHT / weighted_sum
        by_recall = 1 / recall - 1 / weighted_sum
        by_given = -by_precision * matches / given**2
        by_wanted = -by_recall * matches / wanted**2
        by_matches = by_precision / given + by_recall / wanted

        # The penalty is a softplus of the excess length, and its slope a sigmoid.
        share_of_limit = given[..., 0] / wanted[..., 0] / self.max_length_ratio
        excess = (share_of_limit - 1) / softness
        penalty = softness * np.logaddexp(0, excess)
        slope = (0.5 + 0.5 * np.tanh(excess / 2)) * share_of_limit
        by_given[..., 0] -= slope / given[..., 0]
        by_wanted[..., 0] += slope / wanted[..., 0]

        by_tokens = np.zeros((*penalty.shape, 2))
        gradient = np.concatenate([by_given, by_wanted, by_matches, by_tokens], axis=-1)
        return np.log(precision * recall / weighted_sum)[..., 0] - penalty, gradient

    def pairwise_gains(self, hypotheses: Sequence[str], references: Sequence[str]) -> np.ndarray:
        written = {text: _as_written(text) for text in {*hypotheses, *references}}
        rows, columns = [written[text] for text in hypotheses], [written[text] for text in references]
        return pairwise_chrf(rows, columns, self.word_orders)

    def lengths(self, statistics: np.ndarray) -> np.ndarray:
        return statistics[..., _LENGTH]

    def reference_lengths(self, statistics: np.ndarray) -> np.ndarray:
        return statistics[..., _REFERENCE_LENGTH]

    def length_ratio(self, statistics: np.ndarray) -> float:
        """In characters."""
        return float(self._character_ratios(statistics))

    def _character_ratios(self, statistics: np.ndarray) -> np.ndarray:
        return statistics[..., 0] / np.maximum(statistics[..., self._orders], 1)


class _References:
    def __init__(self, metric: Chrf, texts: Sequence[str]) -> None:
        self._metric = metric
        self._texts = [_as_written(text) for text in texts]
        self._lengths = count_tokens(texts)

    def statistics(self, hypotheses: Sequence[str]) -> np.ndarray:
        """Each hypothesis is counted against the reference that it scores best on, the first if several tie."""
        counts = chrf_counts([_as_written(text) for text in hypotheses], self._texts, self._metric.word_orders)
        entries, references, kinds, orders = counts.shape
        rows = np.empty((entries, references, kinds * orders + 2), np.float32)
        rows[..., :_LENGTH] = counts.reshape(entries, references, kinds * orders)
        rows[..., _LENGTH] = np.array(count_tokens(hypotheses))[:, None]
        rows[..., _REFERENCE_LENGTH] = self._lengths
        return rows[np.arange(entries), self._metric.corpus_score(rows).argmax(axis=1)]


CHRF = Chrf("chrf", "chrF", word_orders=0)
CHRF_PLUS_PLUS = Chrf("chrf++", "chrF++", word_orders=2)
