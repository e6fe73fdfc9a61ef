"""How often a word has each spelling in a context. A large corpus has a million such counts, so they go by hashes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from xxhash import xxh3_64_intdigest

from moses_ext.util.arrays import map_array, save_arrays

Hashes = NDArray[np.uint64]

_SPELLING_BITS = np.uint64(0xFFFF)  # they need only tell the spellings of one word apart


def hashes_of(texts: Iterable[str]) -> Hashes:
    return np.fromiter((xxh3_64_intdigest(text.encode()) for text in texts), np.uint64)


def _keys(contexts: Hashes, spellings: Hashes) -> Hashes:
    return contexts & ~_SPELLING_BITS | spellings & _SPELLING_BITS


@dataclass(frozen=True, eq=False)
class ContextCounts:
    keys: Hashes = field(default_factory=lambda: np.empty(0, np.uint64))
    counts: NDArray[np.uint32] = field(default_factory=lambda: np.empty(0, np.uint32))

    @classmethod
    def of(cls, by_context: dict[str, dict[str, int]]) -> "ContextCounts":
        """As models before format 6 store them."""
        contexts = hashes_of(context for context, counts in by_context.items() for _ in counts)
        spellings = hashes_of(spelling for counts in by_context.values() for spelling in counts)
        return cls().added(contexts, spellings, [count for counts in by_context.values() for count in counts.values()])

    @classmethod
    def load(cls, folder: Path) -> "ContextCounts":
        return cls(map_array(folder / "context_keys.npy"), map_array(folder / "context_counts.npy"))

    def save(self, folder: Path) -> None:
        save_arrays(folder, {"context_keys": self.keys, "context_counts": self.counts})

    def added(self, contexts: Hashes, spellings: Hashes, counts: ArrayLike) -> "ContextCounts":
        keys, places = np.unique(np.append(self.keys, _keys(contexts, spellings)), return_inverse=True)
        return ContextCounts(keys, np.bincount(places, np.append(self.counts, counts)).astype(np.uint32))

    def has(self, contexts: Hashes) -> NDArray[np.bool_]:
        firsts = self.keys.searchsorted(contexts & ~_SPELLING_BITS)
        return firsts < self.keys.searchsorted(contexts | _SPELLING_BITS, "right")

    def table(self, contexts: Sequence[str], spellings: Sequence[str]) -> NDArray[np.uint32]:
        """[contexts, spellings]."""
        wanted = _keys(hashes_of(contexts)[:, None], hashes_of(spellings))
        if not len(self.keys):
            return np.zeros(wanted.shape, np.uint32)
        places = self.keys.searchsorted(wanted).clip(max=len(self.keys) - 1)
        return self.counts[places] * (self.keys[places] == wanted)
