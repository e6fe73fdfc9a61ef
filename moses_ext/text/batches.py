"""Tokenising many lines, in several processes when there are enough to pay for them."""

import gc
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TypeVar

from moses_ext.util.parallel import ordered_map, thread_count
from moses_ext.util.progress import track
from moses_ext.util.workers import worker_processes

T = TypeVar("T")
R = TypeVar("R")

_BATCH_LINES = 5_000
# Starting a worker costs about as much as tokenising this many lines.
_LINES_PER_WORKER = 15_000


def map_batches(
    work: Callable[[Sequence[T]], R], lines: Sequence[T], description: str, threads: int | None
) -> Iterator[R]:
    """`work` must be picklable."""
    batches = [lines[start : start + _BATCH_LINES] for start in range(0, len(lines), _BATCH_LINES)]
    workers = min(thread_count(threads), len(lines) // _LINES_PER_WORKER)
    if workers < 2:
        yield from map(work, track(batches, description))
        return
    with worker_processes(workers) as pool:
        yield from track(
            ordered_map(pool, partial(_in_worker, work), batches, ahead=2 * workers), description, len(batches)
        )


def map_lines(work: Callable[[T], R], lines: Sequence[T], description: str, threads: int | None) -> list[R]:
    """`work` must be picklable."""
    return list(chain.from_iterable(map_batches(partial(_map_batch, work), lines, description, threads)))


def _in_worker(work: Callable[[Sequence[T]], R], lines: Sequence[T]) -> R:
    """What outlives a batch is the tokeniser's cache. Searching that for cycles would take a sixth of the time."""
    gc.disable()
    result = work(lines)
    gc.freeze()
    return result


def _map_batch(work: Callable[[T], R], lines: Sequence[T]) -> list[R]:
    return [work(line) for line in lines]
