"""Ordered, bounded mapping over an executor, also for input that arrives bit by bit."""

import io
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, Executor, Future, ThreadPoolExecutor, wait
from itertools import chain, islice
from operator import length_hint
from queue import Empty, Queue
from threading import Event, Thread
from typing import Any, TypeVar, cast

T = TypeVar("T")
R = TypeVar("R")

PAUSE: Any = object()
"""Among items: the next may be long in coming, so hand over every result first."""
_END: Any = object()
_PATIENCE_SECONDS = 0.005
_ITEMS_READ_AHEAD = 64


def thread_count(threads: int | None) -> int:
    """`threads`, or the number of cores that this process may use."""
    if threads:
        return threads
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def ordered_map(executor: Executor, function: Callable[[T], R], items: Iterable[T], ahead: int) -> Iterator[R]:
    """Like `executor.map`, but with at most `ahead` items in flight, so that memory stays flat."""
    pending: deque[Future[R]] = deque()
    try:
        for item in chain(items, [PAUSE]):
            if item is PAUSE:
                while pending:
                    yield pending.popleft().result()
            else:
                pending.append(executor.submit(function, item))
                if len(pending) >= ahead:
                    yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def thread_map(function: Callable[[T], R], items: Iterable[T], threads: int | None) -> Iterator[R]:
    """`map` on a pool of threads. `items` is read on the caller's thread."""
    workers = thread_count(threads)
    if workers == 1:
        yield from (function(item) for item in items if item is not PAUSE)
        return
    with ThreadPoolExecutor(workers) as pool:
        yield from ordered_map(pool, function, items, ahead=8 * workers)


def run_stoppable(jobs: Sequence[Callable[[], object]], at_once: int, stop: Event) -> None:
    """Run long jobs, each of which raises CancelledError soon after `stop` is set. A fault or Ctrl-C sets it."""
    if at_once == 1:
        for job in jobs:
            job()
        return
    with ThreadPoolExecutor(at_once) as pool:
        futures = [pool.submit(job) for job in jobs]
        try:
            wait(futures, return_when=FIRST_EXCEPTION)
        finally:
            if not all(future.done() for future in futures):
                stop.set()
    faults = [fault for future in futures if (fault := future.exception())]
    if faults:
        raise min(faults, key=lambda fault: isinstance(fault, CancelledError))


def blocks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while block := list(islice(rest, size)):
        yield block


def blocks_between_pauses(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """As `blocks`, but a PAUSE ends its block early, and is passed on."""
    block: list[T] = []
    for item in chain(items, [PAUSE]):
        if item is not PAUSE:
            block.append(item)
        if block and (item is PAUSE or len(block) == size):
            yield block
            block = []
        if item is PAUSE:
            yield cast(list[T], PAUSE)


def is_at_hand(items: Iterable[object]) -> bool:
    """Whether reading ahead is sure not to wait, as it would for a pipe or for a generator that awaits an answer."""
    if isinstance(items, io.IOBase):
        return items.seekable() and not items.isatty()  # macOS calls a terminal seekable
    return length_hint(items) > 0


def with_pause_before_fault(items: Iterable[T]) -> Iterator[T]:
    """So that what came before a fault is still answered."""
    try:
        yield from items
    except Exception:
        yield PAUSE
        raise


def as_they_come(items: Iterable[T]) -> Iterator[T]:
    """Read a pipe on a thread of its own, and put in a PAUSE whenever it has nothing more for now.

    A thread that waits on a pipe cannot be stopped, so this is for commands, which end with their input.
    """
    arrived: Queue[Any] = Queue(_ITEMS_READ_AHEAD)
    failures: list[Exception] = []

    def read() -> None:
        try:
            for item in with_pause_before_fault(items):
                arrived.put(item)
        except Exception as error:
            failures.append(error)
        arrived.put(_END)

    Thread(target=read, daemon=True).start()
    while True:
        try:
            item = arrived.get(timeout=_PATIENCE_SECONDS)
        except Empty:
            yield PAUSE
            item = arrived.get()
        if item is _END:
            break
        yield item
    if failures:
        raise failures[0]


def stream_map(
    function: Callable[[list[T]], list[R]], items: Iterable[T], threads: int | None, block_size: int
) -> Iterator[R]:
    """Map blocks on threads, and give each item's result without waiting for items that have not come yet."""
    return chain.from_iterable(thread_map(function, blocks_between_pauses(as_they_come(items), block_size), threads))
