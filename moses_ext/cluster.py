"""Spreads work over a Dask cluster whose workers see the same folders as this machine."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from moses_ext.engine import Engine
from moses_ext.errors import InputError, ModelError, MosesExtError
from moses_ext.manifest import Manifest
from moses_ext.model import Model
from moses_ext.parallel import ordered_map
from moses_ext.progress import log

T = TypeVar("T")
R = TypeVar("R")

_CONNECT_SECONDS = 15
_ENGINES_PER_WORKER = 2
_clients: dict[str, Any] = {}
_tokens: WeakKeyDictionary[Engine, str] = WeakKeyDictionary()
_worker_engines: dict[str, Engine] = {}
_opening = Lock()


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


def shared_model(folder: Path, parts: Mapping[str, str]) -> Model:
    """On a worker: the model that the command opened."""
    if not folder.is_dir() or Manifest.read(folder).parts != parts:
        raise ModelError(f"A worker does not see the same model at {folder}. Put it on a shared folder.")
    return Model(folder)


def map_on_cluster(
    engine: Engine, work: Callable[..., Any], items: Iterable[Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Iterator[Any]:
    token = _tokens.setdefault(engine, uuid.uuid4().hex)
    opener = partial(
        _worker_engine, token, engine.model.folder.absolute(), engine.model.manifest.parts, engine.recipe()
    )
    return cluster_map(str(engine.options.scheduler), partial(_run_block, opener, work, args, kwargs), items)


def _run_block(
    opener: Callable[[], Engine], work: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any], block: Any
) -> Any:
    return work(opener(), block, *args, **kwargs)


def _worker_engine(token: str, folder: Path, parts: Mapping[str, str], recipe: tuple[Any, ...]) -> Engine:
    with _opening:
        if token not in _worker_engines:
            if len(_worker_engines) == _ENGINES_PER_WORKER:
                del _worker_engines[next(iter(_worker_engines))]
            _worker_engines[token] = Engine(shared_model(folder, parts), *recipe)
        return _worker_engines[token]
