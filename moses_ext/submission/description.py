"""The system description. It goes into papers, so it is read from the stored weights, not from what was asked for."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from moses_ext.evaluation import METRICS
from moses_ext.ini.initial import context_feature_names
from moses_ext.model.opening import Model
from moses_ext.translation.choice import Choice
from moses_ext.translation.engine import Engine
from moses_ext.translation.features import OVERLAP_NAMES
from moses_ext.translation.source_names import MEMORY_NAMES, NEURAL_SEARCH_NAMES, PRETRAINED_NAMES
from moses_ext.translation.subword_source import SUBWORD_NAMES
from tuning import DenseNetwork, Scorer

_ENCODERS = {"lsi": "latent semantic indexing", "dae": "a deep autoencoder", "tfidf": "TF-IDF"}
_CONTEXT_FEATURES = {"cosine": "the largest cosine", "weighted": "a similarity-weighted p(e|f)"}
_NEURAL_PREFIX = "Neural"


def describe(engine: Engine, choice: Choice) -> str:
    """What happens to a sentence under `choice`. A part that has no effect on the output is not named."""
    model = engine.model
    effective = _effective_features(choice)
    sentences = [
        *_system(engine),
        *_context(model, effective),
        *_search(model, choice),
        *_memory(engine, choice),
        *_subwords(model, choice),
        *_neural_sources(model, choice),
        *_reranking(choice, effective),
    ]
    if choice.mbr and choice.nbest > 1:
        metric = METRICS[choice.metric]
        sentences.append(f"The output is chosen from {choice.nbest}-best lists by minimum Bayes risk under {metric}.")
    if model.dev_bleu is not None and model.scorer:
        sentences.append(
            f"In tuning, {model.scorer.metric.label} on the tokenised development set was {model.dev_bleu:.2f}."
        )
    return " ".join(sentences)


def _system(engine: Engine) -> list[str]:
    model, ini = engine.model, engine.system.ini
    kind = "hierarchical" if ini.hierarchical else "phrase-based"
    corpus = f", trained on {len(model.pairs):,} sentence pairs" if model.has("index") else ""
    decoder = "the decoder embedded in moses-ext" if engine.embedded else "Moses"
    sentences = [f"A {kind} system for {model.src_lang}-{model.tgt_lang}{corpus}, decoded with {decoder}."]
    if model.language_model:
        mixed = "" if model.manifest.lm_weight is None else ", interpolated with one of monolingual text"
        sentences.append(f"It has a {model.language_model.order}-gram language model{mixed}.")
    if ini.switch("drop-unknown"):
        sentences.append("Unknown words are dropped.")
    return sentences


def _context(model: Model, effective: set[str]) -> list[str]:
    names = context_feature_names(model.columns)
    features_by_encoder: dict[str, list[str]] = {}
    for name, column in zip(names, model.columns.context, strict=True):
        if name in effective:
            encoder = _ENCODERS.get(column.encoder, column.encoder.removeprefix("st:"))
            features_by_encoder.setdefault(encoder, []).append(_CONTEXT_FEATURES[column.feature])
    if not features_by_encoder:
        return []
    scores = "; ".join(
        f"{' and '.join(features)}, under {encoder}" for encoder, features in features_by_encoder.items()
    )
    return [
        "Each input sentence has its own table, whose pairs are scored by how like the input their training "
        f"sentences are (Costa-jussà et al. 2014): {scores}."
    ]


def _search(model: Model, choice: Choice) -> list[str]:
    tuned = model.manifest.tuned
    if not tuned:
        return ["Its weights were not tuned with moses-ext."]
    if choice.search.network and _active_nodes(choice.search.network).any():
        return [f"{_network_name(choice.search.network)} ranks hypotheses in the search."]
    if tuned.settings["scorer"] == "mert":
        return ["Its weights are tuned with MERT."]
    return ["The search uses tuned linear weights."]


def _memory(engine: Engine, choice: Choice) -> list[str]:
    sentences = []
    if engine.options.memory and not engine.model.memory.is_empty:
        sentences.append("A source that its translation memory has gets the stored translation.")
    if engine.options.memory and MEMORY_NAMES[0] in choice.features and choice.scorer and choice.scorer.network:
        sentences.append("The translations of near matches in the corpus are repaired, and join the lists.")
    if choice.glossary:
        sentences.append(f"The output is held to a glossary of {len(choice.glossary.terms):,} entries.")
    return sentences


def _subwords(model: Model, choice: Choice) -> list[str]:
    if SUBWORD_NAMES[0] not in choice.features:
        return []
    return [
        f"A second system on up to {model.manifest.subwords:,} byte-pair subwords (Sennrich et al. 2016), "
        "from the same corpus, adds its translations to the lists."
    ]


def _neural_sources(model: Model, choice: Choice) -> list[str]:
    if not (choice.scorer and choice.scorer.network):
        return []
    sentences = []
    if NEURAL_SEARCH_NAMES[0] in choice.features:
        sentences.append(
            "Neural models of the same corpus add their own translations to the lists, by beam search alone and guided "
            "by the lists' n-gram posteriors (Stahlberg et al. 2017)."
        )
        if any(neural.parts.examples for neural in model.neural_models):
            sentences.append("They read the translations of the nearest training sentences (Bulté and Tezcan 2019).")
    if model.pretrained and PRETRAINED_NAMES[0] in choice.features:
        name = model.pretrained.usage.name
        sentences.append(
            f"The system is unconstrained: the pretrained model {name} adds its translations to the lists."
        )
    return sentences


def _reranking(choice: Choice, effective: set[str]) -> list[str]:
    network = choice.scorer.network if choice.scorer else None
    if network is None or choice.nbest == 1 or _is_same(network, choice.search.network):
        return []
    scorer = _network_name(network) if _active_nodes(network).any() else "A linear scorer"
    sentences = [f"{scorer} reranks {choice.nbest}-best lists."]
    added = [name for name in choice.features if name in effective]
    if any(name in OVERLAP_NAMES for name in added):
        sentences.append("It sees the n-gram overlap with the translations of the nearest training sentences.")
    if choice.scorer and choice.scorer.inputs.reliability:
        sentences.append("It sees weights of words and of character n-grams, tuned on the development set.")
    if neural := sum(name.startswith(_NEURAL_PREFIX) for name in added):
        models = "1 neural translation model" if neural == 1 else f"{neural} neural translation models"
        sentences.append(f"It sees the scores of {models}, trained on the same corpus.")
    return sentences


def _network_name(network: DenseNetwork) -> str:
    nodes = _active_nodes(network).sum()
    return f"A network with {nodes} hidden node{'s' if nodes > 1 else ''} (after Huang et al. 2015)"


def _effective_features(choice: Choice) -> set[str]:
    """The columns whose values can change the output."""
    search = choice.search
    if search.network:
        effective = _named(tuple(search.weights), _used_inputs(search.network))
    else:
        effective = {name for name, weight in search.weights.items() if weight}
    if choice.scorer and choice.nbest > 1:
        effective |= _features_seen_by(choice.scorer)
    return effective


def _features_seen_by(scorer: Scorer) -> set[str]:
    if scorer.network is None:
        return set()
    inputs = scorer.inputs
    seen = _named(inputs.features, _used_inputs(scorer.network))
    if inputs.relative:
        # A feature's mean over the list is the same for every entry, so it acts only through a hidden node.
        through_nodes = scorer.network.hidden_weights[_active_nodes(scorer.network)].any(axis=0)
        seen |= _named(inputs.names, through_nodes[-len(inputs.names) :])
    return seen


def _active_nodes(network: DenseNetwork) -> np.ndarray:
    """bool[H]: the hidden nodes that have an input and reach the output."""
    return network.hidden_weights.any(axis=1) & (network.output_weights != 0)


def _used_inputs(network: DenseNetwork) -> np.ndarray:
    """bool[F]."""
    return network.hidden_weights[_active_nodes(network)].any(axis=0) | (network.linear_weights != 0)


def _named(names: Sequence[str], used: np.ndarray) -> set[str]:
    """`names` are those of the first inputs."""
    return {name for name, is_used in zip(names, used, strict=False) if is_used}


def _is_same(network: DenseNetwork, other: DenseNetwork | None) -> bool:
    """A network that ranked the search leaves the order of its lists as it is."""
    return other is not None and all(map(np.array_equal, asdict(network).values(), asdict(other).values()))
