"""Ordered, bounded mapping over an executor."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import chain, islice
from queue import Empty, Queue
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

PAUSE: Any = object()
"""Among the items of `ordered_map`: the next may be long in coming, so hand over every result first."""
_END: Any = object()
_PATIENCE_SECONDS = 0.005


def thread_count(threads: int | None) -> int:
    """`threads`, or the number of cores that this process may use."""
    if threads:
        return threads
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(executor: Executor, function: Callable[[T], R], items: Iterable[T], ahead: int) -> Iterator[R]:
    """Like `executor.map`, but with at most `ahead` items in flight, so that memory stays flat."""
    pending: deque[Future[R]] = deque()
    try:
        for item in chain(items, [PAUSE]):
            if item is not PAUSE:
                pending.append(executor.submit(function, item))
            while len(pending) >= (1 if item is PAUSE else ahead):
                yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def thread_map(function: Callable[[T], R], items: Iterable[T], threads: int | None) -> Iterator[R]:
    workers = thread_count(threads)
    if workers == 1:
        yield from (function(item) for item in items if item is not PAUSE)
        return
    with ThreadPoolExecutor(workers) as pool:
        yield from ordered_map(pool, function, items, ahead=8 * workers)


def blocks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while block := list(islice(rest, size)):
        yield block


def blocks_as_they_come(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Blocks of up to `size` items, and PAUSE whenever the source, such as a pipe, has nothing more for now."""
    arrived: Queue[Any] = Queue(4 * size)
    failures: list[Exception] = []

    def read() -> None:
        try:
            for item in items:
                arrived.put(item)
        except Exception as error:
            failures.append(error)
        arrived.put(_END)

    Thread(target=read, daemon=True).start()
    block: list[T] = []
    while True:
        try:
            item = arrived.get(timeout=_PATIENCE_SECONDS)
        except Empty:
            yield from [block, PAUSE] if block else [PAUSE]
            block, item = [], arrived.get()
        if item is _END:
            break
        block.append(item)
        if len(block) == size:
            yield block
            block = []
    yield from [block, PAUSE] if block else [PAUSE]
    if failures:
        raise failures[0]


def stream_map(
    function: Callable[[list[T]], list[R]], items: Iterable[T], threads: int | None, block_size: int
) -> Iterator[R]:
    """Map blocks on threads, and give each item's result without waiting for items that have not come yet."""
    return chain.from_iterable(thread_map(function, blocks_as_they_come(items, block_size), threads))
