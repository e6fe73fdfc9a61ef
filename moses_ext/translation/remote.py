"""The engine's blocks on the workers of a Dask cluster."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

from moses_ext.errors import ModelError
from moses_ext.model.manifest import Manifest
from moses_ext.model.opening import Model
from moses_ext.translation.engine import Engine
from moses_ext.util.cluster import cluster_map

_ENGINES_PER_WORKER = 2
_tokens: WeakKeyDictionary[Engine, str] = WeakKeyDictionary()
_worker_engines: dict[str, Engine] = {}
_opening = Lock()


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
