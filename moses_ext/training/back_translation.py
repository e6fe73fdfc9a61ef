"""Sentence pairs from target text alone, by a system for the other direction (Bertoldi and Federico 2009).

That system is the corpus's own links read backwards, with Moses's usual weights. Its derivations give the new pairs
their links, so nothing is aligned again.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from moses_ext.alignment.links import Alignment
from moses_ext.decoders.base import System
from moses_ext.decoders.derivations import Links
from moses_ext.decoders.embedded import EmbeddedDecoder
from moses_ext.index.building import build_index
from moses_ext.index.lookup import CorpusIndex, Extraction
from moses_ext.ini.initial import initial_ini
from moses_ext.lm.estimation import estimate_any_size
from moses_ext.model.draft import Draft
from moses_ext.tables.columns import TableColumns
from moses_ext.tables.sentence import SentenceTable
from moses_ext.text.escaping import unescape
from moses_ext.text.limits import MAX_TRAINING_TOKENS
from moses_ext.text.numbered import NumberedText
from moses_ext.training.parts import AlignedCorpus, Sentences
from moses_ext.training.settings import TrainingSettings
from moses_ext.util.arrays import load_arrays, load_words, save_arrays, save_words
from moses_ext.util.checksums import fingerprint
from moses_ext.util.parallel import thread_map
from moses_ext.util.progress import log, track
from tuning import Search

# Decoding takes far longer than counting n-grams, so a large text is sampled.
_MOST_LINES = 200_000
_NARROW_SEARCH = ["-cube-pruning-pop-limit", "50", "-stack", "50"]


def back_translated(
    draft: Draft, corpus: AlignedCorpus, mono: NumberedText, settings: TrainingSettings, threads: int | None
) -> tuple[Sentences, Sentences, Alignment]:
    """Source, target and links for the distinct lines of `mono` that are fit to train on. A rerun reuses them."""
    targets = _chosen_lines(mono)

    def build(folder: Path) -> None:
        sources, links = [], {}
        for row, (source, row_links) in enumerate(_translations(draft, corpus, targets, settings, threads)):
            fits = len(source) <= MAX_TRAINING_TOKENS
            sources.append(" ".join(source) if fits else "")
            links[row] = row_links if fits else []
        alignment = Alignment.without_links(len(targets)).with_rows(links)
        save_words(folder / "sources.txt", sources)
        save_arrays(folder, {"links": alignment.links, "starts": alignment.starts})

    key = fingerprint(corpus.key, mono, settings.lm_order, settings.rule_limit)
    folder = draft.intermediate("back-translation", key, build)
    sources, stored = load_words(folder / "sources.txt"), load_arrays(folder)
    rows = [row for row, source in enumerate(sources) if source]
    log.info("Back-translated %s of the %s monolingual lines.", f"{len(rows):,}", f"{len(mono):,}")
    links = Alignment(stored["links"], stored["starts"]).select(rows)
    return [sources[row].split(" ") for row in rows], [targets[row] for row in rows], links


def as_lines(sentences: Sentences) -> list[str]:
    """Readable, though not as anybody would write them."""
    return [unescape(" ".join(tokens)) for tokens in sentences]


def _chosen_lines(mono: NumberedText) -> list[Sequence[str]]:
    rows = np.flatnonzero(np.diff(mono.starts) - 1 <= MAX_TRAINING_TOKENS)
    if len(rows) > _MOST_LINES:
        rows = rows[np.arange(_MOST_LINES) * len(rows) // _MOST_LINES]
    return list(dict.fromkeys(tuple(mono[row]) for row in rows.tolist()))


def _translations(
    draft: Draft, corpus: AlignedCorpus, targets: Sentences, settings: TrainingSettings, threads: int | None
) -> Iterator[tuple[list[str], Links]]:
    """For each target its source, and the links from that to the target."""
    ini = initial_ini(TableColumns((), (), hierarchical=False)).with_flags(_NARROW_SEARCH)
    system = System(ini, language_model=estimate_any_size(corpus.source, settings.lm_order, draft.work))
    search = EmbeddedDecoder(system, threads=1).searcher(Search(ini.column_weights()), nbest=1)

    def translate(index: CorpusIndex, tokens: Sequence[str]) -> tuple[list[str], Links]:
        decoded = search((0, SentenceTable(tokens, index.lookup(tokens))))
        return decoded.nbest.hypotheses[0].split(" "), [(made, given) for given, made in decoded.links(0)]

    draft.work.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=draft.work) as name:
        extraction = Extraction(pair_limit=settings.rule_limit)
        build_index(corpus.target, corpus.source, corpus.alignment.reversed(), Path(name), extraction, threads)
        translations = thread_map(partial(translate, CorpusIndex(Path(name))), targets, threads)
        yield from track(translations, "Back-translating", len(targets))
