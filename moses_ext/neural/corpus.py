"""A parallel corpus as subword arrays, and batches of pairs of like length."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from moses_ext.neural.subwords import END, Subwords
from moses_ext.text.numbered import NumberedText
from moses_ext.util.ragged import starts_of, take_rows

Integers = NDArray[np.int64]
_MOST_CUTS = 32  # At random, of one word. Its occurrences share them, which saves most of the cutting.


class WordAlignment(Protocol):
    """Pair i owns `links[starts[i]:starts[i + 1]]`, rows of (source word, target word)."""

    @property
    def links(self) -> NDArray[np.uint8]: ...

    @property
    def starts(self) -> Integers: ...


class Batch(NamedTuple):
    source: Tensor  # [batch, S], each row closed and padded by END
    target: Tensor  # [batch, T], likewise
    links: Tensor | None = None  # [batch, T, S], 1 where two pieces are aligned


def padded(sentences: Sequence[Sequence[int] | Integers]) -> Tensor:
    """[sentences, longest + 1]: each sentence, and END to the end of its row."""
    rows = np.full((len(sentences), max(map(len, sentences)) + 1), END)
    for row, sentence in zip(rows, sentences, strict=True):
        row[: len(sentence)] = sentence
    return torch.from_numpy(rows)


def _pieces_of(text: NumberedText, subwords: Subwords, dropout: float, seed: int) -> tuple[Integers, Integers]:
    """The text's pieces, and where each of its words starts among them."""
    words, tokens = text.words[1:], text.tokens[text.tokens > 0] - 1
    if not dropout:
        cuts = list(map(subwords.split, words))
        pieces = np.fromiter(chain.from_iterable(cuts), np.int64)
        return take_rows(pieces, starts_of(list(map(len, cuts))), tokens)
    seed %= 2**63
    counts = text.counts()[1:].clip(max=_MOST_CUTS)
    pieces, starts = subwords.split_at_random(words, counts.tolist(), dropout, seed)
    chosen = np.random.default_rng(seed).integers(counts[tokens])
    return take_rows(pieces, starts, starts_of(counts)[tokens] + chosen)


class Side:
    """One language's sentences. With `backwards`, each sentence's pieces are read from its end."""

    def __init__(
        self,
        sentences: Sequence[Sequence[str]],
        subwords: Subwords,
        backwards: bool = False,
        dropout: float = 0.0,
        seed: int = 0,
    ) -> None:
        text = NumberedText.of(sentences)
        self.backwards = backwards
        self.pieces, self.word_starts = _pieces_of(text, subwords, dropout, seed)
        self.first_words = starts_of(text.lengths)
        self.starts = self.word_starts[self.first_words]
        self.lengths = np.diff(self.starts)

    def __getitem__(self, row: int) -> Integers:
        pieces = self.pieces[self.starts[row] : self.starts[row + 1]]
        return pieces[::-1] if self.backwards else pieces

    def positions(self, rows: Integers | int, offsets: Integers) -> Integers:
        """Where the pieces at `offsets` of `self.pieces` stand in their sentences, as those are read."""
        if self.backwards:
            return self.starts[rows + 1] - 1 - offsets
        return offsets - self.starts[rows]


@dataclass
class Corpus:
    source: Side
    target: Side
    links: Integers  # [n_links, 2] offsets into each side's pieces
    link_starts: Integers

    @classmethod
    def align(cls, source: Side, target: Side, word_links: Integers, starts: Integers) -> "Corpus":
        """Spread each word link along the diagonal of the two words' pieces."""
        rows = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        firsts, lengths = [], []
        for column, side in enumerate((source, target)):
            words = side.first_words[rows] + word_links[:, column]
            firsts.append(side.word_starts[words])
            lengths.append(side.word_starts[words + 1] - side.word_starts[words])
        spread = np.maximum(*lengths)
        spread_starts = starts_of(spread)
        link = np.repeat(np.arange(len(spread)), spread)
        along = np.arange(len(link)) - spread_starts[link]
        offsets = [firsts[side][link] + along * lengths[side][link] // spread[link] for side in (0, 1)]
        return cls(source, target, np.stack(offsets, axis=1), spread_starts[starts])

    def linked_pieces(self, rows: Integers) -> tuple[Integers, Integers]:
        """The source piece and the target piece of every link of the pairs `rows`."""
        chosen = np.zeros(len(self.link_starts) - 1, dtype=bool)
        chosen[rows] = True
        links = self.links[np.repeat(chosen, np.diff(self.link_starts))]
        return self.source.pieces[links[:, 0]], self.target.pieces[links[:, 1]]

    def batch(self, rows: Integers, with_links: bool) -> Batch:
        source, target = (padded([side[row] for row in rows]) for side in (self.source, self.target))
        if not with_links:
            return Batch(source, target)
        pair_links = [self.links[self.link_starts[row] : self.link_starts[row + 1]] for row in rows]
        offsets = np.concatenate(pair_links)
        batch_rows = np.repeat(np.arange(len(rows)), [len(links) for links in pair_links])
        in_source = self.source.positions(rows[batch_rows], offsets[:, 0])
        in_target = self.target.positions(rows[batch_rows], offsets[:, 1])
        links = np.zeros((len(rows), target.shape[1], source.shape[1]), dtype=np.float32)
        links[batch_rows, in_target, in_source] = 1
        return Batch(source, target, torch.from_numpy(links))

    def buckets(self, rows: Integers, tokens: int, random: np.random.Generator) -> list[Integers]:
        """Shuffled groups of `rows` with about `tokens` pieces a side and little padding."""
        rows = random.permutation(rows)
        source, target = self.source.lengths[rows] + 1, self.target.lengths[rows] + 1
        # Source lengths rise and fall in turn, so a group that spans two target lengths stays even.
        order = np.lexsort((np.where(target % 2, source, -source), target))
        group = np.cumsum((source + target)[order]) // (2 * tokens)
        groups = np.split(rows[order], np.flatnonzero(np.diff(group)) + 1)
        return [groups[index] for index in random.permutation(len(groups))]
