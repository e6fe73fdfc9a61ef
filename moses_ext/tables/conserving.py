"""Takes the pairs that would lose, change or invent a number or a literal out of a table."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from moses_ext.native._core import Candidates
from moses_ext.text.learned.conservation import NumberWords, fixed_content

_CACHED_PAIRS = 10_000


class Weighed(NamedTuple):
    """For each of some words."""

    weights: NDArray[np.int64]
    is_number_word: NDArray[np.int64]


class ConservingFilter:
    """A word weighs the sum of the hashes of its fixed content, so two sides weigh alike if theirs is the same."""

    def __init__(self, number_words: NumberWords, target_vocabulary: Sequence[str]) -> None:
        self._number_words, self._target = number_words, _weighed(target_vocabulary, number_words.target)
        self._is_conserved = lru_cache(_CACHED_PAIRS)(number_words.is_conserved)

    def for_vocabulary(self, target_vocabulary: Sequence[str]) -> "ConservingFilter":
        return ConservingFilter(self._number_words, target_vocabulary)

    def weigh(self, source_words: Sequence[str]) -> Weighed:
        """`source_words` are a sentence's tokens, or for a whole table the source vocabulary."""
        return _weighed(source_words, self._number_words.source)

    def apply(self, pairs: Candidates, source: Weighed) -> Candidates:
        is_kept = pairs.source_sums(source.weights) == pairs.target_sums(self._target.weights)
        if is_kept.all():
            return pairs
        number_words = pairs.source_sums(source.is_number_word) + pairs.target_sums(self._target.is_number_word)
        for row in np.flatnonzero((number_words > 0) & ~is_kept).tolist():
            sides = map(_without_gaps, pairs.pair(row)[:2])
            is_kept[row] = self._is_conserved(*sides)
        return pairs.select(np.flatnonzero(is_kept))


def _weighed(words: Sequence[str], number_words: Collection[str]) -> Weighed:
    weights = np.zeros(len(words), np.uint64)
    for position, content in enumerate(map(fixed_content, words)):
        if content:
            weights[position] = sum(xxhash.xxh3_64_intdigest(item.encode()) for item in content) % 2**64
    return Weighed(weights.view(np.int64), np.array([word in number_words for word in words], np.int64))


def _without_gaps(side: Sequence[str]) -> tuple[str, ...]:
    return tuple(symbol for symbol in side if symbol not in ("[X1]", "[X2]"))
