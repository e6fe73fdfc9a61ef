"""Named recipes for every command. A model remembers the one that it was trained with, and `tune` starts from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from moses_ext.errors import InputError
from tuning import TuningSettings


@dataclass(frozen=True)
class Preset:
    training: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `TrainingSettings`."""
    tuning: TuningSettings = field(default_factory=TuningSettings)
    flags: tuple[str, ...] = ()
    """Moses's flags for the search."""

    def tuning_settings(self, **changes: Any) -> TuningSettings:
        return replace(self.tuning, **changes)


PRESETS = {
    "default": Preset(),
    "best": Preset(
        training={"neural": ("forward", "r2l"), "neural_minutes": 53, "neural_epochs": None},
        tuning=TuningSettings(nbest=20),
    ),
    "low-resource": Preset(
        training={"respell": True, "align_stems": 4, "subwords": 1200}, tuning=TuningSettings(metric="chrf")
    ),
    "costa-jussa-2014": Preset(
        training={
            "context": ("dae",),
            "context_features": ("cosine",),
            "plain_context": True,
            "internal_test": 429,
            "provenance": False,
        },
        tuning=TuningSettings(scorer="mert", mbr=True, nbest=200),
        flags=("-drop-unknown",),
    ),
    "huang-2015": Preset(
        training={"context": (), "hierarchical": True, "empty_targets": True},
        tuning=TuningSettings.preset("huang-2015"),
        flags=("-stack", "20", "-cube-pruning-pop-limit", "50"),
    ),
}


def preset_name(typed: str | None) -> str:
    name = (typed or "default").strip().lower()
    if name not in PRESETS:
        raise InputError(f"There is no preset {typed!r}. Choose from {', '.join(PRESETS)}.")
    return name
