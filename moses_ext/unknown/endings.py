"""Backs off from a word to the known words with its stem. The corpus shows which changes of ending keep the meaning."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from moses_ext.unknown.lexicon import Lexicon, likeness

_SHORTEST_STEM, _LONGEST_ENDING = 3, 4
_SAMPLED_WORDS, _MOST_RELATIVES = 10_000, 200
_PRIOR_FAILURES = 3
_LEAST_TRUST = 0.2


@dataclass(frozen=True)
class Endings:
    lexicon: Lexicon
    trust: Mapping[str, float]
    """By a change such as "ies y": how alike the translations of two words are that differ only in it."""

    @classmethod
    def learn(cls, lexicon: Lexicon) -> "Endings":
        words = sorted(lexicon.numbers)
        by_change = defaultdict(list)
        for word in words[:: len(words) // _SAMPLED_WORDS + 1]:
            for relative, change in _relatives(word, words):
                by_change[change].append((word, relative))
        trust = {}
        for change, pairs in by_change.items():
            if len(pairs) >= _PRIOR_FAILURES:
                alike = sum(likeness(lexicon.best(word), lexicon.best(relative)) for word, relative in pairs)
                trust[change] = round(alike / (len(pairs) + _PRIOR_FAILURES), 3)
        return cls(lexicon, {change: value for change, value in trust.items() if value >= _LEAST_TRUST})

    def relatives(self, word: str) -> dict[str, float]:
        """The known words that should mean the same, each with the trust in that."""
        listed = _relatives(word, self._sorted_words)
        return {relative: self.trust[change] for relative, change in listed if change in self.trust}

    def translations(self, word: str) -> dict[str, float]:
        """Each with a weight of up to 1. Relatives that agree add to it."""
        doubts: dict[str, float] = defaultdict(lambda: 1.0)
        for relative, trust in self.relatives(word).items():
            for translation, strength in self.lexicon.translations(relative).items():
                doubts[translation] *= 1 - trust * strength
        return {translation: 1 - doubt for translation, doubt in doubts.items()}

    @cached_property
    def _sorted_words(self) -> list[str]:
        return sorted(self.lexicon.numbers)


def _relatives(word: str, words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Those of the sorted `words` that differ from `word` only in the ending, each with that change."""
    place = bisect_left(words, word)
    shortest = max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING)
    if len(word) < shortest:
        return
    first = max(bisect_left(words, word[:shortest]), place - _MOST_RELATIVES // 2)
    for other in words[first : first + _MOST_RELATIVES]:
        if not other.startswith(word[:shortest]):
            return
        stem = shortest
        while stem < len(word) and word[stem] == other[stem : stem + 1]:
            stem += 1
        if other != word and len(other) - stem <= _LONGEST_ENDING:
            yield other, f"{word[stem:]} {other[stem:]}"
