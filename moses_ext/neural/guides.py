"""What other translations of a sentence tell a search: their n-grams' posteriors (Stahlberg et al. 2017)."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from moses_ext.neural.examples import HISTORY
from moses_ext.neural.subwords import END

Posteriors = dict[tuple[int, ...], float]

_ANY = -1
_LEAST_POSTERIOR = 0.02


def ngram_posteriors(sentences: Sequence[Sequence[int]], probabilities: Sequence[float]) -> Posteriors:
    """For each n-gram of up to HISTORY + 1 pieces, the probability of the sentences that have it."""
    posteriors: Posteriors = defaultdict(float)
    for sentence, probability in zip(sentences, probabilities, strict=True):
        closed = [END, *sentence, END]
        ngrams = {(piece,) for piece in sentence}
        for length in range(2, HISTORY + 2):
            ngrams.update(zip(*(closed[start:] for start in range(length)), strict=False))
        for ngram in ngrams:
            posteriors[ngram] += probability
    return {ngram: posterior for ngram, posterior in sorted(posteriors.items()) if posterior >= _LEAST_POSTERIOR}


class Guides(NamedTuple):
    """N n-grams for each sentence of a batch."""

    pieces: Tensor  # [batch, N], the last of each
    before: Tensor  # [batch, N, HISTORY], the others, nearest first
    posteriors: Tensor  # [batch, N]

    @classmethod
    def stacked(cls, sentences: Sequence[Posteriors]) -> "Guides":
        most = max(1, *map(len, sentences))
        ngrams = torch.full((len(sentences), most, HISTORY + 1), END)
        posteriors = torch.zeros(len(sentences), most)
        for row, sentence in enumerate(sentences):
            if sentence:
                backwards = [[*reversed(ngram), *[_ANY] * (HISTORY + 1 - len(ngram))] for ngram in sentence]
                ngrams[row, : len(sentence)] = torch.tensor(backwards)
                posteriors[row, : len(sentence)] = torch.tensor(list(sentence.values()))
        return cls(ngrams[:, :, 0], ngrams[:, :, 1:], posteriors)

    def to(self, device: torch.device) -> "Guides":
        return Guides(*(part.to(device) for part in self))

    def add_bonus(self, scores: Tensor, history: Tensor, weights: Tensor) -> None:
        """Add to `scores` [batch, R, size] the posteriors of the n-grams that each piece would complete.

        `history` [batch, R, HISTORY] has each row's last pieces, nearest first, and `weights` [R] scale the bonus.
        """
        bonus = weights[:, None] * self.posteriors[:, None]
        for back in range(HISTORY):
            before = self.before[:, None, :, back]
            bonus = bonus * ((before == history[:, :, back, None]) | (before == _ANY))
        scores.scatter_add_(2, self.pieces[:, None].expand_as(bonus), bonus)
