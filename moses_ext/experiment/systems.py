"""From a system's table in the file to the steps that give its translations of one corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from moses_ext.decoders.base import DecoderOptions
from moses_ext.decoders.embedded import MAX_NBEST
from moses_ext.decoders.support import check_supported
from moses_ext.errors import InputError
from moses_ext.experiment.corpora import DEV, HELD_OUT, INTERNAL, Corpus, blaming
from moses_ext.experiment.folder import Text
from moses_ext.experiment.source import Source, hint
from moses_ext.experiment.spec import ExperimentSpec, Recipe
from moses_ext.experiment.steps import Context, ModelStep, Neural, Train, Translate, Tune
from moses_ext.presets import PRESETS, preset_name
from moses_ext.training.initial_system import initial_ini
from moses_ext.training.settings import TrainingSettings


@dataclass(frozen=True)
class System:
    """`outputs` has, for each set, a text per run. A system with ready-made outputs has nothing else."""

    outputs: Mapping[str, Sequence[Text]]
    base: Train | None = None
    models: Sequence[ModelStep] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)


def given_system(source: Source, spec: ExperimentSpec, name: str, corpus: Corpus) -> System:
    """Its sets are named "set", or "corpus/set" where several corpora need telling apart."""
    outputs = {}
    for key, paths in (spec.systems[name].outputs or {}).items():
        with blaming(source, "systems", name, "outputs", key):
            corpus_name, set_name = _named_set(spec, name, key)
            if corpus_name == corpus.name:
                outputs[set_name] = [corpus.read_output(path, set_name) for path in paths]
    return System(outputs)


def _named_set(spec: ExperimentSpec, system: str, key: str) -> tuple[str, str]:
    sets = [
        (name, set_name)
        for name in spec.systems[system].corpora or spec.corpora
        for own in [spec.corpora[name]]
        for set_name in (*own.tests, *[DEV] * bool(own.dev), *[HELD_OUT] * bool(own.held_out))
    ]
    found = [pair for pair in sets if key in (pair[1], "/".join(pair))]
    if not found:
        raise InputError(f"there is no such set. {hint(key, dict.fromkeys(name for _, name in sets))}")
    if len(found) > 1:
        raise InputError(f'several corpora have this set. Write "{"/".join(found[0])}".')
    return found[0]


def built_system(source: Source, spec: ExperimentSpec, name: str, corpus: Corpus, options: DecoderOptions) -> System:
    recipe, key = _with_defaults(spec.defaults, spec.systems[name]), ("systems", name)
    for needed in ("train", *[DEV] * recipe["tune"]):
        if not getattr(corpus.spec, needed):
            raise source.error(("corpora", corpus.name, needed), f"this key is missing, and {name} needs it.")
    preset, decoder = preset_name(recipe["preset"]), recipe["decoder"] or options.decoder
    flags = (*PRESETS[preset].flags, *recipe["flags"], *options.flags)
    choice = {"rerank": True, **recipe["translation"]}
    late_flags = tuple(choice.pop("flags", ()))
    with blaming(source, *key, "training"):
        changes = {**recipe["training"], "tokenized": corpus.spec.tokenized, "internal_test": corpus.spec.internal_test}
        if changes.get("hierarchical") is False:
            changes.setdefault("empty_targets", False)
        training = TrainingSettings.from_preset(preset, **changes)
        if training.neural and not recipe["tune"]:
            raise InputError("neural models are of no use without tuning.")
    with blaming(source, *key, "tuning"):
        tuning = PRESETS[preset].tuning_settings(**recipe["tuning"])
        if tuning.nbest > MAX_NBEST:
            raise InputError(f"nbest is {tuning.nbest:,}, and the limit is {MAX_NBEST:,}.")
        if training.neural and tuning.in_search:
            raise InputError("neural models only rescore lists, so they do not go with in_search.")
    with blaming(source, *key, "flags"):
        ini = initial_ini(training.hierarchical, len(training.context) * len(training.context_features))
        ini = replace(ini, origin="the flags").with_flags((*flags, *late_flags))
        if decoder == "embedded":
            check_supported(ini)

    shape = "rules" if training.hierarchical else "phrases"
    base = Train(f"{corpus.name}: train ({shape})", corpus.languages, corpus.training_files, corpus.digests, training)
    untuned: ModelStep = base
    if training.context:
        untuned = Context(f"{corpus.name}: context ({', '.join(training.context)})", base, training)
    runs: dict[str, ModelStep] = {name: untuned}
    seeds = spec.systems[name].seeds or spec.seeds
    if recipe["tune"]:
        neural = _neural_steps(corpus, base, training)
        dev, held_out = (
            [own.source, *own.references] if (own := corpus.sets.get(role)) else [] for role in (DEV, HELD_OUT)
        )
        runs = {}
        for seed in seeds:
            run, settings = f"{name}, seed {seed}", replace(tuning, seed=seed)
            label = f"{corpus.name}: tune {run}"
            runs[run] = Tune(label, untuned, neural, dev, held_out, settings, preset, flags, decoder)

    sources = {n: own.source for n, own in corpus.sets.items() if spec.report.dev or n in corpus.test_names}
    if corpus.spec.internal_test:
        sources[INTERNAL] = base.internal("src")
    # A tuned model remembers the flags that it was tuned with.
    decoding = (choice, (*(() if recipe["tune"] else flags), *late_flags), decoder)
    outputs = {
        set_name: [
            Translate(f"{corpus.name}: translate {set_name} with {run}", model, text, set_name, *decoding).output
            for run, model in runs.items()
        ]
        for set_name, text in sources.items()
    }
    described = {
        "preset": preset,
        "training": training,
        "tuning": tuning if recipe["tune"] else None,
        "seeds": seeds if recipe["tune"] else [],
        "flags": list(flags),
        "translation": recipe["translation"],
        "decoder": decoder,
    }
    return System(outputs, base, list(runs.values()), described)


def _neural_steps(corpus: Corpus, base: Train, training: TrainingSettings) -> list[Neural]:
    return [
        Neural(
            f"{corpus.name}: neural model ({own.direction})",
            base,
            replace(training, neural=(own.direction,), neural_minutes=own.minutes),
        )
        for own in training.neural_settings()
    ]


def _with_defaults(defaults: Recipe, own: Recipe) -> dict[str, Any]:
    """Tables are merged key by key, and the system's flags follow the common ones."""
    common, stated = defaults.model_dump(exclude_unset=True), own.model_dump(exclude_unset=True)
    tables = {name: {**common.get(name, {}), **stated.get(name, {})} for name in ("training", "tuning", "translation")}
    return {**Recipe().model_dump(), **common, **stated, **tables, "flags": [*defaults.flags, *own.flags]}
