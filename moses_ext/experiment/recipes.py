"""A system's settings, from its preset, the file's defaults and its own table, checked against each other."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from moses_ext.decoders.base import DecoderOptions
from moses_ext.decoders.embedded import MAX_NBEST
from moses_ext.errors import InputError
from moses_ext.experiment.corpora import blaming
from moses_ext.experiment.source import Key, Source
from moses_ext.experiment.spec import CorpusSpec, ExperimentSpec, Recipe
from moses_ext.ini.initial import initial_ini
from moses_ext.ini.support import check_supported
from moses_ext.lm.storage import is_kenlm_binary
from moses_ext.neural.settings import FEATURE_NAMES
from moses_ext.tables.columns import TableColumns
from moses_ext.training.presets import PRESETS, preset_name
from moses_ext.training.settings import TrainingSettings
from moses_ext.translation.features import OVERLAP_NAMES
from tuning import TuningSettings


@dataclass(frozen=True)
class Settings:
    """`tuning` is None for a system that is not tuned. `flags` hold throughout, those in `translation` only there."""

    preset: str
    training: TrainingSettings
    tuning: TuningSettings | None
    flags: tuple[str, ...]
    translation: Mapping[str, Any]
    decoder: str
    dev_share: float

    def described(self) -> dict[str, Any]:
        values = asdict(self)
        del values["training"]["preset"]
        if self.tuning:
            del values["tuning"]["seed"]
        return values


def settings_of(
    source: Source, spec: ExperimentSpec, name: str, corpus: CorpusSpec, options: DecoderOptions
) -> Settings:
    try:
        return _checked(source, ("systems", name), _merged(spec.defaults, spec.systems[name]), corpus, options)
    except InputError as own:
        # A fault that the defaults have by themselves belongs to their line.
        try:
            _checked(source, ("defaults",), _merged(spec.defaults, Recipe()), corpus, options)
        except InputError as common:
            if str(common.__context__) == str(own.__context__):
                raise common from None
        raise


def _merged(defaults: Recipe, system: Recipe) -> dict[str, Any]:
    """Tables are merged key by key, and the system's flags follow the common ones."""
    common, stated = defaults.model_dump(exclude_unset=True), system.model_dump(exclude_unset=True)
    tables = {name: {**common.get(name, {}), **stated.get(name, {})} for name in ("training", "tuning", "translation")}
    return {**Recipe().model_dump(), **common, **stated, **tables, "flags": [*defaults.flags, *system.flags]}


def _checked(source: Source, key: Key, recipe: dict[str, Any], corpus: CorpusSpec, options: DecoderOptions) -> Settings:
    preset, decoder = preset_name(recipe["preset"]), recipe["decoder"] or options.decoder
    flags = (*PRESETS[preset].flags, *recipe["flags"], *options.flags)
    with blaming(source, *key, "training"):
        changes = {**recipe["training"], "tokenized": corpus.tokenized, "internal_test": corpus.internal_test}
        if changes.get("hierarchical") is False:
            changes.setdefault("empty_targets", False)
        training = TrainingSettings.from_preset(preset, **changes)
        if (training.neural or training.pretrained) and not recipe["tune"]:
            raise InputError("neural models are of no use without tuning.")
    with blaming(source, *key, "flags"):
        ini = initial_ini(TableColumns(training.context, training.context_features, training.hierarchical))
        ini = replace(ini, origin="the flags").with_flags((*flags, *recipe["translation"].get("flags", ())))
        if decoder == "embedded":
            check_supported(ini)
    with blaming(source, *key, "decoder"):
        if decoder == "embedded" and corpus.lm and is_kenlm_binary(corpus.lm):
            raise InputError(f"{corpus.lm} is a KenLM binary. Decode with moses or docker, or name an ARPA file.")
    with blaming(source, *key, "tuning"):
        tuning = PRESETS[preset].tuning_settings(**recipe["tuning"])
        if tuning.nbest > MAX_NBEST:
            raise InputError(f"nbest is {tuning.nbest:,}, and the limit is {MAX_NBEST:,}.")
        if (training.neural or training.pretrained) and tuning.in_search:
            raise InputError("neural models only work on finished lists, so they do not go with in_search.")
        names = [*ini.column_weights(), *(FEATURE_NAMES[direction] for direction in training.neural)]
        if training.context and not (training.plain_context or tuning.in_search):
            names += OVERLAP_NAMES
        tuning.check_features(names)
    tuned_with = tuning if recipe["tune"] else None
    return Settings(preset, training, tuned_with, flags, recipe["translation"], decoder, recipe["dev_share"])
