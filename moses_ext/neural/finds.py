"""A neural model's own translations of a sentence, as words with their links."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from moses_ext.native._core import Guide, NeuralSearch
from moses_ext.neural.links import links_by_strength
from moses_ext.neural.parts import Parts

_COMMON_PIECES = 1024  # They are on every sentence's shortlist.


class Guides(NamedTuple):
    """Other translations of the sentence, as tokens joined by spaces."""

    texts: Sequence[str] = ()
    probabilities: Sequence[float] = ()


class Find(NamedTuple):
    source: Sequence[str]
    tokens: list[str]
    guide_weight: float
    piece_links: NDArray[np.float32]
    """[pieces, source pieces]: how strongly the two are tied."""
    words: tuple[Sequence[int], Sequence[int]]
    """The token that each piece belongs to, and likewise for the source."""

    def links(self) -> list[tuple[int, int]]:
        strengths = np.zeros((len(self.tokens), len(self.source)), np.float32)
        np.add.at(strengths, np.ix_(*self.words), self.piece_links)
        return links_by_strength(self.source, self.tokens, strengths)


class Finder:
    """Searches one sentence, as often as wanted. Of rare pieces it can write those that `guides` have, among others.

    A translation loses `coverage_reward` nats for each source piece that none of its own is aligned to.
    """

    def __init__(self, parts: Parts, source: Sequence[str], guides: Guides, coverage_reward: float = 0) -> None:
        self._parts, self._source = parts, source
        given, _ = parts.pieces(source, ())
        words = parts.subwords.encode([[word] for word in source])
        self._source_words = [number for number, word in enumerate(words) for _ in word][: len(given)]
        self._guide = self._guide_of(guides)
        examples = parts.example_pieces(given)
        self._search = NeuralSearch(parts.ensemble, given, examples, self._guide, _COMMON_PIECES, coverage_reward)

    def _guide_of(self, guides: Guides) -> Guide:
        return Guide(self._parts.pieces((), guides.texts)[1], guides.probabilities)

    def finds(self, guide_weights: Sequence[float], beam: int, other_guides: Guides | None = None) -> list[Find]:
        """Up to `beam` under each of `guide_weights` in turn, best first. Pieces that join into no words give none."""
        if not self._source:
            return []
        guide = self._guide_of(other_guides) if other_guides else self._guide
        lanes = zip(guide_weights, self._search.run(guide, guide_weights, beam), strict=True)
        found = (self._in_words(pieces, links, weight) for weight, paths in lanes for _, pieces, links in paths)
        return [find for find in found if find]

    def _in_words(self, pieces: list[int], links: NDArray[np.float32], guide_weight: float) -> Find | None:
        subwords, links = self._parts.subwords, links.reshape(len(pieces), -1)[:, :-1]
        if self._parts.direction == "r2l":
            pieces, links = pieces[::-1], links[::-1]
        tokens, words = subwords.decode(pieces), subwords.word_numbers(pieces)
        if words[0] != 0 or words[-1] != len(tokens) - 1:
            return None
        return Find(self._source, tokens, guide_weight, links, (words, self._source_words))
