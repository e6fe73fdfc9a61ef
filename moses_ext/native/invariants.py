"""The native code trusts the stored arrays that it maps. These are the means to check them first, block by block."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from moses_ext.errors import ModelError
from moses_ext.util.arrays import load_words, map_array

BLOCK = 1 << 18  # values in memory at a time


def damaged(path: Path, reason: str) -> ModelError:
    return ModelError(f"{path} is damaged: {reason}.")


def stored_words(path: Path) -> list[str]:
    try:
        words = load_words(path)
    except (OSError, UnicodeDecodeError):
        raise damaged(path, "it cannot be read as a list of words") from None
    if len(set(words)) != len(words):
        raise damaged(path, "it lists a word twice")
    return words


def slices(length: int) -> Iterator[slice]:
    return (slice(first, min(first + BLOCK, length)) for first in range(0, length, BLOCK))


@dataclass(frozen=True, eq=False)
class StoredArray:
    """A memory-mapped array. Each `require` method raises a ModelError that names its file."""

    path: Path
    values: NDArray[Any]

    @classmethod
    def open(cls, path: Path, dtype: DTypeLike, width: int = 1) -> "StoredArray":
        """With a `width` above 1, `values` has rows of that many."""
        try:
            values = map_array(path)
        except (OSError, EOFError, ValueError, SyntaxError, TokenError):
            raise damaged(path, "it cannot be read as an array") from None
        if values.dtype != dtype or values.size % width or not values.flags.c_contiguous:
            raise damaged(path, "it holds another kind of array")
        return cls(path, values.reshape(-1, width) if width > 1 else values.ravel())

    def __len__(self) -> int:
        return len(self.values)

    def require(self, holds: Any, reason: str) -> None:
        """`holds` is a truth value, or an array of them."""
        if not np.all(holds):
            raise damaged(self.path, reason)

    def require_length(self, length: int) -> None:
        self.require(len(self) == length, f"it has {len(self):,} entries, where the other files call for {length:,}")

    def require_between(self, least: float, most: float) -> None:
        for block in slices(len(self)):
            values = self.values[block]
            self.require(least <= values.min() and values.max() <= most, "a value is out of range")

    def require_ascending(self, strictly: bool = True) -> None:
        follows = np.greater if strictly else np.greater_equal
        for block in slices(len(self) - 1):
            self.require(follows(self.values[1:][block], self.values[block]), "its values are out of order")

    def require_offsets(self, rows: int, total: int, empty_rows: bool = False) -> None:
        """It says where each of `rows` rows starts in an array of `total` values, and where the last ends."""
        self.require_length(rows + 1)
        self.require(self.values[0] == 0 and self.values[-1] == total, "its offsets do not span their array")
        self.require_ascending(strictly=not empty_rows)


@dataclass(frozen=True, eq=False)
class Rows:
    """Some adjacent rows of an array whose rows differ in length."""

    numbers: slice
    span: slice
    """Of their values in that array."""
    lengths: NDArray[np.int64]

    @classmethod
    def of(cls, offsets: StoredArray, numbers: slice) -> "Rows":
        starts = offsets.values[numbers.start : numbers.stop + 1]
        return cls(numbers, slice(int(starts[0]), int(starts[-1])), np.diff(starts))

    @classmethod
    def blocks(cls, offsets: StoredArray) -> Iterator["Rows"]:
        """All rows, about BLOCK values at a time. The offsets must have been checked."""
        starts, first = offsets.values, 0
        while first < len(starts) - 1:
            reachable = starts[first + 1 : first + 1 + BLOCK]
            last = first + max(1, int(np.searchsorted(reachable, starts[first] + BLOCK)))
            yield cls.of(offsets, slice(first, last))
            first = last

    def spread(self, per_row: NDArray[Any]) -> NDArray[Any]:
        """A row's entry, for each of its values."""
        return np.repeat(per_row, self.lengths)

    def sums(self, values: NDArray[Any]) -> NDArray[np.float64]:
        running = np.append(0, np.cumsum(values, dtype=np.float64))
        ends = np.cumsum(self.lengths)
        return np.asarray(running[ends] - running[ends - self.lengths])

    def each_ascends(self, values: NDArray[Any]) -> bool:
        row_of = self.spread(np.arange(len(self.lengths)))
        return bool(np.all((values[1:] > values[:-1]) | (row_of[1:] != row_of[:-1])))
