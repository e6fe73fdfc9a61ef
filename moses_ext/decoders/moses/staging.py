"""Turns a system whose tables are in memory into the files, and the moses.ini, that a stock Moses runs."""

import gzip
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from moses_ext.decoders.base import System
from moses_ext.decoders.constraints import for_merged_table
from moses_ext.decoders.layout import FeatureLayout
from moses_ext.errors import InputError
from moses_ext.ini.features import Feature
from moses_ext.ini.flags import check_section_lines
from moses_ext.ini.parsing import MosesIni
from moses_ext.ini.paths import located, with_paths
from moses_ext.ini.support import PER_SENTENCE_PHRASES, PER_SENTENCE_RULES, TEXT_TABLE, is_known
from moses_ext.ini.xml_input import XmlInput
from moses_ext.lm.storage import is_kenlm_binary, read_arpa
from moses_ext.native import _core
from moses_ext.tables.filtering import FilteredTables
from moses_ext.tables.reading import GLUE_GRAMMAR, existing_file, read_pairs
from moses_ext.tables.sentence import SentenceTable
from moses_ext.util.parallel import thread_map
from tuning import Search, column_names

INI = "moses.ini"
INPUT = "input"
LANGUAGE_MODEL = "lm.arpa"
TABLES = "tables"
REORDERING = "reordering-table"
GLUE = "glue-grammar"
_TABLE_LIMIT, _PHRASE_LENGTH, _SPAN_OPTIONS = 20, 20, 5000  # Moses's defaults
# Moses prunes a user's table itself, and breaks ties in its own way, so more pairs are listed than it keeps.
_MARGIN = 3


class Stager:
    """`sentence_table` comes with each sentence. In an attached system it joins `base`, the user's first table."""

    def __init__(self, system: System, threads: int | None = None) -> None:
        self._system, self._ini, self._threads = system, system.ini, threads
        kinds = (PER_SENTENCE_PHRASES, PER_SENTENCE_RULES)
        self.sentence_table = next((f for f in self._ini.tables if f.kind in kinds and "path" not in f.args), None)
        self.base: Feature | None = None
        self._merged: tuple[Feature, Feature] | None = None
        if self.sentence_table and self._ini.fill(self.sentence_table):
            self.base = self._ini.first_table()
            if self._ini.hierarchical:
                # The chart decoder joins no tables, so there the two become one.
                self._merged = (self.base, self.sentence_table)

    def printed_names(self) -> dict[str, str]:
        """The columns that Moses's lists show under another name."""
        if not self._merged:
            return {}
        names = [name for feature in self._merged for name in self._ini.columns(feature)]
        return dict(zip(names, column_names(self._merged[0].name, len(names)), strict=True))

    def read_base(self, filtered: FilteredTables) -> _core.TextTable | None:
        """The pairs of the user's table, unless it is binarised."""
        if self.base is None or self.base.kind != TEXT_TABLE:
            return None
        path = self._system.path(self.base)
        if path is None:
            return None
        read = partial(read_pairs, width=len(self._ini.columns(self.base)), hierarchical=self._ini.hierarchical)
        try:
            return read(filtered.copy_of(path))
        except InputError:
            return read(path)  # fails too, and names the line in the user's own file

    def write_sentences(
        self, folder: Path, tables: Iterable[SentenceTable], weights: Mapping[str, float], base: _core.TextTable | None
    ) -> None:
        """The input, a table for each of its lines, and one reordering table for all."""
        pairs_of, hierarchical = self.pair_finder(weights, base), self._ini.hierarchical
        xml = XmlInput.of(self._ini)

        def write(numbered: tuple[int, SentenceTable]) -> tuple[str, list[_core.Candidates]]:
            """Returns the line of input, and the pairs that need reordering scores."""
            number, table = numbered
            line = xml.line(table.tokens, for_merged_table(self._ini, table.constraints))
            if not self.sentence_table or table.pairs is None:
                return line, []
            pairs = pairs_of(table.tokens, table.pairs)
            if hierarchical:
                (folder / TABLES / f"grammar.{number}.gz").write_bytes(gzip.compress(pairs.format(True), 1, mtime=0))
            else:
                (folder / TABLES / f"{number}.txt").write_bytes(self._phrase_lines(pairs))
            return line, [pairs, _equal_to_given(table, table.pairs)]

        (folder / TABLES if self.sentence_table else folder).mkdir(parents=True, exist_ok=True)
        has_reordering = self._supplies("LexicalReordering")
        with ExitStack() as stack:
            text, writer = stack.enter_context((folder / INPUT).open("wb")), _core.ReorderingWriter()
            reordering = stack.enter_context((folder / REORDERING).open("wb")) if has_reordering else None
            for line, reordered in thread_map(write, enumerate(tables), self._threads):
                text.write(f"{line}\n".encode())
                if reordering:
                    reordering.writelines(map(writer.format, reordered))
        if self._supplies(TEXT_TABLE):
            (folder / GLUE).write_text(GLUE_GRAMMAR)

    def ini(
        self, weights: Mapping[str, float], name_of: Callable[[Path], str], language_model: str, prefix: str = ""
    ) -> MosesIni:
        """For the files of `write_sentences` at `prefix`. `name_of` gives Moses's path to any other file."""
        ini = self._ini.with_column_weights(weights)
        if self._merged:
            ini = _merge(ini, *self._merged)
        ini = with_paths(ini, lambda word: name_of(located(word, self._system.folder)))
        paths = {
            PER_SENTENCE_PHRASES: f"{prefix}{TABLES}/",
            PER_SENTENCE_RULES: prefix + TABLES,
            "LexicalReordering": prefix + REORDERING,
            TEXT_TABLE: prefix + GLUE,
            "KENLM": language_model,
        }
        ini = ini.with_features(
            *(f.with_args({"path": paths[f.kind]}) for f in ini.features if f.kind in paths and "path" not in f.args)
        )
        if self.sentence_table and not ini.hierarchical:
            # This kind of table would keep its first pairs, not its best.
            ini = ini.with_features(ini.feature(self.sentence_table.name).without("fill").with_args({"table-limit": 0}))
            ini = replace(ini, sections={**ini.sections, **self._phrase_limits()})
        for name, lines in ini.sections.items():
            check_section_lines(name, lines)
        return ini.with_switches_set()

    def _supplies(self, kind: str) -> bool:
        """Whether a feature of this kind has no file yet."""
        return any(feature.kind == kind and "path" not in feature.args for feature in self._ini.features)

    def _phrase_limits(self) -> dict[str, list[str]]:
        """The sections that make Moses keep the pairs that table-limit would."""
        limit = self._limit or _SPAN_OPTIONS
        if self.base:
            return {"max-phrase-length": [str(limit)]} if self._join_would_prune else {}
        if self._language_models:
            return {}  # the tables are written pruned
        given = self._ini.integer("max-trans-opt-per-coverage", _SPAN_OPTIONS)
        return {"max-trans-opt-per-coverage": [str(min(limit, given or limit))]}

    @cached_property
    def _join_would_prune(self) -> bool:
        """Where it joins tables, Moses takes max-phrase-length for the number of pairs to keep, once there are twice
        as many. We then raise it, and keep longer phrases out of the joined table."""
        if self.base is None or self._ini.hierarchical:
            return False
        return self._limit == 0 or self._limit > 2 * self._max_span

    def _phrase_lines(self, pairs: _core.Candidates) -> bytes:
        text = pairs.format(False)
        if not self._join_would_prune:
            return text
        lines = text.splitlines(keepends=True)
        return b"".join(line for line in lines if line.partition(b"|||")[0].count(b" ") <= self._max_span)

    def pair_finder(
        self, weights: Mapping[str, float], base: _core.TextTable | None
    ) -> Callable[[Sequence[str], _core.Candidates], _core.Candidates]:
        """A function from a sentence's tokens and the pairs that it brings to the pairs that its file lists."""
        ini = self._ini
        base_is_binarised = self.base is not None and base is None
        if self.sentence_table is None or base_is_binarised:
            return lambda _, pairs: pairs
        layout, fill = FeatureLayout(ini), ini.fill(self.sentence_table)
        columns = layout.columns(self.base or self.sentence_table)
        scoring = None
        if self._language_models:
            scoring = layout.scoring(Search(dict(weights)), self._language_models)

        def pruned(pairs: _core.Candidates, limit: int) -> _core.Candidates:
            return scoring.prune(_core.TableUse(pairs, columns, limit)) if scoring else pairs

        def find(tokens: Sequence[str], sentence_pairs: _core.Candidates) -> _core.Candidates:
            if base is None:
                return pruned(sentence_pairs, self._limit)
            pairs = base.lookup(tokens, self._max_span)
            if ini.hierarchical:
                return pruned(pairs, self._limit).join(sentence_pairs, fill)
            # Moses reads the user's scores from the user's file.
            pairs = pruned(pairs, _MARGIN * self._limit)
            without_scores = pairs.with_columns(np.zeros((len(pairs), 0), np.float32), keep_table_scores=False)
            return without_scores.join(sentence_pairs, fill)

        return find

    @cached_property
    def _limit(self) -> int:
        table = self.base or self.sentence_table
        return self._ini.argument(table, "table-limit", _TABLE_LIMIT) if table else 0

    @cached_property
    def _max_span(self) -> int:
        section = "max-chart-span" if self._ini.hierarchical else "max-phrase-length"
        return self._ini.integer(section, _PHRASE_LENGTH, least=1)

    @cached_property
    def _language_models(self) -> _core.LanguageModels | None:
        """None if only Moses can score a pair as Moses does. Tables are then written whole, for Moses to prune."""
        paths = [self._system.path(feature) for feature in self._ini.features if feature.kind == "KENLM"]
        if not all(map(is_known, self._ini.features)) or len(paths) > _core.MAX_LANGUAGE_MODELS:
            return None
        if any(path and is_kenlm_binary(path) for path in paths):
            return None
        models = [read_arpa(existing_file(path)) if path else self._system.language_model for path in paths]
        return _core.LanguageModels([model for model in models if model])


def _equal_to_given(table: SentenceTable, pairs: _core.Candidates) -> _core.Candidates:
    """A given translation takes such a pair's reordering scores, even if the pair itself is pruned."""
    rows = {pairs.find(table.tokens[start:end], words) for start, end, words, _ in table.constraints.given}
    return pairs.select(np.array(sorted(rows - {-1}), np.int64))


def _merge(ini: MosesIni, base: Feature, context: Feature) -> MosesIni:
    """With one per-sentence grammar, which has the name of `base` and the scores of both."""
    weights = [*ini.weights[base.name], *ini.weights[context.name]]
    merged = base.without("path").with_args({"num-features": len(weights), "tuneable": "true"})
    ini = ini.without_table(context).with_features(replace(merged, kind=PER_SENTENCE_RULES))
    return replace(ini, weights={**ini.weights, base.name: weights})
