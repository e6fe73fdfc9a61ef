"""Small translation models, trained on the user's corpus, whose scores become n-best features."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from moses_ext.neural.settings import DIRECTIONS, NeuralSettings

if TYPE_CHECKING:
    from moses_ext.neural.model import NeuralModel
    from moses_ext.neural.training import train_neural

__all__ = ["DIRECTIONS", "NeuralModel", "NeuralSettings", "train_neural"]

_NEEDING_TORCH = {"NeuralModel": "model", "train_neural": "training"}


def __getattr__(name: str) -> Any:
    if name not in _NEEDING_TORCH:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_NEEDING_TORCH[name]}"), name)
