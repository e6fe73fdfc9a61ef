"""From a system's table in the file to the steps that give its translations of one corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from moses_ext.decoders.base import DecoderOptions
from moses_ext.errors import InputError
from moses_ext.experiment.corpora import DEV, HELD_OUT, INTERNAL, Corpus, blaming
from moses_ext.experiment.folder import Text
from moses_ext.experiment.recipes import settings_of
from moses_ext.experiment.source import Source, hint
from moses_ext.experiment.spec import ExperimentSpec
from moses_ext.experiment.steps import Context, ModelStep, Neural, Train, Translate, Tune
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
    """The corpus and the set that a key of the system's `outputs` means."""
    sets = []
    for name in spec.systems[system].corpora or spec.corpora:
        corpus = spec.corpora[name]
        sets += [(name, test) for test in corpus.tests]
        if corpus.dev:
            sets.append((name, DEV))
        if corpus.held_out:
            sets.append((name, HELD_OUT))
    matching = [pair for pair in sets if key in (pair[1], "/".join(pair))]
    if not matching:
        raise InputError(f"there is no such set. {hint(key, dict.fromkeys(name for _, name in sets))}")
    if len(matching) > 1:
        raise InputError(f'several corpora have this set. Write "{"/".join(matching[0])}".')
    return matching[0]


def built_system(source: Source, spec: ExperimentSpec, name: str, corpus: Corpus, options: DecoderOptions) -> System:
    """The steps that train, tune once for each seed, and translate each set."""
    settings = settings_of(source, spec, name, corpus.spec, options)
    training, tuning, flags, decoder = settings.training, settings.tuning, settings.flags, settings.decoder
    needed_keys = ["train", DEV] if tuning else ["train"]
    for needed in needed_keys:
        if not getattr(corpus.spec, needed):
            raise source.error(("corpora", corpus.name, needed), f"this key is missing, and {name} needs it.")

    shape = "rules" if training.hierarchical else "phrases"
    files = {role: [path.absolute() for path in paths] for role, paths in corpus.training_files.items()}
    base = Train(f"{corpus.prefix}train ({shape})", corpus.languages, files, corpus.digests, training)
    untuned: ModelStep = base
    if training.context:
        untuned = Context(f"{corpus.prefix}context ({', '.join(training.context)})", base, training)
    runs: dict[str, ModelStep] = {}
    seeds = spec.systems[name].seeds or spec.seeds
    if tuning:
        neural = _neural_steps(corpus, base, training)
        held_out = corpus.tuning_texts(HELD_OUT)
        for seed in seeds:
            dev = corpus.tuning_texts(DEV, settings.dev_share, seed)
            run = f"{name}, seed {seed}"
            label = f"{corpus.prefix}tune {run}"
            seeded = replace(tuning, seed=seed)
            runs[run] = Tune(label, untuned, neural, dev, held_out, seeded, settings.preset, flags, decoder)
    else:
        runs[name] = untuned

    sources = {
        set_name: sentence_set.source
        for set_name, sentence_set in corpus.sets.items()
        if spec.report.dev or set_name in corpus.test_names
    }
    if corpus.spec.internal_test:
        sources[INTERNAL] = base.internal("src")
    choice = {"rerank": True, **settings.translation}
    late_flags = tuple(choice.pop("flags", ()))
    if not tuning:  # a tuned model remembers the flags that it was tuned with
        late_flags = (*flags, *late_flags)
    outputs = {
        set_name: [
            Translate(
                f"{corpus.prefix}translate {set_name} with {run}", model, text, set_name, choice, late_flags, decoder
            ).output
            for run, model in runs.items()
        ]
        for set_name, text in sources.items()
    }
    return System(outputs, base, list(runs.values()), {**settings.described(), "seeds": seeds if tuning else []})


def _neural_steps(corpus: Corpus, base: Train, training: TrainingSettings) -> list[Neural]:
    """Directions that share a budget are one step, so that they train side by side."""
    groups = [training.neural] if training.neural_minutes else [(direction,) for direction in training.neural]
    parts = {
        f"neural model ({', '.join(group)})": replace(training, neural=group, pretrained=None)
        for group in groups
        if group
    }
    if training.pretrained:
        parts["pretrained model"] = replace(training, neural=())
    return [Neural(corpus.prefix + label, base, settings) for label, settings in parts.items()]
