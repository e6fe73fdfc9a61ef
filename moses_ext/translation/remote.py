"""Runs work on an engine's blocks: on this machine's cores, or on the workers of a Dask cluster."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TypeVar
from weakref import WeakKeyDictionary

from moses_ext.decoders.base import DecoderOptions
from moses_ext.errors import ModelError
from moses_ext.memory.journal import Addition
from moses_ext.model.manifest import Manifest
from moses_ext.model.opening import Model
from moses_ext.neural.pretrained import PRETRAINED
from moses_ext.translation.engine import Engine
from moses_ext.translation.features import NbestFeature
from moses_ext.translation.sources import CandidateSource
from moses_ext.util.blas import one_blas_thread
from moses_ext.util.cluster import cluster_map
from moses_ext.util.ownership import PARTS
from moses_ext.util.parallel import thread_count, thread_map
from moses_ext.util.workers import CAN_FORK, forked_map

B = TypeVar("B")
R = TypeVar("R")

_ENGINES_PER_WORKER = 2
_engine_ids: WeakKeyDictionary[Engine, str] = WeakKeyDictionary()
_worker_engines: dict[str, Engine] = {}
_opening = Lock()


def map_blocks(engine: Engine, work: Callable[[Engine, B], R], blocks: Iterable[B]) -> Iterator[R]:
    """`work(engine, block)` for each block, in order. For a cluster, `work` must be picklable."""
    if engine.options.scheduler:
        return cluster_map(engine.options.scheduler, partial(_work_remotely, _Recipe.of(engine), work), blocks)

    def work_here(block: B) -> R:
        # For each block, so that the limit never outlasts the work, whatever the caller does with the iterator.
        with one_blas_thread(engine.blas_libraries):
            return work(engine, block)

    count = thread_count(engine.options.threads) if engine.embedded else 1
    if count > 1 and engine.may_fork and CAN_FORK and is_held_up_by_gil(engine.model):
        return forked_map(work_here, blocks, count)
    return thread_map(work_here, blocks, count)


def is_held_up_by_gil(model: Model) -> bool:
    """Neural models spend their time outside it, and a pretrained one has threads that a fork would lose."""
    return not (model.neural_roles or model.has(PRETRAINED))


@dataclass(frozen=True)
class SharedModel:
    """A snapshot as it is sent to workers. The command keeps it open, so its parts stay on the disk."""

    folder: Path
    manifest: Manifest
    unmerged: Sequence[Addition] = ()

    @classmethod
    def of(cls, model: Model) -> "SharedModel":
        return cls(model.absolute_folder, model.manifest, model.unmerged)

    def open(self) -> Model:
        folders = [self.folder, *(self.folder / PARTS / name for name in self.manifest.parts.values())]
        if not all(folder.is_dir() for folder in folders):
            raise ModelError(f"A worker does not see the same model at {self.folder}. Put it on a shared folder.")
        return Model.at(self.folder, self.manifest, self.unmerged)


@dataclass(frozen=True)
class _Recipe:
    """What another process needs to make the same engine."""

    id: str
    model: SharedModel
    options: DecoderOptions
    features: Sequence[NbestFeature]
    sources: Sequence[CandidateSource]
    tuning: bool

    @classmethod
    def of(cls, engine: Engine) -> "_Recipe":
        id = _engine_ids.setdefault(engine, uuid.uuid4().hex)
        options = replace(engine.options, scheduler=None, threads=1)
        return cls(id, SharedModel.of(engine.model), options, engine.user_features, engine.user_sources, engine.tuning)

    def engine(self) -> Engine:
        """On a worker, which keeps the engines that it used last."""
        with _opening:
            if self.id not in _worker_engines:
                if len(_worker_engines) == _ENGINES_PER_WORKER:
                    oldest = next(iter(_worker_engines))
                    del _worker_engines[oldest]
                model = self.model.open()
                _worker_engines[self.id] = Engine(model, self.options, self.features, self.sources, self.tuning)
            return _worker_engines[self.id]


def _work_remotely(recipe: _Recipe, work: Callable[[Engine, B], R], block: B) -> R:
    return work(recipe.engine(), block)
