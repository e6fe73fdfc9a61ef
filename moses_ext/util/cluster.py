"""Spreads work over a Dask cluster whose workers see the same folders as this machine."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from typing import Any, TypeVar

from moses_ext.errors import InputError, MosesExtError
from moses_ext.util.parallel import ordered_map
from moses_ext.util.progress import log

T = TypeVar("T")
R = TypeVar("R")

_CONNECT_SECONDS = 15
_clients: dict[str, Any] = {}


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install moses-ext with its `cluster` extra.") from None
    if address not in _clients or _clients[address].status != "running":
        try:
            _clients[address] = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
        if not _clients[address].nthreads():
            log.info("The scheduler at %s has no workers yet. Waiting for one.", address)
    return _clients[address]


def cluster_executor(address: str) -> tuple[Executor, int]:
    """An executor, and how many threads its workers have now. Dask reruns the tasks of a worker that dies."""
    client = _client(address)
    return client.get_executor(pure=False), sum(client.nthreads().values())


@contextmanager
def cluster_faults(address: str) -> Iterator[None]:
    """Around the use of an executor: says in our words what went wrong with the cluster itself."""
    from distributed import KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    try:
        yield
    except KilledWorker as error:
        raise MosesExtError(
            f"Several workers died on the same task, the last at {error.last_worker.address}. "
            "See their logs; they may need more memory."
        ) from None
    except (CancelledError, ClosedClientError, CommClosedError):
        raise MosesExtError(f"Lost the Dask scheduler at {address}. Start it and run the command again.") from None


def cluster_map(address: str, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    executor, threads = cluster_executor(address)
    with cluster_faults(address):
        # Room for workers that join later, as they do under a batch system.
        yield from ordered_map(executor, function, items, ahead=max(64, 4 * threads))
