"""Writes every pair of a corpus index as one Moses table."""

import gzip
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from moses_ext.index.building import part_count
from moses_ext.index.lookup import CorpusIndex
from moses_ext.native._core import Candidates, PairTable, ReorderingWriter
from moses_ext.tables.conserving import ConservingFilter
from moses_ext.tables.provenance import Provenance
from moses_ext.tables.sentence import rule_type_counts
from moses_ext.util.parallel import thread_map
from moses_ext.util.progress import track

_SOURCES_PER_BLOCK = 20_000
_COMPRESSION = 3

PairFilter = ConservingFilter | None


def write_phrase_tables(
    index: CorpusIndex,
    pair_filter: PairFilter,
    phrases: Path,
    reordering: Path,
    threads: int | None,
    provenance: Provenance | None = None,
) -> None:
    """Both files are gzipped."""
    with _gzipped(phrases) as phrase_file, _gzipped(reordering) as reordering_file:
        for pairs in _all_pairs(index, pair_filter, f"Writing {phrases.name}", threads):
            scored = pairs.with_columns(provenance.scores(pairs)) if provenance else pairs
            phrase_file.write(scored.format(hierarchical=False, links=True))
            reordering_file.write(ReorderingWriter().format(pairs))


def write_rule_table(
    index: CorpusIndex, pair_filter: PairFilter, rules: Path, threads: int | None, provenance: Provenance | None = None
) -> None:
    """Gzipped, and with a column for each rule type."""
    with _gzipped(rules) as file:
        for pairs in _all_pairs(index, pair_filter, f"Writing {rules.name}", threads):
            added = rule_type_counts(pairs)
            if provenance:
                added = np.hstack([provenance.scores(pairs), added])
            file.write(pairs.with_columns(added).format(hierarchical=True, links=True))


def _gzipped(path: Path) -> gzip.GzipFile:
    return gzip.GzipFile(path, "wb", _COMPRESSION, mtime=0)


def _all_pairs(
    index: CorpusIndex, pair_filter: PairFilter, description: str, threads: int | None
) -> Iterator[Candidates]:
    extraction, parts = index.extraction, part_count(index.corpus, index.extraction, threads)
    is_limited = extraction.hierarchical or index.is_compact
    limit = extraction.pair_limit if is_limited else 0

    def extract(part: int) -> PairTable:
        return index.scorer.summarise_sources(part, parts, 1, limit)[0]

    source_words = pair_filter.weigh(index.source.words) if pair_filter else None
    for table in track(thread_map(extract, range(parts), threads), description, parts):
        for first in range(0, table.sources, _SOURCES_PER_BLOCK):
            pairs = Candidates.whole(table, index.source_vocabulary, first, first + _SOURCES_PER_BLOCK)
            yield pair_filter.apply(pairs, source_words) if pair_filter and source_words else pairs
