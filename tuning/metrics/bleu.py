"""BLEU-4 on tokens, as Moses's `mert` computes it, for whole lists at a time.

A row of statistics is 4 clipped match counts, 4 n-gram totals, and the closest reference length.
"""

from collections.abc import Sequence
from itertools import chain, repeat

import numpy as np

from tuning.errors import TuningError
from tuning.metrics.base import Metric, check_references
from tuning.native._ngrams import pairwise_bleu, split_tokens

ORDER = 4
MATCHES, TOTALS = slice(0, ORDER), slice(ORDER, 2 * ORDER)
LENGTH, REFERENCE_LENGTH = ORDER, 2 * ORDER
WIDTH = 2 * ORDER + 1


class ReferenceTrie:
    """One sentence's references, as a trie of their n-grams that numpy can walk."""

    def __init__(self, references: Sequence[str]) -> None:
        sentences = [split_tokens(reference) for reference in references]
        self._lengths = np.unique([len(words) for words in sentences])
        # Word 0 and n-gram 0 stand for anything that the references lack.
        self._words = {word: id for id, word in enumerate(dict.fromkeys(chain(*sentences)), 1)}
        words, sentence_ids = self._encode(sentences)
        self._keys: list[np.ndarray] = []
        self._limits: list[np.ndarray] = []
        ngrams = np.ones_like(words)
        for order in range(ORDER):
            keys = self._extend(ngrams, words, order)
            self._keys.append(np.unique(np.append(keys, 0)))
            ngrams = np.searchsorted(self._keys[order], keys)
            limits = _count(sentence_ids, ngrams, len(sentences), len(self._keys[order])).max(axis=0)
            limits[0] = 0
            self._limits.append(limits)

    def _encode(self, sentences: list[list[str]]) -> tuple[np.ndarray, np.ndarray]:
        """Word ids with a 0 after each sentence, and the sentence of each position."""
        tokens = chain.from_iterable([*words, ""] for words in sentences)
        ids = np.fromiter(map(self._words.get, tokens, repeat(0)), np.int64)
        return ids, np.repeat(np.arange(len(sentences)), [len(words) + 1 for words in sentences])

    def _extend(self, ngrams: np.ndarray, words: np.ndarray, order: int) -> np.ndarray:
        """The key of each n-gram followed by its next word; 0 if either is unknown."""
        following = words[order:]
        prefixes = ngrams[: len(following)]
        return np.where((prefixes > 0) & (following > 0), prefixes * (len(self._words) + 1) + following, 0)

    def statistics(self, hypotheses: Sequence[str]) -> np.ndarray:
        """float32[n, WIDTH]."""
        sentences = [split_tokens(hypothesis) for hypothesis in hypotheses]
        lengths = np.array([len(words) for words in sentences], np.int64)
        words, sentence_ids = self._encode(sentences)
        rows = np.empty((len(sentences), WIDTH), np.float32)
        ngrams = np.ones_like(words)
        for order, (known, limits) in enumerate(zip(self._keys, self._limits, strict=True)):
            keys = self._extend(ngrams, words, order)
            ngrams = np.searchsorted(known, keys, side="right") - 1
            ngrams[known[ngrams] != keys] = 0
            counts = _count(sentence_ids, ngrams, len(rows), len(known))
            rows[:, order] = np.minimum(counts, limits).sum(axis=1)
        rows[:, TOTALS] = np.maximum(lengths[:, None] - np.arange(ORDER), 0)
        # The lengths are sorted, so a tie goes to the shorter reference.
        rows[:, REFERENCE_LENGTH] = self._lengths[np.abs(lengths[:, None] - self._lengths).argmin(axis=1)]
        return rows


def _count(sentence_ids: np.ndarray, ngrams: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """int[rows, columns]: how often each sentence has each n-gram."""
    cells = sentence_ids[: len(ngrams)] * columns + ngrams
    return np.bincount(cells, minlength=rows * columns).reshape(rows, columns)


class Bleu(Metric):
    """Unsmoothed for a corpus, and BLEU+1 (Lin and Och 2004) for a sentence or a pair."""

    name, label = "bleu", "BLEU"

    def references(self, texts: Sequence[str]) -> ReferenceTrie:
        return ReferenceTrie(texts)

    def corpus_score(self, statistics: np.ndarray) -> np.ndarray:
        return _bleu(statistics, smoothing=0.0)

    def sentence_score(self, statistics: np.ndarray) -> np.ndarray:
        return _bleu(statistics, smoothing=1.0)

    def smooth_log_score(self, statistics: np.ndarray, softness: float) -> tuple[np.ndarray, np.ndarray]:
        rows = np.asarray(statistics, np.float64) + 0.01
        length, reference_length = rows[..., LENGTH], rows[..., REFERENCE_LENGTH]
        log_precision = np.log(rows[..., MATCHES] / rows[..., TOTALS]).mean(axis=-1)
        # The brevity penalty is a softplus of the shortfall, and its slope a sigmoid.
        shortfall = (reference_length / length - 1) / softness
        penalty = softness * np.logaddexp(0, shortfall)
        slope = 0.5 + 0.5 * np.tanh(shortfall / 2)
        gradient = 1 / (ORDER * rows)
        gradient[..., TOTALS] *= -1
        gradient[..., LENGTH] += slope * reference_length / length**2
        gradient[..., REFERENCE_LENGTH] = -slope / length
        return log_precision - penalty, gradient

    def pairwise_gains(self, hypotheses: Sequence[str], references: Sequence[str]) -> np.ndarray:
        return pairwise_bleu(hypotheses, references)

    def lengths(self, statistics: np.ndarray) -> np.ndarray:
        return statistics[..., LENGTH]

    def reference_lengths(self, statistics: np.ndarray) -> np.ndarray:
        return statistics[..., REFERENCE_LENGTH]


def _bleu(statistics: np.ndarray, smoothing: float) -> np.ndarray:
    """`smoothing` is added to the counts of orders 2 to 4."""
    rows = np.asarray(statistics, np.float64)
    added = np.array([0, smoothing, smoothing, smoothing])
    precisions = (rows[..., MATCHES] + added) / np.maximum(rows[..., TOTALS] + added, 1e-9)
    log_brevity = np.minimum(1 - rows[..., REFERENCE_LENGTH] / np.maximum(rows[..., LENGTH], 1e-9), 0)
    return 100 * np.exp(log_brevity) * precisions.prod(axis=-1) ** (1 / ORDER)


BLEU = Bleu()


def corpus_bleu(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    """Unsmoothed BLEU, from 0 to 100, of tokenised text. `references[i]` holds those of sentence i."""
    if len(hypotheses) != len(references):
        raise TuningError(f"There are {len(hypotheses)} hypotheses for {len(references)} sentences.")
    total = np.zeros(WIDTH)
    for hypothesis, texts in zip(hypotheses, references, strict=True):
        check_references(texts)
        total += ReferenceTrie(texts).statistics([hypothesis])[0]
    return float(BLEU.corpus_score(total))
