"""A model joined to a decoder: tokens in, n-best lists out, a block of sentences at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Concatenate, ParamSpec, TypeVar

from threadpoolctl import threadpool_limits

from moses_ext.decoders.base import Decoder, DecoderOptions
from moses_ext.decoders.embedded import EmbeddedDecoder
from moses_ext.errors import InputError
from moses_ext.model.opening import Model
from moses_ext.tables.sentence import SentenceTable
from moses_ext.translation.features import OVERLAP_NAMES, NbestFeature, neighbour_overlap, with_feature
from moses_ext.util.parallel import blocks, thread_map
from tuning import NbestList, Search

P = ParamSpec("P")
B = TypeVar("B")
R = TypeVar("R")
Sentences = Sequence[tuple[str, ...]]

_TABLE_BLOCK = 16
# Moses loads its models anew for each block, so its blocks are as large as is safe for the disk.
_MOSES_BLOCK = 5000
_MOSES_BLOCK_ON_CLUSTER = 100


class Engine:
    """For `tuning`, the engine starts from the untuned system, and looks each block's tables up only once."""

    def __init__(
        self, model: Model, options: DecoderOptions, features: Sequence[NbestFeature] = (), tuning: bool = False
    ) -> None:
        self.model, self.options, self.user_features, self.tuning = model, options, features, tuning
        self.system = model.system(options.flags, tuned=not tuning)
        self.embedded = options.decoder == "embedded"
        moses_block = _MOSES_BLOCK_ON_CLUSTER if options.scheduler else _MOSES_BLOCK
        self.block_size = _TABLE_BLOCK if self.embedded else moses_block
        # Threads work either on several blocks or, around one Moses process, inside one.
        self._inner_threads = 1 if self.embedded else options.threads
        self._kept_tables: dict[tuple[tuple[str, ...], ...], list[SentenceTable]] = {}
        self._table_maker = model.table_maker if model.has("index") else None
        self.decoder = self._open_decoder()

    def _open_decoder(self) -> Decoder:
        if self.embedded:
            return EmbeddedDecoder(self.system, threads=1)
        from moses_ext.decoders.moses.decoder import open_external

        return open_external(self.system, self.options, self.model.folder)

    @cached_property
    def _features(self) -> list[NbestFeature]:
        return [*self.model.neural_models, *self.user_features]

    def feature_names(self) -> list[str]:
        """The columns that can be added to the decoder's."""
        names = [*OVERLAP_NAMES] * self.model.manifest.neighbour_overlap
        names += [name for feature in self._features for name in feature.names]
        if repeated := [name for name in names if names.count(name) > 1 or name in self.system.ini.column_weights()]:
            raise InputError(f"Two features are named {repeated[0]}.")
        return names

    def map(
        self, work: Callable[Concatenate["Engine", B, P], R], items: Iterable[B], *args: P.args, **kwargs: P.kwargs
    ) -> Iterator[R]:
        """`work(engine, block, ...)` for each block, in order, on this machine's threads or on the cluster."""
        if self.options.scheduler:
            from moses_ext.translation.remote import map_on_cluster

            yield from map_on_cluster(self, work, items, args, kwargs)
            return
        with threadpool_limits(1, "blas"):
            threads = self.options.threads if self.embedded else 1
            yield from thread_map(lambda block: work(self, block, *args, **kwargs), items, threads)

    def recipe(self) -> tuple[Any, ...]:
        """What another process needs to make the same engine."""
        return replace(self.options, scheduler=None, threads=1), self.user_features, self.tuning

    def tables(self, sentences: Sentences) -> list[SentenceTable]:
        if not self._table_maker:
            return [SentenceTable(tokens) for tokens in sentences]
        if (tables := self._kept_tables.get(tuple(sentences))) is None:
            made = thread_map(self._table_maker.tables, blocks(sentences, _TABLE_BLOCK), self._inner_threads)
            tables = [table for block in made for table in block]
            if self.tuning:
                self._kept_tables[tuple(sentences)] = tables
        return tables

    def with_features(
        self, tables: Sequence[SentenceTable], lists: Iterable[NbestList], names: Sequence[str]
    ) -> list[NbestList]:
        """Append the features that `names` asks for."""

        def extended(pair: tuple[SentenceTable, NbestList]) -> NbestList:
            table, nbest = pair
            if OVERLAP_NAMES[0] in names:
                overlap = neighbour_overlap(table, self.model.index.target, nbest.hypotheses)
                nbest = nbest.with_features(OVERLAP_NAMES, overlap)
            for feature in wanted:
                nbest = with_feature(nbest, feature, table.tokens)
            return nbest

        wanted = [f for f in self._features if f.names[0] in names] if set(names) - set(OVERLAP_NAMES) else []
        return list(thread_map(extended, zip(tables, lists, strict=True), self._inner_threads))


def decode_block(engine: Engine, sentences: Sentences, search: Search, nbest: int) -> list[NbestList]:
    return list(engine.decoder.decode(engine.tables(sentences), search, nbest))


def extend_block(engine: Engine, block: Sequence[tuple[tuple[str, ...], NbestList]]) -> list[NbestList]:
    sentences, lists = zip(*block, strict=True)
    return engine.with_features(engine.tables(sentences), lists, engine.feature_names())
