"""Keeps BLAS to one thread while our own threads work. The setting belongs to the whole process."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import ThreadpoolController


class _Limit:
    """The first block to enter sets it, and the last to leave restores it, in whatever order blocks end."""

    def __init__(self) -> None:
        self._lock, self._users, self._restore = Lock(), 0, ExitStack()

    def enter(self, libraries: ThreadpoolController) -> None:
        with self._lock:
            if not self._users:
                self._restore.enter_context(libraries.limit(limits=1, user_api="blas"))
            self._users += 1

    def leave(self) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._restore.close()


_limit = _Limit()


@contextmanager
def one_blas_thread(libraries: ThreadpoolController) -> Iterator[None]:
    """Finding the `libraries` takes milliseconds, so the caller keeps them."""
    _limit.enter(libraries)
    try:
        yield
    finally:
        _limit.leave()
