"""Source-context phrase tables and a non-linear tuner for Moses. docs/python.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING

from moses_ext.errors import DecoderError, InputError, ModelError, MosesExtError

if TYPE_CHECKING:
    from moses_ext.decoders.base import DecoderOptions
    from moses_ext.experiment import run_experiment
    from moses_ext.explanation.explaining import explain
    from moses_ext.explanation.similarity import similar
    from moses_ext.exporting.writing import write_tables
    from moses_ext.filling.filling import fill
    from moses_ext.model.opening import Model, verify
    from moses_ext.submission.submitting import submit
    from moses_ext.training.adding import add
    from moses_ext.training.attaching import attach
    from moses_ext.training.changes import add_neural
    from moses_ext.training.exports import export
    from moses_ext.training.ini_tuner import tune_ini
    from moses_ext.training.pipeline import train
    from moses_ext.training.settings import TrainingSettings
    from moses_ext.training.tuner import tune
    from moses_ext.translation.features import NbestFeature
    from moses_ext.translation.translator import Translator, translate

# Loaded on first use, so that importing the package costs nothing.
_HOMES = {
    "DecoderOptions": "decoders.base",
    "Model": "model.opening",
    "NbestFeature": "translation.features",
    "TrainingSettings": "training.settings",
    "Translator": "translation.translator",
    "add": "training.adding",
    "add_neural": "training.changes",
    "attach": "training.attaching",
    "export": "training.exports",
    "fill": "filling.filling",
    "write_tables": "exporting.writing",
    "explain": "explanation.explaining",
    "similar": "explanation.similarity",
    "run_experiment": "experiment",
    "submit": "submission.submitting",
    "verify": "model.opening",
    "train": "training.pipeline",
    "translate": "translation.translator",
    "tune": "training.tuner",
    "tune_ini": "training.ini_tuner",
}

__all__ = [
    "DecoderError",
    "DecoderOptions",
    "InputError",
    "Model",
    "ModelError",
    "MosesExtError",
    "NbestFeature",
    "TrainingSettings",
    "Translator",
    "add",
    "add_neural",
    "attach",
    "explain",
    "export",
    "fill",
    "run_experiment",
    "similar",
    "submit",
    "train",
    "translate",
    "tune",
    "tune_ini",
    "verify",
    "write_tables",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
