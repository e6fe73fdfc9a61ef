"""What the columns of a model's n-best lists stand for."""

from collections.abc import Sequence

from moses_ext.ini.initial import CONTEXT_TABLE, GLUE_TABLE, ORIENTATIONS, REORDERING_MODEL, TABLE
from moses_ext.model.opening import Model
from moses_ext.tables.columns import TRANSLATION_MEANINGS
from moses_ext.translation.features import OVERLAP_NAMES
from moses_ext.translation.neural_consensus import CONSENSUS_NAME
from moses_ext.translation.source_names import (
    MEMORY_MEANINGS,
    MEMORY_NAMES,
    NEURAL_SEARCH_MEANINGS,
    NEURAL_SEARCH_NAMES,
    PRETRAINED_MEANINGS,
    PRETRAINED_NAMES,
)
from moses_ext.translation.subword_source import SUBWORD_MEANINGS, SUBWORD_NAMES

_SINGLE_COLUMNS = {
    "LM0": "language model",
    "Distortion0": "distortion",
    "WordPenalty0": "word penalty",
    "PhrasePenalty0": "phrase penalty",
    "UnknownWordPenalty0": "unknown words",
    "NeuralForward": "neural model, left to right",
    "NeuralR2L": "neural model, right to left",
    "NeuralInverse": "neural model, target to source",
    CONSENSUS_NAME: "agreement with what the neural models like",
    **{name: f"{order}-grams shared with the nearest pairs" for order, name in enumerate(OVERLAP_NAMES, 1)},
    **dict(zip(MEMORY_NAMES, MEMORY_MEANINGS, strict=True)),
    **dict(zip(SUBWORD_NAMES, SUBWORD_MEANINGS, strict=True)),
    **dict(zip(NEURAL_SEARCH_NAMES, NEURAL_SEARCH_MEANINGS, strict=True)),
    **dict(zip(PRETRAINED_NAMES, PRETRAINED_MEANINGS, strict=True)),
}


def feature_meanings(model: Model) -> dict[str, str]:
    """By column name. A user's feature is taken for Moses's usual one only if it has as many columns."""
    by_feature: dict[str, Sequence[str]] = {REORDERING_MODEL: ORIENTATIONS}
    if model.manifest.attached:
        by_feature[TABLE] = TRANSLATION_MEANINGS
        by_feature[CONTEXT_TABLE] = model.columns.meanings()
    else:
        by_feature[TABLE] = model.columns.meanings()
    if model.columns.hierarchical:
        by_feature[GLUE_TABLE] = ["glue rules"]

    ini, meanings = model.system().ini, dict(_SINGLE_COLUMNS)
    for feature in ini.features:
        columns, texts = ini.columns(feature), by_feature.get(feature.name, ())
        if len(columns) == len(texts):
            meanings.update(zip(columns, texts, strict=True))
    return meanings
