"""Cuts a compound into known words, preferring frequent ones (Koehn and Knight 2003)."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import geometric_mean

from moses_ext.unknown.lexicon import Lexicon, likeness
from moses_ext.unknown.shapes import LETTERS

_SHORTEST_PART, _LONG_PART, _MOST_PARTS = 3, 6, 3
_LONGEST_JOINT = 2
_SAMPLED_WORDS = 5000
_PRIOR_FAILURES = 3
_LEAST_TRUST = 0.3

Cut = tuple[tuple[str, str], ...]
"""Each part, with the letters after it that belong to no part, such as the s of Arbeitsplatz."""


@dataclass(frozen=True)
class Compounds:
    """In a language without compounds, the corpus gives no reason to trust any cut."""

    lexicon: Lexicon
    trust: Mapping[str, float]
    """By the kind of a cut: how far the corpus's own words that can be cut so are translated as their parts are."""

    @classmethod
    def learn(cls, lexicon: Lexicon) -> "Compounds":
        words = sorted(filter(LETTERS.fullmatch, lexicon.numbers))
        alike: dict[str, float] = defaultdict(float)
        counts: Counter[str] = Counter()
        for word in words[:: len(words) // _SAMPLED_WORDS + 1]:
            for cut in _cuts(word, lexicon, _MOST_PARTS):
                if len(cut) > 1:
                    whole = lexicon.translations(word)
                    alike[_kind(cut)] += _share_translated(cut, whole, lexicon)
                    counts[_kind(cut)] += 1
        trust = {kind: round(alike[kind] / (count + _PRIOR_FAILURES), 3) for kind, count in counts.items()}
        return cls(lexicon, {kind: value for kind, value in trust.items() if value >= _LEAST_TRUST})

    def parts(self, word: str) -> tuple[list[str], float]:
        """The best cut with the trust in it, or no parts."""
        cuts = [cut for cut in _cuts(word, self.lexicon, _MOST_PARTS) if _kind(cut) in self.trust]
        if not cuts:
            return [], 0.0
        best = max(cuts, key=lambda cut: (-len(cut), geometric_mean(self.lexicon.count(part) for part, _ in cut)))
        return [part for part, _ in best], self.trust[_kind(best)]


def _cuts(word: str, lexicon: Lexicon, most_parts: int) -> Iterator[Cut]:
    for end in range(_SHORTEST_PART, len(word) + 1):
        if word[:end] not in lexicon.numbers:
            continue
        for start in range(end, min(end + _LONGEST_JOINT, len(word)) + 1):
            head = word[:end], word[end:start]
            if start == len(word):
                yield (head,)
            elif most_parts > 1:
                yield from ((head, *rest) for rest in _cuts(word[start:], lexicon, most_parts - 1))


def _kind(cut: Cut) -> str:
    """The length of the shortest part, and the joints."""
    shortest = min(_LONG_PART, *(len(part) for part, _ in cut))
    return f"{shortest} {'+'.join(joint for _, joint in cut)}"


def _share_translated(cut: Cut, whole: Mapping[str, float], lexicon: Lexicon) -> float:
    return sum(max(likeness(lexicon.best(part), word) for word in whole) for part, _ in cut) / len(cut)
