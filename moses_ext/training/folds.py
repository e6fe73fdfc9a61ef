"""N-best lists for training sentences, each from a model that was built without its fold of the corpus."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from moses_ext.decoders.base import DecoderOptions
from moses_ext.errors import InputError
from moses_ext.model.draft import Draft
from moses_ext.model.editing import editing
from moses_ext.model.opening import Model
from moses_ext.text.constraints import Sentence
from moses_ext.text.numbered import NumberedText
from moses_ext.training.language_models import add_language_model
from moses_ext.training.parts import AlignedCorpus, add_index, add_provenance
from moses_ext.training.subcorpora import Subcorpora, subcorpora_of
from moses_ext.translation.engine import Engine
from moses_ext.translation.remote import map_blocks
from moses_ext.util.parallel import blocks
from moses_ext.util.progress import log, track
from tuning import NbestList, Search, TuningSettings

Rows = NDArray[np.intp]

# A model that lacks more would make other mistakes than the whole one.
_LARGEST_FOLD = 0.1
# The others are built anew, or left out because they know the fold's translations.
_KEPT_ROLES = ("writing", "lm", "mono-lm", "kenlm")


class Folds:
    """Random parts of the draft's corpus, with `settings.corpus_lists` sentences in all."""

    def __init__(self, draft: Draft, settings: TuningSettings, options: DecoderOptions) -> None:
        if draft.manifest.attached:
            raise InputError("--corpus-lists needs a model from `train`. A Moses system's own tables hold every pair.")
        self._draft, self._settings, self._options = draft, settings, options

    def lists(self, search: Search) -> Iterator[tuple[NbestList, list[str]]]:
        """Each sentence's list under `search`, with its reference."""
        model = Model.at(self._draft.folder, self._draft.manifest)
        subcorpora = subcorpora_of(self._draft, len(model.index))
        folds = drawn_folds(model.index.source, subcorpora, self._settings.corpus_lists, self._settings.seed)
        self._draft.work.mkdir(exist_ok=True)
        for number, rows in enumerate(folds, 1):
            log.info("Building the model without fold %d of %d.", number, len(folds))
            with TemporaryDirectory(dir=self._draft.work) as name:
                unaware = model_without(model, subcorpora, rows, Path(name), self._options.threads)
                engine = Engine(unaware, self._options)
                sentences = blocks((tuple(model.index.source[row]) for row in rows.tolist()), engine.block_size)
                work = partial(_lists_of_block, search=search, settings=self._settings)
                lists = track(chain.from_iterable(map_blocks(engine, work, sentences)), "Decoding the fold", len(rows))
                for row, nbest in zip(rows.tolist(), lists, strict=True):
                    yield nbest, [" ".join(model.index.target[row])]


def drawn_folds(source: NumberedText, subcorpora: Subcorpora, wanted: int, seed: int) -> list[Rows]:
    """Of pairs that people translated, and whose source occurs once. Each corpus keeps its first pair."""
    copies = Counter(map(tuple, source))
    is_fit = np.array([copies[tuple(sentence)] == 1 for sentence in source])
    is_fit &= np.isin(subcorpora.labels, [subcorpora.names.index(name) for name in subcorpora.human_names])
    is_fit[np.unique(subcorpora.labels, return_index=True)[1]] = False
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(is_fit))[:wanted]
    if not len(rows):
        raise InputError("No pair of the corpus can be left out for --corpus-lists.")
    if len(rows) < wanted:
        log.info("The corpus has only %s sentences for --corpus-lists.", f"{len(rows):,}")
    fold_size = ceil(_LARGEST_FOLD * len(source))
    return [np.sort(fold) for fold in np.array_split(rows, ceil(len(rows) / fold_size))]


def model_without(model: Model, subcorpora: Subcorpora, fold: Rows, folder: Path, threads: int | None) -> Model:
    """Untuned. Its encoders are the model's own, which never see a translation."""
    index = model.index
    kept = np.delete(np.arange(len(index)), fold)
    source, target = ([side[row] for row in kept.tolist()] for side in (index.source, index.target))
    corpus = AlignedCorpus(NumberedText.of(source), NumberedText.of(target), index.alignment.select(kept))
    subcorpora = subcorpora.select(kept)
    with editing(folder, replace(model.manifest, tuned=None, subword_weights={})) as draft:
        for role in filter(model.has, _KEPT_ROLES):
            draft.share_part(role, model.absolute_folder, model.manifest.part(role))
        add_index(draft, corpus, index.extraction, threads)
        add_provenance(draft, subcorpora)
        for number, space in enumerate(model.spaces):
            draft.add_part(f"context{number}", partial(space.of_corpus, source))
        if model.language_model and model.manifest.lm_from_corpus:
            add_language_model(draft, corpus.target, subcorpora, model.language_model.order)
    return Model(folder)


def _lists_of_block(
    engine: Engine, sentences: Sequence[Sentence], search: Search, settings: TuningSettings
) -> list[NbestList]:
    decoded = engine.decode(engine.tables(sentences), search, settings.nbest)
    added_columns = [] if settings.in_search else engine.feature_names()
    return [candidates.nbest for candidates in engine.extend(decoded, added_columns)]
