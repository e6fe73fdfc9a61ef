"""Worker processes for work that holds the GIL, such as tokenising."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

from moses_ext.errors import MosesExtError


@contextmanager
def worker_processes(count: int) -> Iterator[Executor]:
    """Single-threaded workers that end with the block, or with this process if it is killed.

    loky does not import the caller's script again, so that script needs no `__main__` guard.
    """
    from loky import ProcessPoolExecutor

    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    pool = ProcessPoolExecutor(count, initializer=_follow, initargs=(os.getpid(),), env=one_thread)
    try:
        yield pool
    except BrokenExecutor:
        raise MosesExtError("A worker process was killed, perhaps for lack of memory. Try fewer --threads.") from None
    finally:
        pool.shutdown(kill_workers=True)


def _follow(parent: int) -> None:
    def exit_once_orphaned() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=exit_once_orphaned, daemon=True).start()
