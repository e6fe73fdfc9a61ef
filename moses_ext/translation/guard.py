"""Where the scorer may not overrule the decoder.

Its inputs count n-grams: shared with the rest of the list, and with the translations of similar sentences. In a label
of a word or two, one n-gram outweighs all else. Consensus then favours any second word, and the overlap favours the
translation of a neighbour, which may well be the label's opposite.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from moses_ext.index.lookup import CorpusIndex
from moses_ext.text.escaping import is_mark
from moses_ext.translation.sources import CandidateList

_ALWAYS_TOO_FEW, _ALWAYS_ENOUGH = 1, 4
_SHORTEST_SHARE = 0.02
_LONGEST_LABEL = 8  # words
_SURE_LINK, _LOST_BELOW = 0.3, 0.1


def fewest_words_judged(dev_sentences: Iterable[Sequence[str]]) -> int:
    """The scorer is fit for sentences as short as some of its dev set, but never for a single word."""
    shortest = np.quantile(list(map(_word_count, dev_sentences)), _SHORTEST_SHARE)
    return int(np.clip(shortest, _ALWAYS_TOO_FEW + 1, _ALWAYS_ENOUGH))


@dataclass(frozen=True)
class Guard:
    fewest_words: int
    index: CorpusIndex | None

    def refuses(self, candidates: CandidateList, entry: int) -> bool:
        words = _word_count(candidates.table.tokens)
        if words < self.fewest_words:
            return True
        return (
            words <= _LONGEST_LABEL
            and entry > 0
            and candidates.is_decoders(entry)
            and self._loses_a_word(candidates, entry)
        )

    def _loses_a_word(self, candidates: CandidateList, entry: int) -> bool:
        """Whether the first entry has a word's usual translation, and this one has nothing like it."""
        if not self.index:
            return False
        words = list(filter(str.isalpha, candidates.table.tokens))
        texts = candidates.nbest.hypotheses[0], candidates.nbest.hypotheses[entry]
        first, own = (self.index.link_strengths(words, text.split(" ")).max(axis=1) for text in texts)
        return bool(((first >= _SURE_LINK) & (own < _LOST_BELOW * first)).any())


def _word_count(tokens: Sequence[str]) -> int:
    return sum(not is_mark(token) for token in tokens)
