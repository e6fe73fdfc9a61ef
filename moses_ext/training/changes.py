"""Changes to a trained model: more sentence pairs, another context setting, neural models."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from moses_ext.alignment.links import Alignment, align
from moses_ext.errors import InputError
from moses_ext.index.building import build_index
from moses_ext.index.lookup import CorpusIndex
from moses_ext.ini.initial import TABLE, initial_ini
from moses_ext.lm.estimation import estimate_any_size
from moses_ext.lm.interpolation import interpolate
from moses_ext.lm.storage import load_language_model, save_language_model
from moses_ext.model.editing import editing
from moses_ext.model.opening import Model, StrPath
from moses_ext.text.numbered import NumberedText
from moses_ext.text.recasing import Recaser
from moses_ext.training.parts import build_context, build_neural
from moses_ext.training.preparation import CorpusFiles, PreparedCorpus, prepare
from moses_ext.training.settings import TrainingSettings
from moses_ext.util.progress import log

_OLD_PAIRS_PER_WORD, _FEWEST_OLD_PAIRS = 20, 2000


def add(
    model: StrPath,
    *,
    src: StrPath | None = None,
    tgt: StrPath | None = None,
    corpus: StrPath | None = None,
    alignment: StrPath | None = None,
    seed: int = 1,
    threads: int | None = None,
) -> Model:
    """Add sentence pairs. The encoders, the neural models and the tuning stay as they are."""
    with editing(Path(model)) as draft:
        old = Model(model)
        if old.manifest.attached:
            raise InputError(
                f"{old.folder} translates with your Moses system's own tables, which `add` does not change. "
                "Retrain that system, or make a model with `train`."
            )
        files, tokenisers = CorpusFiles.of(src, tgt, corpus, alignment), (old.source_tokeniser, old.target_tokeniser)
        new = prepare(files, (old.src_lang, old.tgt_lang), tokenisers, threads=threads)
        links, index = new.alignment or _align_beside(old.index, new, seed, threads), old.index
        source = NumberedText.of([*index.source, *new.source])
        target = NumberedText.of([*index.target, *new.target])
        starts = np.append(index.alignment.starts, links.starts[1:] + index.alignment.starts[-1])
        joined = Alignment(np.concatenate([index.alignment.links, links.links]), starts)
        build_index(source, target, joined, draft.new_part("index"), index.extraction, threads)
        for number, space in enumerate(old.spaces):
            space.extended(new.source, draft.new_part(f"context{number}"))
        if old.has("recaser"):
            Recaser.load(old.part("recaser")).updated(new.cased_target).save(draft.new_part("recaser"))
        if old.language_model and old.manifest.lm_from_corpus:
            estimated = estimate_any_size(target, old.language_model.order, draft.work)
            if old.manifest.lm_weight is not None:
                estimated = interpolate(estimated, load_language_model(old.part("mono-lm")), old.manifest.lm_weight)
            save_language_model(estimated, draft.new_part("lm"))
    log.info("Added %s pairs; %s now has %s.", f"{len(new.source):,}", old.folder, f"{len(source):,}")
    return Model(model)


def _align_beside(index: CorpusIndex, new: PreparedCorpus, seed: int, threads: int | None) -> Alignment:
    """A few pairs cannot be aligned alone, so old pairs that have their words join them."""
    random, rows = np.random.default_rng(seed), []
    for text, sentences in ((index.source, new.source), (index.target, new.target)):
        words = {word for sentence in sentences for word in sentence}
        positions = random.permutation(np.flatnonzero(np.array([word in words for word in text.words])[text.tokens]))
        positions = positions[np.argsort(text.tokens[positions], kind="stable")]
        nth = np.arange(len(positions)) - np.searchsorted(text.tokens[positions], text.tokens[positions])
        rows.append(np.searchsorted(text.starts, positions[nth < _OLD_PAIRS_PER_WORD], "right") - 1)
    old = np.unique(np.concatenate([*rows, random.permutation(len(index))[:_FEWEST_OLD_PAIRS]])).tolist()
    source, target = (
        [*new.source, *map(index.source.__getitem__, old)],
        [*new.target, *map(index.target.__getitem__, old)],
    )
    return align(source, target, threads=threads, seed=seed).select(np.arange(len(new.source)))


def add_neural(model: StrPath, settings: TrainingSettings | None = None, *, threads: int | None = None) -> Model:
    """Train the neural models of `settings` (by default a forward one) on the model's corpus, for `tune` to use."""
    settings = settings or TrainingSettings()
    with editing(Path(model)) as draft:
        index = Model(model).index
        chosen = replace(settings, neural=settings.neural or ("forward",))
        build_neural(draft, list(index.source), list(index.target), index.alignment, chosen, threads)
    return Model(model)


def set_context(model: StrPath, settings: TrainingSettings) -> Model:
    """Give a model that `train` built the context of `settings`, without indexing again. It must be tuned anew."""
    with editing(Path(model)) as draft:
        old = Model(model)
        if old.manifest.attached:
            raise InputError(f"To change the context of {old.folder}, run `attach` again.")
        build_context(draft, list(old.index.source), settings)
        ini = old.system(tuned=False).ini
        fresh = initial_ini(ini.hierarchical, len(settings.context) * len(settings.context_features))
        ini = replace(ini.with_features(fresh.feature(TABLE)), weights=fresh.weights)
        draft.drop_parts("tuning")
        draft.update(ini=ini.text(), tuned=None, preset=settings.preset)
    return Model(model)
