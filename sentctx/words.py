"""The term that each word of the corpus was given, kept so that no later stemmer can give it another."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from xxhash import xxh3_64_intdigest

from sentctx.storage import map_array

_HASHES, _TERM_IDS = "word-hashes.npy", "word-terms.npy"


def _hash(word: str) -> int:
    return xxh3_64_intdigest(word.encode(errors="surrogatepass"))


@dataclass(frozen=True)
class WordTable:
    """Words are held by their hashes, in 12 bytes each, so that opening a table reads nothing."""

    hashes: np.ndarray  # uint64[words], sorted
    term_ids: np.ndarray  # int32[words]

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros(0, np.uint64), np.zeros(0, np.int32))

    def get(self, word: str) -> int | None:
        """The id that was stored for `word`, or None for a word that the corpus never had."""
        if not len(self.hashes):
            return None
        wanted = np.uint64(_hash(word))
        position = self.hashes.searchsorted(wanted)
        if position == len(self.hashes) or self.hashes[position] != wanted:
            return None
        return int(self.term_ids[position])

    def with_words(self, term_ids: Mapping[str, int]) -> Self:
        """A table that also has these words. One that is here already keeps its id."""
        all_hashes = np.concatenate((self.hashes, np.fromiter(map(_hash, term_ids), np.uint64)))
        all_ids = np.concatenate((self.term_ids, np.fromiter(term_ids.values(), np.int32)))
        hashes, first_positions = np.unique(all_hashes, return_index=True)
        return type(self)(hashes, all_ids[first_positions])

    def save(self, folder: Path) -> None:
        np.save(folder / _HASHES, self.hashes)
        np.save(folder / _TERM_IDS, self.term_ids)

    @classmethod
    def load(cls, folder: Path) -> Self:
        hashes = map_array(folder / _HASHES, None)
        return cls(hashes, map_array(folder / _TERM_IDS, len(hashes)))
