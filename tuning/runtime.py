"""What training asks of its surroundings: progress reports, and sums that repeat exactly."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol, TypeVar

T = TypeVar("T")


class Track(Protocol):
    """Passes `items` through, and may show progress meanwhile."""

    def __call__(self, items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]: ...


def untracked(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    return items


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS rounds differently for each thread count, and these matrices are too small to gain from more."""
    import scipy.linalg  # noqa: F401  It brings a BLAS of its own, and only a loaded one can be limited.
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, user_api="blas"):
        yield


@contextmanager
def one_torch_thread() -> Iterator[None]:
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with one_blas_thread():
            yield
    finally:
        torch.set_num_threads(threads)
