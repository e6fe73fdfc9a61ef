"""Changes to a trained model: another context setting, neural models."""

from dataclasses import replace
from pathlib import Path

from moses_ext.errors import InputError
from moses_ext.index.lookup import Extraction
from moses_ext.model.editing import editing
from moses_ext.model.opening import Model
from moses_ext.training.merging import merge_journal
from moses_ext.training.parts import add_context, add_neural_models, add_pretrained, corpus_of
from moses_ext.training.pipeline import set_initial_ini
from moses_ext.training.settings import TrainingSettings
from moses_ext.util.files import StrPath


def add_neural(model: StrPath, settings: TrainingSettings | None = None, *, threads: int | None = None) -> Model:
    """Train the neural models of `settings` on the model's corpus, and add any pretrained one, for `tune` to use.

    If `settings` name neither, a forward model is trained.
    """
    settings = settings or TrainingSettings()
    with editing(Path(model)) as draft:
        if not (settings.neural or settings.pretrained):
            settings = replace(settings, neural=("forward",))
        merge_journal(draft, settings.seed, threads)
        corpus = corpus_of(draft)
        add_pretrained(draft, settings)
        add_neural_models(draft, corpus, settings, threads)
    return Model(model)


def set_context(model: StrPath, settings: TrainingSettings) -> Model:
    """Give a model that `train` built the context of `settings`, without indexing again. It must be tuned anew."""
    with editing(Path(model)) as draft:
        if draft.manifest.attached:
            raise InputError(f"To change the context of {draft.folder}, run `attach` again.")
        hierarchical, corpus = Model.at(draft.folder, draft.manifest).columns.hierarchical, corpus_of(draft)
        limit = Extraction.load(draft.path("index")).pair_limit
        add_context(draft, corpus.source, corpus.key, replace(settings, rule_limit=limit))
        set_initial_ini(draft, hierarchical)
        draft.drop_parts("tuning")
        draft.update(tuned=None, subword_weights={}, preset=settings.preset)
    return Model(model)
