"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998), number for number as `lmplz` does it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from moses_ext.lm.storage import log10_probabilities
from moses_ext.native._core import LanguageModel, NgramCollector, Vocabulary
from moses_ext.text.numbered import NumberedText
from moses_ext.util.progress import log

_UNKNOWN, _START, _END = range(3)
_FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])


@dataclass
class _Order:
    """The distinct n-grams of one length. `prefixes` and `suffixes` index the order below."""

    ends: NDArray[np.int64]  # where in the text one occurrence ends
    prefixes: NDArray[np.int64]
    suffixes: NDArray[np.int64]
    counts: NDArray[np.int64]
    last: int | None  # see _last_ngram_end


def estimate(text: NumberedText, order: int = 5, *, quiet: bool = False) -> LanguageModel:
    """An unpruned model of every n-gram up to `order`, with `<s>` and `</s>` around each sentence."""
    words = ["<unk>", "<s>", "</s>", *text.words[1:]]
    tokens = np.insert(text.tokens + _END, text.starts[:-1], _START)
    orders = _count(tokens, len(words), order)

    collector = NgramCollector(Vocabulary(words))
    collector.reserve(sum(len(level.counts) for level in orders))
    probabilities = np.array([1 / (len(words) - 1)])
    rows: NDArray[np.int32] = np.empty((0, 0), np.int32)
    for length, level in enumerate(orders, 1):
        adjusted = _adjusted_counts(orders, length, tokens)
        discounts = _discounts(level, adjusted, length, quiet)[np.minimum(adjusted, 3)]
        totals = np.bincount(level.prefixes, adjusted, len(probabilities))
        spared = np.bincount(level.prefixes, discounts, len(probabilities))
        backoffs = np.divide(spared, totals, out=np.ones(len(totals)), where=totals > 0)
        if length > 1:
            collector.add(rows, log10_probabilities(probabilities), log10_probabilities(backoffs))
        lower = backoffs[level.prefixes] * probabilities[level.suffixes]
        probabilities = (adjusted - discounts) / totals[level.prefixes] + lower
        if length == 1:
            probabilities[_START] = 1
            rows = np.arange(len(words), dtype=np.int32)[:, None]
        else:
            rows = np.column_stack([rows[level.prefixes], tokens[level.ends]])
    collector.add(rows, log10_probabilities(probabilities), np.zeros(len(rows), np.float32))
    return collector.compile()


def _count(tokens: NDArray[np.int32], vocabulary_size: int, order: int) -> list[_Order]:
    last_end = _last_ngram_end(tokens, order)
    nothing = np.zeros(vocabulary_size, np.int64)
    counts = np.bincount(tokens, minlength=vocabulary_size)
    orders = [_Order(nothing, nothing, nothing, counts, int(tokens[last_end]))]
    ending_at = tokens.astype(np.int64)  # the n-gram that ends at each position, or -1
    for _ in range(1, order):
        ends = np.flatnonzero((tokens[1:] != _START) & (ending_at[:-1] >= 0)) + 1
        keys = ending_at[ends - 1] * vocabulary_size + tokens[ends]
        distinct, numbers, counts = np.unique(keys, return_inverse=True, return_counts=True)
        examples = np.empty(len(distinct), np.int64)
        examples[numbers] = ends
        suffixes = ending_at[examples]
        ending_at = np.full(len(tokens), -1)
        ending_at[ends] = numbers
        last = int(ending_at[last_end]) if ending_at[last_end] >= 0 else None
        orders.append(_Order(examples, distinct // vocabulary_size, suffixes, counts, last))
    return orders


def _last_ngram_end(tokens: NDArray[np.int32], order: int) -> int:
    """Where the n-gram ends that `lmplz` sorts last. It counts that one's suffixes raw when it sets discounts."""
    ends = np.flatnonzero(tokens == tokens.max())
    for back in range(1, order):
        earlier = tokens[ends - back]
        ends = ends[earlier == earlier.max()]
        if earlier.max() == _START:
            break
    return int(ends[0])


def _adjusted_counts(orders: list[_Order], length: int, tokens: NDArray[np.int32]) -> NDArray[np.int64]:
    """How many different words precede each n-gram; its raw count at the top order, or if it starts a sentence."""
    level = orders[length - 1]
    if length == len(orders):
        adjusted = level.counts.copy()
    else:
        adjusted = np.bincount(orders[length].suffixes, minlength=len(level.counts))
    if length == 1:
        adjusted[_START] = 0
        return adjusted
    return np.where(tokens[level.ends - length + 1] == _START, level.counts, adjusted)


def _discounts(level: _Order, adjusted: NDArray[np.int64], length: int, quiet: bool) -> NDArray[np.float64]:
    """The discounts for counts of 0, 1, 2, and 3 or more."""
    classes = np.minimum(adjusted, 5)
    if level.last is not None:
        classes[level.last] = min(level.counts[level.last], 5)
    with_count, counts = np.bincount(classes, minlength=6), np.arange(1, 4)
    if with_count[1:4].all():
        once, twice = with_count[1:3]
        discounts = counts - (counts + 1) * once / (once + 2 * twice) * with_count[2:5] / with_count[1:4]
        if (discounts >= 0).all():
            return np.append(0, discounts)
    if not quiet:
        log.info("Too little text to estimate the %d-gram discounts; using 0.5, 1 and 1.5.", length)
    return _FALLBACK_DISCOUNTS
