"""Source-context phrase tables and a non-linear tuner for Moses. docs/python.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING

from moses_ext.errors import DecoderError, InputError, ModelError, MosesExtError

if TYPE_CHECKING:
    from moses_ext.attaching import attach
    from moses_ext.decoders.base import DecoderOptions
    from moses_ext.experiment import run_experiment
    from moses_ext.explanation import explain
    from moses_ext.exporting import export, write_tables
    from moses_ext.features import NbestFeature
    from moses_ext.ini_tuning import tune_ini
    from moses_ext.model import Model
    from moses_ext.shared_task import submit
    from moses_ext.similarity import similar
    from moses_ext.training.changes import add, add_neural
    from moses_ext.training.pipeline import train
    from moses_ext.training.settings import TrainingSettings
    from moses_ext.translation import Translator, translate
    from moses_ext.tuner import tune

# Loaded on first use, so that importing the package costs nothing.
_HOMES = {
    "DecoderOptions": "decoders.base",
    "Model": "model",
    "NbestFeature": "features",
    "TrainingSettings": "training.settings",
    "Translator": "translation",
    "add": "training.changes",
    "add_neural": "training.changes",
    "attach": "attaching",
    "export": "exporting",
    "write_tables": "exporting",
    "explain": "explanation",
    "similar": "similarity",
    "run_experiment": "experiment",
    "submit": "shared_task",
    "train": "training.pipeline",
    "translate": "translation",
    "tune": "tuner",
    "tune_ini": "ini_tuning",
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
    "run_experiment",
    "similar",
    "submit",
    "train",
    "translate",
    "tune",
    "tune_ini",
    "write_tables",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
