"""Tokenising many lines, in several processes when there are enough to pay for them."""

from collections.abc import Callable, Sequence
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


def map_lines(work: Callable[[T], R], lines: Sequence[T], description: str, threads: int | None) -> list[R]:
    """`work` must be picklable."""
    batches = [lines[start : start + _BATCH_LINES] for start in range(0, len(lines), _BATCH_LINES)]
    work_on_batch = partial(_map_batch, work)
    workers = min(thread_count(threads), len(lines) // _LINES_PER_WORKER)
    if workers < 2:
        return list(chain.from_iterable(map(work_on_batch, track(batches, description))))
    with worker_processes(workers) as pool:
        done = ordered_map(pool, work_on_batch, batches, ahead=2 * workers)
        return list(chain.from_iterable(track(done, description, len(batches))))


def _map_batch(work: Callable[[T], R], lines: Sequence[T]) -> list[R]:
    return [work(line) for line in lines]
