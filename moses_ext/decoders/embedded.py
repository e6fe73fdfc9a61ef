"""The embedded decoder: phrase-based and hierarchical search in C++, set up from a moses.ini."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from moses_ext.decoders.base import System
from moses_ext.decoders.constraints import NativeConstraints
from moses_ext.decoders.derivations import Links, Step, word_links
from moses_ext.decoders.layout import FeatureLayout
from moses_ext.errors import InputError
from moses_ext.ini.features import Feature
from moses_ext.ini.paths import located
from moses_ext.ini.support import PER_SENTENCE_PHRASES, PER_SENTENCE_RULES, TEXT_TABLE, check_supported, decoding_paths
from moses_ext.ini.values import whole_number
from moses_ext.lm.storage import read_arpa
from moses_ext.native import _core
from moses_ext.tables.reading import existing_file, is_glue_grammar, read_glue, read_reordering, read_table
from moses_ext.tables.sentence import SentenceTable
from moses_ext.util.parallel import thread_map
from moses_ext.util.progress import log
from tuning import NbestList, Search

MAX_NBEST = 10_000
_STEP_FIELDS = 7
_PER_SENTENCE = (PER_SENTENCE_PHRASES, PER_SENTENCE_RULES)


@dataclass(frozen=True, eq=False)
class Decoded:
    """A sentence's n-best list, and how each entry came about."""

    nbest: NbestList
    _steps: NDArray[np.int32]
    """steps x (entry, the four ends of the spans, table or -1, row), in order of entry."""
    _tables: Sequence[_core.Candidates]

    def derivation(self, entry: int) -> list[Step]:
        """The entry's steps: phrases in target order, and a rule after those that fill its gaps."""
        first, last = self._steps[:, 0].searchsorted([entry, entry + 1])
        steps = []
        for _, source_start, source_end, target_start, target_end, table, row in self._steps[first:last].tolist():
            pairs = self._tables[table] if table >= 0 else None
            steps.append(Step(source_start, source_end, target_start, target_end, pairs, row))
        return steps

    def links(self, entry: int) -> Links:
        return word_links(self.derivation(entry))

    def derivations(self) -> list[list[Step]]:
        return [self.derivation(entry) for entry in range(len(self.nbest))]


class EmbeddedDecoder:
    """Reads the system's files once, when it is made. It can then search under any weights, from several threads."""

    def __init__(self, system: System, threads: int | None = None) -> None:
        check_supported(system.ini)
        self._system, self._ini, self._threads = system, system.ini, threads
        self._paths = decoding_paths(self._ini)
        self._layout = FeatureLayout(self._ini, [table for path in self._paths for table in path])
        self._limits = {
            table.name: self._ini.argument(table, "table-limit", 20) for path in self._paths for table in path
        }
        self._constraints = NativeConstraints(self._ini, self._layout)
        self._glue = self._take_glue() if self._ini.hierarchical else None
        self._settings(nbest=1, distinct=True)  # refuses bad limits before the files are read
        from_files = [f for f in self._ini.features if "path" in f.args and self._is_read_whole(f)]
        loaded = thread_map(self._load, from_files, threads)
        self._loaded = {feature.name: content for feature, content in zip(from_files, loaded, strict=True)}
        self._language_models = _core.LanguageModels(
            [self._language_model(f) for f in self._ini.features if f.kind == "KENLM"]
        )

    def derive(
        self, tables: Iterable[SentenceTable], search: Search, nbest: int, distinct: bool = True
    ) -> Iterator[Decoded]:
        """Up to `nbest` translations per sentence. Unless `distinct`, a text is listed once for each derivation."""
        return thread_map(self.searcher(search, nbest, distinct), enumerate(tables), self._threads)

    def searcher(self, search: Search, nbest: int, distinct: bool = True) -> "partial[Decoded]":
        """A thread-safe function from (number of the sentence, its table) to its translations."""
        reordering = next((table for table in self._loaded.values() if isinstance(table, _core.ReorderingTable)), None)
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
        pairs, uses = zip(*(self._path_pairs(path, scoring, number, table) for path in self._paths), strict=True)
        texts, values, totals, steps = scoring.search(settings, uses, self._constraints.of(table), self._glue)
        features = values.reshape(len(texts), -1)[:, self._layout.positions(names)]
        return Decoded(NbestList(texts, features, totals, names), steps.reshape(-1, _STEP_FIELDS), pairs)

    def _path_pairs(
        self, path: list[Feature], scoring: _core.Scoring, number: int, table: SentenceTable
    ) -> tuple[_core.Candidates, _core.TableUse]:
        """The sentence's pairs on one decoding path, and how the search takes them. Tables are pruned, then joined."""

        def use(feature: Feature, pairs: _core.Candidates) -> _core.TableUse:
            in_file_order = feature.kind == PER_SENTENCE_PHRASES and "path" in feature.args
            return _core.TableUse(pairs, self._layout.columns(feature), self._limits[feature.name], in_file_order)

        pairs = self._lookup(path[0], number, table)
        if len(path) == 1:
            return pairs, use(path[0], pairs)
        pairs = scoring.prune(use(path[0], pairs))
        for feature in path[1:]:
            more = self._lookup(feature, number, table)
            if self._limits[feature.name]:
                more = scoring.prune(use(feature, more))
            pairs = pairs.join(more, self._ini.fill(feature))
        return pairs, _core.TableUse(pairs, self._layout.columns(*path), 0)

    def _lookup(self, feature: Feature, number: int, table: SentenceTable) -> _core.Candidates:
        if "path" not in feature.args:
            if table.pairs is None:
                raise InputError(f"{self._ini.origin}: {feature.name} has no path.")
            return table.pairs
        text_table = self._loaded.get(feature.name)
        if not isinstance(text_table, _core.TextTable):
            path = _sentence_table_path(self._system, feature, number)
            text_table = read_table(path, len(self._ini.columns(feature)), self._ini.hierarchical)
        return text_table.lookup(table.tokens, self._max_span)

    def _is_read_whole(self, feature: Feature) -> bool:
        in_use = not feature.is_table or any(feature in path for path in self._paths)
        return in_use and feature.kind not in _PER_SENTENCE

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
            if feature.kind == TEXT_TABLE and (path is None or is_glue_grammar(path)):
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
        prunes_cubes = ini.integer("search-algorithm", 0) != 0
        return _core.SearchSettings(
            pop_limit=ini.integer("cube-pruning-pop-limit", 1000, least=1) if prunes_cubes else 0,
            stack_size=ini.integer("stack", 200),
            span_options=ini.integer("max-trans-opt-per-coverage", 5000),
            nbest=nbest,
            beam=math.log(beam) if beam else -math.inf,
            distortion_limit=ini.integer("distortion-limit", -1, least=-1),
            max_span=self._max_span,
            distinct=distinct,
            drop_unknown=ini.switch("drop-unknown"),
        )


def files_read(system: System) -> Iterator[Path]:
    """Every file that decoding with the system may read."""
    for feature in system.ini.features:
        path = system.path(feature)
        if path is None:
            continue
        if feature.kind not in _PER_SENTENCE:
            yield existing_file(path)
            continue
        for number in count():
            path = existing_file(_sentence_table_path(system, feature, number))
            if not path.exists():
                break
            yield path


def _sentence_table_path(system: System, feature: Feature, number: int) -> Path:
    if feature.kind == PER_SENTENCE_PHRASES:
        return system.folder / f"{feature.args['path']}{number}.txt"
    return located(feature.args["path"], system.folder) / f"grammar.{number}.gz"
