"""Worker processes for work that holds the GIL, such as tokenising."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

from moses_ext.errors import MosesExtError
from moses_ext.util.parallel import PAUSE, ordered_map
from moses_ext.util.progress import console

T = TypeVar("T")
R = TypeVar("R")

CAN_FORK = sys.platform == "linux"  # macOS's own libraries do not survive a fork
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_KILLED = "A worker process was killed, perhaps for lack of memory. Try fewer --threads."
_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}
_inherited: list[Callable[[Any], Any]] = []


@contextmanager
def worker_processes(count: int) -> Iterator[Executor]:
    """Single-threaded workers that end with the block, or with this process if it is killed.

    loky does not import the caller's script again, so that script needs no `__main__` guard.
    """
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(count, initializer=_follow, initargs=(os.getpid(),), env=ONE_THREAD)
    try:
        yield pool
    except BrokenExecutor:
        raise MosesExtError(_KILLED) from None
    finally:
        pool.shutdown(kill_workers=True)


def forked_map(function: Callable[[T], R], items: Iterable[T], count: int) -> Iterator[R]:
    """`map` in copies of this process, for a command that owns it. Only items and results are sent.

    The first item is done here, so that the copies share what it has loaded, and a short input needs none.
    """
    rest = iter(items)
    work = (item for item in rest if item is not PAUSE)
    yield from map(function, islice(work, 1))
    if not (second := list(islice(work, 1))):
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(count, get_context("fork"), _inherit, (os.getpid(), function))
    try:
        with _stop_signals_held():
            pool.submit(int)  # The first job forks all workers.
        yield from ordered_map(pool, _call_inherited, chain(second, rest), ahead=4 * count)
    except BrokenExecutor:
        raise MosesExtError(_KILLED) from None
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _stop_signals_held() -> Iterator[None]:
    """So that a fork has its own handlers before it hears one. This process's would print a traceback there."""
    held_before = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, held_before)


def _inherit(parent: int, function: Callable[[Any], Any]) -> None:
    _inherited.append(function)
    console.cache_clear()  # the thread that draws the bars may have held its lock
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _follow(parent)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)


def _call_inherited(item: object) -> Any:
    return _inherited[0](item)


def _follow(parent: int) -> None:
    def exit_once_orphaned() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=exit_once_orphaned, daemon=True).start()
