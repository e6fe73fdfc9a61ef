"""The embedded decoder: phrase-based and hierarchical search in C++, set up from a moses.ini."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from moses_ext.decoders.base import System
from moses_ext.decoders.derivations import Step as Step
from moses_ext.decoders.layout import FeatureLayout
from moses_ext.errors import InputError
from moses_ext.ini.parsing import Feature, whole_number
from moses_ext.ini.paths import located
from moses_ext.ini.support import PER_SENTENCE_PHRASES, PER_SENTENCE_RULES, check_supported, decoding_paths
from moses_ext.lm.storage import read_arpa
from moses_ext.native import _core
from moses_ext.tables.reading import is_glue_grammar, read_glue, read_reordering, read_table
from moses_ext.tables.sentence import SentenceTable
from moses_ext.util.parallel import thread_map
from moses_ext.util.progress import log
from tuning import NbestList, Search

MAX_NBEST = 10_000


@dataclass(frozen=True, eq=False)
class Decoded:
    """A sentence's n-best list, and how each entry came about."""

    nbest: NbestList
    _steps: NDArray[np.int32]
    """steps x (entry, the four ends of the spans, table or -1, row), in order of entry."""
    _tables: Sequence[_core.Candidates]

    def derivation(self, entry: int) -> list[Step]:
        """The entry's steps: phrases in target order, and a rule after those that fill its gaps."""
        first, last = np.searchsorted(self._steps[:, 0], [entry, entry + 1])
        steps = []
        for _, source_start, source_end, target_start, target_end, table, row in self._steps[first:last].tolist():
            pairs = self._tables[table] if table >= 0 else None
            steps.append(Step(source_start, source_end, target_start, target_end, pairs, row))
        return steps

    def derivations(self) -> list[list[Step]]:
        return [self.derivation(entry) for entry in range(len(self.nbest))]


class EmbeddedDecoder:
    def __init__(self, system: System, threads: int | None = None) -> None:
        check_supported(system.ini)
        self._system, self._ini, self._threads = system, system.ini, threads
        self._paths = decoding_paths(self._ini)
        self._layout = FeatureLayout(self._ini, [table for path in self._paths for table in path])
        self._glue = self._take_glue() if self._ini.hierarchical else None
        self._settings(1, True)
        from_files = [f for f in self._ini.features if "path" in f.args and self._is_read_whole(f)]
        self._loaded = dict(zip((f.name for f in from_files), thread_map(self._load, from_files, threads), strict=True))
        self._language_models = _core.LanguageModels(
            [self._language_model(f) for f in self._ini.features if f.kind == "KENLM"]
        )

    def decode(self, tables: Iterable[SentenceTable], search: Search, nbest: int) -> Iterator[NbestList]:
        return (decoded.nbest for decoded in self.derive(tables, search, nbest))

    def derive(
        self, tables: Iterable[SentenceTable], search: Search, nbest: int, distinct: bool = True
    ) -> Iterator[Decoded]:
        return thread_map(self.searcher(search, nbest, distinct), enumerate(tables), self._threads)

    def searcher(self, search: Search, nbest: int, distinct: bool = True) -> "partial[Decoded]":
        """A thread-safe function from (number of the sentence, its table) to its translations."""
        reordering = next((t for t in self._loaded.values() if isinstance(t, _core.ReorderingTable)), None)
        scoring = self._layout.scoring(search, self._language_models, reordering)
        return partial(self._search, scoring, self._settings(nbest, distinct), tuple(search.weights))

    def _search(
        self,
        scoring: _core.Scoring,
        settings: _core.SearchSettings,
        names: tuple[str, ...],
        numbered: tuple[int, SentenceTable],
    ) -> Decoded:
        number, table = numbered
        if len(table.tokens) > _core.MAX_INPUT_LENGTH:
            raise InputError(
                f"Sentence {number + 1} has {len(table.tokens)} words, and the limit is {_core.MAX_INPUT_LENGTH}. "
                "Split it, or use `translate`, which splits long lines."
            )
        found, uses = zip(*(self._path_pairs(path, scoring, number, table) for path in self._paths), strict=True)
        texts, values, totals, steps = scoring.search(settings, uses, self._glue)
        features = values.reshape(len(texts), -1)[:, self._layout.positions(names)]
        return Decoded(NbestList(texts, features, totals, names), steps.reshape(-1, 7), found)

    def _path_pairs(
        self, path: list[Feature], scoring: _core.Scoring, number: int, table: SentenceTable
    ) -> tuple[_core.Candidates, _core.TableUse]:
        def use(feature: Feature, pairs: _core.Candidates) -> _core.TableUse:
            in_file_order = feature.kind == PER_SENTENCE_PHRASES and "path" in feature.args
            limit = self._ini.argument(feature, "table-limit", 20)
            return _core.TableUse(pairs, self._layout.columns(feature), limit, in_file_order)

        pairs = self._lookup(path[0], number, table)
        if len(path) == 1:
            return pairs, use(path[0], pairs)
        pairs = scoring.prune(use(path[0], pairs))
        for feature in path[1:]:
            more = self._lookup(feature, number, table)
            if self._ini.argument(feature, "table-limit", 20):
                more = scoring.prune(use(feature, more))
            pairs = pairs.join(more, self._ini.fill(feature))
        return pairs, _core.TableUse(pairs, self._layout.columns(*path), 0)

    def _lookup(self, feature: Feature, number: int, table: SentenceTable) -> _core.Candidates:
        path = self._system.path(feature)
        if path is None:
            if table.pairs is None:
                raise InputError(f"{self._ini.origin}: {feature.name} has no path.")
            return table.pairs
        if feature.kind == PER_SENTENCE_PHRASES:
            path = self._system.folder / f"{feature.args['path']}{number}.txt"
        elif feature.kind == PER_SENTENCE_RULES:
            path /= f"grammar.{number}.gz"
        source = self._loaded.get(feature.name)
        if not isinstance(source, _core.TextTable):
            source = read_table(path, len(self._ini.columns(feature)), self._ini.hierarchical)
        return source.lookup(table.tokens, self._max_span)

    def _is_read_whole(self, feature: Feature) -> bool:
        in_use = not feature.is_table or any(feature in path for path in self._paths)
        return in_use and feature.kind not in (PER_SENTENCE_PHRASES, PER_SENTENCE_RULES)

    def _load(self, feature: Feature) -> object:
        path = located(feature.args["path"], self._system.folder)
        if feature.kind != "KENLM" and path.is_file() and not path.stat().st_size:
            log.warning("%s is empty, so %s has no entries.", path, feature.name)
        if feature.is_table:
            return read_table(path, len(self._ini.columns(feature)), self._ini.hierarchical)
        return read_arpa(path) if feature.kind == "KENLM" else read_reordering(path)

    def _language_model(self, feature: Feature) -> _core.LanguageModel:
        model = self._loaded.get(feature.name, self._system.language_model)
        if not isinstance(model, _core.LanguageModel):
            raise InputError(f"{self._ini.origin}: {feature.name} has no path.")
        return model

    def _take_glue(self) -> _core.Glue:
        """Glue rules are part of the search itself, so their table leaves the decoding paths."""
        for number, (feature, *_) in enumerate(self._paths):
            path = self._system.path(feature)
            if feature.kind == "PhraseDictionaryMemory" and (path is None or is_glue_grammar(path)):
                del self._paths[number]
                if self._paths:
                    return _core.Glue(self._layout.first(feature), *read_glue(path, len(self._ini.columns(feature))))
        raise InputError(f"{self._ini.origin}: chart search needs a rule table and a table of glue rules.")

    @cached_property
    def _max_span(self) -> int:
        if not self._ini.hierarchical:
            return self._ini.integer("max-phrase-length", 20, least=1)
        spans = self._ini.words("max-chart-span") or ["20"]
        return min(whole_number(span, f"{self._ini.origin}, [max-chart-span]", 1) for span in spans)

    def _settings(self, nbest: int, distinct: bool) -> _core.SearchSettings:
        ini = self._ini
        if not 1 <= nbest <= MAX_NBEST:
            raise InputError(f"An n-best list can have 1 to {MAX_NBEST:,} entries, not {nbest:,}.")
        beam = ini.number("beam-threshold", 1e-5)
        if not 0 <= beam <= 1:
            raise InputError(f"{ini.origin}: the beam threshold must lie between 0 and 1, not {beam}.")
        return _core.SearchSettings(
            pop_limit=ini.integer("cube-pruning-pop-limit", 1000, least=1) if ini.integer("search-algorithm", 0) else 0,
            stack_size=ini.integer("stack", 200),
            span_options=ini.integer("max-trans-opt-per-coverage", 5000),
            nbest=nbest,
            beam=math.log(beam) if beam else -math.inf,
            distortion_limit=ini.integer("distortion-limit", -1, least=-1),
            max_span=self._max_span,
            distinct=distinct,
            drop_unknown=ini.switch("drop-unknown"),
        )
