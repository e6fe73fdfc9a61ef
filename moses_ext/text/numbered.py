"""Tokenised text as one array of word numbers."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class NumberedText:
    """Words are numbered from 1 by first appearance, and a 0 follows each sentence."""

    words: list[str]
    tokens: NDArray[np.int32]
    starts: NDArray[np.int64]

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> "NumberedText":
        numbers: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
        flat = array("i")
        for sentence in sentences:
            flat.extend(map(numbers.__getitem__, sentence))
            flat.append(0)
        tokens = np.frombuffer(flat, np.int32)
        return cls(list(numbers), tokens, np.append(0, np.flatnonzero(tokens == 0) + 1))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> list[str]:
        return [self.words[word] for word in self.tokens[self.starts[row] : self.starts[row + 1] - 1].tolist()]

    def __iter__(self) -> Iterator[list[str]]:
        return map(self.__getitem__, range(len(self)))
