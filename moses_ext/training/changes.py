"""Changes to a trained model: more sentence pairs, another context setting, neural models."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from moses_ext.errors import InputError
from moses_ext.index.lookup import CorpusIndex
from moses_ext.ini.initial import TABLE
from moses_ext.model.draft import Draft
from moses_ext.model.editing import editing
from moses_ext.model.opening import Model
from moses_ext.text.fixed.recasing import Recaser
from moses_ext.text.fixed.tokenising import Tokeniser
from moses_ext.text.languages import variant_of
from moses_ext.training.aligning_beside import aligned_beside
from moses_ext.training.corpus_files import CorpusFiles, Paths
from moses_ext.training.known_links import with_known_links
from moses_ext.training.language_models import add_language_model, stored_shares
from moses_ext.training.parts import (
    AlignedCorpus,
    Sentences,
    add_context,
    add_index,
    add_neural_models,
    add_pretrained,
    add_provenance,
)
from moses_ext.training.pipeline import set_initial_ini
from moses_ext.training.preparation import FixedCorpus, RawCorpus, prepare_fixed, prepare_raw
from moses_ext.training.selection import Selection
from moses_ext.training.settings import TrainingSettings
from moses_ext.training.subcorpora import Subcorpora, subcorpora_of
from moses_ext.training.subword_parts import add_pairs_in_pieces
from moses_ext.training.unknown_words import add_unknown_words
from moses_ext.training.writing import add_writing
from moses_ext.util.files import StrPath
from moses_ext.util.progress import log
from sentctx import SentenceSpace


def add(
    model: StrPath,
    *,
    src: Paths = None,
    tgt: Paths = None,
    corpus: Paths = None,
    alignment: Paths = None,
    src_lang: str | None = None,
    tgt_lang: str | None = None,
    name: str | None = None,
    keep_noise: bool = False,
    seed: int = 1,
    threads: int | None = None,
) -> Model:
    """Add sentence pairs. The encoders, the neural models and the tuning stay as they are.

    In a model of several corpora they join the one called `name`, by default the most trusted.
    """
    with editing(Path(model)) as draft:
        old = Model.at(draft.folder, draft.manifest)
        if old.manifest.attached:
            raise InputError(
                f"{old.folder} translates with your Moses system's own tables, which `add` does not change. "
                "Retrain that system, or make a model with `train`."
            )
        remembered = old.manifest.languages
        languages = variant_of(remembered[0], src_lang), variant_of(remembered[1], tgt_lang)
        subcorpora = subcorpora_of(draft, len(old.index))
        joined = _corpus_to_join(old, subcorpora, name)
        files, selection = CorpusFiles.of(src, tgt, corpus, alignment), Selection(keep_noise=keep_noise)
        new = _prepare_as(old, files, languages, selection, threads)
        links = new.alignment or aligned_beside(draft, old.index, new.source, new.target, seed, threads)
        is_sound = selection.well_aligned(files, new.rows, new.source, new.target, links)
        new, links = new.only(is_sound), links.select(is_sound)
        if isinstance(new, RawCorpus):
            links = with_known_links(links, new)
        grown = _corpus_of(draft).followed_by(new.source, new.target, links)
        subcorpora = subcorpora.followed_by(joined, len(new.source))
        add_provenance(draft, subcorpora)
        add_index(draft, grown, old.index.extraction, threads)
        for number, space in enumerate(old.spaces):
            inputs = old.manifest.part(f"context{number}").content(), grown.key
            draft.add_reusable_part(f"context{number}", inputs, partial(_extend_space, space, new.source))
        if isinstance(new, RawCorpus):
            add_writing(draft, new, grown, old)
            add_unknown_words(draft, new, grown, old)
        elif old.has("recaser"):
            draft.add_part("recaser", Recaser.load(old.part("recaser")).updated(new.cased_target).save)
        if old.language_model and old.manifest.lm_from_corpus:
            add_language_model(draft, grown.target, subcorpora, old.language_model.order)
        add_pairs_in_pieces(draft, old, new.source, new.target, links, seed, threads)
    log.info("Added %s pairs; %s now has %s.", f"{len(new.source):,}", old.folder, f"{len(grown.source):,}")
    return Model(model)


def add_neural(model: StrPath, settings: TrainingSettings | None = None, *, threads: int | None = None) -> Model:
    """Train the neural models of `settings` on the model's corpus, and add any pretrained one, for `tune` to use.

    If `settings` name neither, a forward model is trained.
    """
    settings = settings or TrainingSettings()
    with editing(Path(model)) as draft:
        if not (settings.neural or settings.pretrained):
            settings = replace(settings, neural=("forward",))
        corpus = _corpus_of(draft)
        add_pretrained(draft, settings)
        add_neural_models(draft, corpus, settings, threads)
    return Model(model)


def set_context(model: StrPath, settings: TrainingSettings) -> Model:
    """Give a model that `train` built the context of `settings`, without indexing again. It must be tuned anew."""
    with editing(Path(model)) as draft:
        if draft.manifest.attached:
            raise InputError(f"To change the context of {draft.folder}, run `attach` again.")
        hierarchical, corpus = Model.at(draft.folder, draft.manifest).columns.hierarchical, _corpus_of(draft)
        add_context(draft, list(corpus.source), corpus.key, settings)
        set_initial_ini(draft, hierarchical)
        draft.drop_parts("tuning")
        draft.update(tuned=None, subword_weights={}, preset=settings.preset)
    return Model(model)


def _prepare_as(
    model: Model, files: CorpusFiles, languages: tuple[str, str], selection: Selection, threads: int | None
) -> RawCorpus | FixedCorpus:
    """New pairs are cut as the model's old ones were."""
    lines = files.read(*languages)
    if model.has("writing"):
        return prepare_raw(files, lines, languages, selection, threads, model.reading_rules)
    source, target = (Tokeniser(language, model.manifest.tokenized) for language in languages)
    return prepare_fixed(files, lines, (source, target), selection, threads)


def _corpus_to_join(model: Model, subcorpora: Subcorpora, name: str | None) -> str:
    """The most trusted is the one with the largest share of the language model, else with the largest weight."""
    names = subcorpora.human_names
    if name is not None:
        if name not in names or not model.manifest.corpora:
            known = f"Choose from {', '.join(names)}" if model.manifest.corpora else "Leave out --name"
            raise InputError(f"{model.folder} has no corpus named {name!r}. {known}.")
        return name
    trust = stored_shares(model.part("lm")) if model.has("lm") else {}
    if not trust and model.manifest.tuned:
        weights = [model.manifest.tuned.weights[column] for column in model.columns.provenance_names(TABLE)]
        trust = dict(zip(model.manifest.corpora, weights, strict=True))
    return max(names, key=lambda name: trust.get(name, 0.0))


def _corpus_of(draft: Draft) -> AlignedCorpus:
    if "index" not in draft.manifest.parts:
        raise InputError(f"{draft.folder} was tuned from a plain moses.ini, and has no corpus. Use `attach`.")
    index = CorpusIndex(draft.path("index"))
    return AlignedCorpus(index.source, index.target, index.alignment)


def _extend_space(space: SentenceSpace, sentences: Sentences, folder: Path) -> None:
    space.extended(sentences, folder)
