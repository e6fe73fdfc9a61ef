"""Tokenised text as one array of word numbers."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from typing import overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from moses_ext.util.ragged import Integers, has_any, occurrences, row_numbers, take_rows, view_rows

_ROWS_AT_ONCE = 2000


@dataclass(frozen=True, eq=False)
class NumberedText(Sequence[list[str]]):
    """Words are numbered from 1 by first appearance, and a 0 follows each sentence."""

    words: list[str]
    tokens: NDArray[np.int32]
    starts: NDArray[np.int64]

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> "NumberedText":
        if isinstance(sentences, NumberedText):
            return sentences
        numbers: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
        flat = array("i")
        for sentence in sentences:
            flat.extend(map(numbers.__getitem__, sentence))
            flat.append(0)
        tokens = np.frombuffer(flat, np.int32)
        return cls(list(numbers), tokens, np.append(0, np.flatnonzero(tokens == 0) + 1))

    @classmethod
    def renumbered(cls, words: Sequence[str], tokens: NDArray[np.int32], starts: NDArray[np.int64]) -> "NumberedText":
        """From numbers in any order. `words` starts with the empty one, and may repeat some or have unused ones."""
        first_places = np.full(len(words), len(tokens), np.uint32)
        np.minimum.at(first_places, tokens, np.arange(len(tokens), dtype=np.uint32))
        used = np.argsort(first_places)[: np.count_nonzero(first_places < len(tokens))]
        numbers: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
        new_numbers = np.zeros(len(words), np.int32)
        new_numbers[used] = [numbers[words[old]] for old in used.tolist()]
        return cls(list(numbers), new_numbers[tokens], starts)

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.starts) - 1

    def counts(self) -> Integers:
        """Of each word."""
        return occurrences(self.tokens, len(self.words))

    def sentences_with(self, test: Callable[[str], object]) -> NDArray[np.bool_]:
        """For each sentence, whether one of its words passes."""
        passes = np.array([False, *(bool(test(word)) for word in self.words[1:])])
        return has_any(passes[self.tokens], self.starts)

    def select(self, rows: ArrayLike) -> "NumberedText":
        """The sentences that `rows`, indices or a mask, picks."""
        picked = row_numbers(rows)
        if np.array_equal(picked, np.arange(len(self))):
            return self
        return NumberedText.renumbered(self.words, *take_rows(self.tokens, self.starts, picked))

    def with_words(self, words: Sequence[str]) -> "NumberedText":
        """With each word of the vocabulary in place of its present one."""
        return NumberedText.renumbered(words, self.tokens, self.starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @overload
    def __getitem__(self, row: int) -> list[str]: ...

    @overload
    def __getitem__(self, row: slice) -> "NumberedText": ...

    def __getitem__(self, row: int | slice) -> "list[str] | NumberedText":
        if isinstance(row, slice):
            return self.select(np.arange(len(self))[row])
        return [self.words[word] for word in self.tokens[self.starts[row] : self.starts[row + 1] - 1].tolist()]

    def __iter__(self) -> Iterator[list[str]]:
        for first in range(0, len(self), _ROWS_AT_ONCE):
            tokens, starts = view_rows(self.tokens, self.starts, slice(first, first + _ROWS_AT_ONCE))
            words = list(map(self.words.__getitem__, tokens.tolist()))
            for start, end in pairwise(starts.tolist()):
                yield words[start : end - 1]
