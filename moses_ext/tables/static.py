"""Writes every pair of a corpus index as one Moses table."""

import gzip
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from moses_ext.index.building import part_count
from moses_ext.index.lookup import CorpusIndex
from moses_ext.native._core import Candidates, ReorderingWriter
from moses_ext.tables.sentence import RULE_TYPES
from moses_ext.util.parallel import thread_map
from moses_ext.util.progress import track

_SOURCES_PER_BLOCK = 20_000
_COMPRESSION = 3


def write_static_tables(index: CorpusIndex, table: Path, reordering: Path, threads: int | None) -> None:
    """Both files are gzipped. Rules get a column for each rule type, and no reordering table."""
    extraction, parts = index.extraction, part_count(index.corpus, threads)
    hierarchical = extraction.hierarchical
    limit = extraction.pair_limit if hierarchical or extraction.estimates(len(index)) else 0

    summaries = thread_map(lambda part: index.scorer.summarise_sources(part, parts, 1, limit)[0], range(parts), threads)
    with ExitStack() as stack:
        pair_file = stack.enter_context(gzip.GzipFile(table, "wb", _COMPRESSION, mtime=0))
        turns = None if hierarchical else stack.enter_context(gzip.GzipFile(reordering, "wb", _COMPRESSION, mtime=0))
        for found in track(summaries, f"Writing {table.name}", parts):
            for first in range(0, found.sources, _SOURCES_PER_BLOCK):
                pairs = Candidates.whole(found, index.source_vocabulary, first, first + _SOURCES_PER_BLOCK)
                if turns:
                    turns.write(ReorderingWriter().format(pairs))
                else:
                    pairs = pairs.with_columns(np.eye(len(RULE_TYPES), dtype=np.float32)[pairs.rule_types()])
                pair_file.write(pairs.format(hierarchical, links=True))
