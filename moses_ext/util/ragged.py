"""Rows of different lengths in one array: row `i` is `values[starts[i]:starts[i + 1]]`.

A corpus's arrays are worked on in blocks of rows, so that what is made on the way stays small.
"""

from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Scalar = TypeVar("Scalar", bound=np.generic)
Integers = NDArray[np.int64]

_ROWS_AT_ONCE = 20_000
_FEWEST_KEYS_MERGED = 1_000_000


def row_blocks(rows: int) -> Iterator[slice]:
    return (slice(first, min(first + _ROWS_AT_ONCE, rows)) for first in range(0, rows, _ROWS_AT_ONCE))


def row_numbers(rows: ArrayLike) -> NDArray[np.intp]:
    """From indices or a mask."""
    given = np.asarray(rows)
    return np.flatnonzero(given) if given.dtype == bool else given.astype(np.intp)


def starts_of(lengths: ArrayLike) -> Integers:
    """Where rows of these lengths start, and where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def rows_of_values(starts: Integers) -> NDArray[np.intp]:
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def view_rows(values: NDArray[Scalar], starts: Integers, rows: slice) -> tuple[NDArray[Scalar], Integers]:
    """The values and starts of one of `row_blocks`."""
    own = starts[rows.start : rows.stop + 1]
    return values[own[0] : own[-1]], own - own[0]


def take_rows(values: NDArray[Scalar], starts: Integers, rows: ArrayLike) -> tuple[NDArray[Scalar], Integers]:
    """The values and starts of the rows that indices or a mask pick."""
    rows = row_numbers(rows)
    firsts = starts[:-1][rows]
    lengths = starts[1:][rows] - firsts
    new_starts = starts_of(lengths)
    taken = np.empty((new_starts[-1], *values.shape[1:]), values.dtype)
    for block in row_blocks(len(rows)):
        start, end = new_starts[block.start], new_starts[block.stop]
        shifts = np.repeat(firsts[block] - new_starts[block], lengths[block])
        taken[start:end] = values[np.arange(start, end) + shifts]
    return taken, new_starts


def has_any(is_wanted: NDArray[np.bool_], starts: Integers) -> NDArray[np.bool_]:
    """For each row, whether one of its values is wanted. No row may be empty."""
    return np.logical_or.reduceat(is_wanted, starts[:-1])


def occurrences(numbers: NDArray[np.int32], size: int) -> Integers:
    """As `np.bincount`, which would first copy them all into wider numbers."""
    counts = np.zeros(size, np.int64)
    np.add.at(counts, numbers, 1)
    return counts


def counted(blocks: Iterable[Integers]) -> tuple[Integers, Integers]:
    """The distinct keys of all blocks, in order, and how often each occurs."""
    parts = [(np.empty(0, np.int64), np.empty(0, np.int64))]
    for block in blocks:
        parts.append(np.unique(block, return_counts=True))
        if sum(len(keys) for keys, _ in parts[1:]) > max(len(parts[0][0]), _FEWEST_KEYS_MERGED):
            parts = [_merged(parts)]
    return _merged(parts)


def _merged(parts: list[tuple[Integers, Integers]]) -> tuple[Integers, Integers]:
    keys, counts = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=keys[:1] - 1))
    return keys[firsts], np.add.reduceat(counts[order], firsts)
