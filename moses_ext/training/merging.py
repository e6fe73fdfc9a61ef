"""Rebuilds a model's index, language model and other counts with more pairs. Its time follows the corpus."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from moses_ext.alignment.links import Alignment
from moses_ext.memory.journal import read_journal
from moses_ext.memory.origins import OriginList, Standing
from moses_ext.model.draft import Draft
from moses_ext.model.opening import Model
from moses_ext.text.fixed.recasing import Recaser
from moses_ext.text.fixed.tokenising import Tokeniser
from moses_ext.training.aligning_beside import aligned_beside
from moses_ext.training.corpus_files import CorpusFiles
from moses_ext.training.known_links import with_known_links
from moses_ext.training.language_models import add_language_model
from moses_ext.training.parts import Sentences, add_index, add_provenance, corpus_of
from moses_ext.training.preparation import FixedCorpus, Lines, RawCorpus, prepare_fixed, prepare_raw
from moses_ext.training.remembering import add_entries, add_origins
from moses_ext.training.selection import NoUsablePair, Selection
from moses_ext.training.subcorpora import subcorpora_of
from moses_ext.training.subword_parts import add_pairs_in_pieces
from moses_ext.training.unknown_words import add_unknown_words
from moses_ext.training.writing import add_segments, add_writing
from moses_ext.util.progress import log
from sentctx import SentenceSpace


def merge_journal(draft: Draft, seed: int, threads: int | None) -> None:
    """Take in the additions that wait in the journal. Those that come meanwhile stay there."""
    additions, end = read_journal(draft.folder / draft.manifest.journal, draft.manifest.merged_bytes)
    if not additions:
        return
    log.info("Merging %s added pairs into the model.", f"{len(additions):,}")
    old = Model.at(draft.folder, draft.manifest)
    if pairs := [addition for addition in additions if addition.source]:
        files = CorpusFiles.typed([pair.written for pair in pairs], "the additions")
        new = prepare_as(old, files, files.read(*old.manifest.languages), Selection(keep_noise=True), threads)
        if new:
            pairs = [pairs[row] for row in new.rows.tolist()]
            users_links = {row: pair.links for row, pair in enumerate(pairs) if pair.has_users_links}
            links = Alignment.without_links(len(pairs))
            if len(users_links) < len(pairs):
                links = aligned_beside(draft, old.index, new.source, new.target, seed, threads)
            add_origins(draft, OriginList.of(pair.origin for pair in pairs), old)
            _extend(draft, old, new, links.with_rows(users_links), [pair.corpus for pair in pairs], seed, threads)
    add_entries(draft, [entry for addition in additions for entry in addition.entries], old)
    draft.update(merged_bytes=end)


def merge_files(
    draft: Draft, files: CorpusFiles, lines: Lines, corpus: str, selection: Selection, seed: int, threads: int | None
) -> None:
    """Take in the `lines` that `files` gave, as a part of the model's `corpus`."""
    old = Model.at(draft.folder, draft.manifest)
    if new := prepare_as(old, files, lines, selection, threads):
        links = new.alignment or aligned_beside(draft, old.index, new.source, new.target, seed, threads)
        is_sound = selection.well_aligned(files, new.rows, new.source, new.target, links, threads)
        new, links = new.only(is_sound), links.select(is_sound)
        add_origins(draft, files.origins(Standing.CORRECTION).select(new.rows), old)
        _extend(draft, old, new, links, [corpus] * len(new.source), seed, threads)
    add_entries(draft, files.entries(Standing.CORRECTION), old)


def prepare_as(
    model: Model, files: CorpusFiles, lines: Lines, selection: Selection, threads: int | None
) -> RawCorpus | FixedCorpus | None:
    """New pairs are cut as the model's old ones were. None if they serve the memory alone."""
    languages = model.manifest.languages
    try:
        if model.has("writing"):
            return prepare_raw(files, lines, languages, selection, threads, model.reading_rules)
        source, target = (Tokeniser(language, model.manifest.tokenized) for language in languages)
        return prepare_fixed(files, lines, (source, target), selection, threads)
    except NoUsablePair:
        if not any(files.wordings()):
            raise
        return None


def _extend(
    draft: Draft,
    old: Model,
    new: RawCorpus | FixedCorpus,
    links: Alignment,
    corpora: Sequence[str],
    seed: int,
    threads: int | None,
) -> None:
    """`corpora` names the one that each new pair joins."""
    if isinstance(new, RawCorpus):
        links = with_known_links(links, new)
    grown = corpus_of(draft).followed_by(new.source, new.target, links)
    subcorpora = subcorpora_of(draft, len(old.index))
    labels = np.array(list(map(subcorpora.names.index, corpora)), np.uint8)
    subcorpora = replace(subcorpora, labels=np.append(subcorpora.labels, labels))
    add_provenance(draft, subcorpora)
    add_index(draft, grown, old.index.extraction, threads)
    for number, space in enumerate(old.spaces):
        inputs = old.manifest.part(f"context{number}").content(), grown.key
        draft.add_reusable_part(f"context{number}", inputs, partial(_extend_space, space, new.source))
    if isinstance(new, RawCorpus):
        add_segments(draft, new, old)
        add_writing(draft, new, grown, old)
        add_unknown_words(draft, new, grown, old)
    elif old.has("recaser"):
        draft.add_part("recaser", Recaser.load(old.part("recaser")).updated(new.cased_target).save)
    if old.language_model and old.manifest.lm_from_corpus:
        add_language_model(draft, grown.target, subcorpora, old.language_model.order)
    add_pairs_in_pieces(draft, old, new.source, new.target, links, seed, threads)
    log.info("Added %s pairs; %s now has %s.", f"{len(new.source):,}", old.folder, f"{len(grown.source):,}")


def _extend_space(space: SentenceSpace, sentences: Sentences, folder: Path) -> None:
    space.extended(sentences, folder)
