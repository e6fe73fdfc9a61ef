"""The likeliest translations of single words, from the corpus's word links."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from moses_ext.alignment.links import Alignment
from moses_ext.index.lexicon import lexicon_arrays
from moses_ext.text.numbered import NumberedText
from moses_ext.unknown.foreign import ForeignWords
from moses_ext.unknown.shapes import is_word

_KEPT = 3
# Without p(source | target), a rare word would mean the articles that happen to be linked to it.
_INVERSE_POWER = 0.5


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Words are numbered as in the corpus index. Only words translate words: no number, mark or foreign word does."""

    source_words: Sequence[str]
    target_words: Sequence[str]
    counts: NDArray[np.int64]
    """Of each source word."""
    targets: NDArray[np.int32]
    """source words x 3, best first; 0 where there are no more."""
    strengths: NDArray[np.float32]
    """For each of `targets`: 1 if the two words are always linked to each other and to nothing else."""

    @classmethod
    def learn(
        cls, source: NumberedText, target: NumberedText, alignment: Alignment, foreign: ForeignWords
    ) -> "Lexicon":
        linked = lexicon_arrays(source, target, alignment)
        starts, targets = linked["lexicon_starts"], linked["lexicon_targets"]
        sources = np.repeat(np.arange(len(source.words)), np.diff(starts))
        strengths = linked["target_given_source"] * linked["source_given_target"] ** _INVERSE_POWER
        strengths *= _are_words(source.words)[sources] & _are_words(target.words)[targets]
        if len(foreign.counts):
            strengths *= foreign.counts[targets] == 0
        order = np.lexsort((-strengths, sources))
        ranks = np.arange(len(order)) - starts[sources]
        is_kept = (ranks < _KEPT) & (strengths[order] > 0)
        places, kept = (sources[is_kept], ranks[is_kept]), order[is_kept]
        best_targets = np.zeros((len(source.words), _KEPT), np.int32)
        best_strengths = np.zeros(best_targets.shape, np.float32)
        best_targets[places], best_strengths[places] = targets[kept], strengths[kept]
        return cls(source.words, target.words, np.bincount(source.tokens), best_targets, best_strengths)

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Of the source words that have a translation."""
        return {self.source_words[number]: number for number in np.flatnonzero(self.targets[:, 0]).tolist()}

    def count(self, word: str) -> int:
        """0 for a word without a translation."""
        return int(self.counts[self.numbers[word]]) if word in self.numbers else 0

    def best(self, word: str) -> str:
        """Of one of `numbers`."""
        return self.target_words[self.targets[self.numbers[word], 0]]

    def translations(self, word: str) -> dict[str, float]:
        """With their strengths, best first."""
        if word not in self.numbers:
            return {}
        row = self.numbers[word]
        listed = zip(self.targets[row].tolist(), self.strengths[row].tolist(), strict=True)
        return {self.target_words[target]: strength for target, strength in listed if target}


def likeness(word: str, other: str) -> float:
    """Dice's coefficient of their pairs of letters, so that another form of the same word counts nearly in full."""
    first, second = set(pairwise(f" {word} ")), set(pairwise(f" {other} "))
    return 2 * len(first & second) / (len(first) + len(second))


def _are_words(tokens: Sequence[str]) -> NDArray[np.bool_]:
    return np.array([is_word(token) for token in tokens])
