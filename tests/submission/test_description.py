from dataclasses import replace

import numpy as np
import pytest

from moses_ext import DecoderOptions
from moses_ext.submission.description import describe
from moses_ext.translation.choice import make_choice
from moses_ext.translation.engine import Engine
from tuning import DenseNetwork, Scorer
from tuning.inputs import Inputs

ADDED = ("Neighbours0_0", "NeuralForward", "NeuralInverse")


@pytest.fixture(scope="module")
def engine(tuned):
    return Engine(tuned, DecoderOptions(threads=1))


def network(width, linear=(), hidden=(), output=1.0):
    """Two nodes, of which the second has no input. `linear` and `hidden` are the inputs that have a weight."""
    hidden_weights, linear_weights = np.zeros((2, width)), np.zeros(width)
    hidden_weights[0, list(hidden)] = linear_weights[list(linear)] = 1
    return DenseNetwork(hidden_weights, np.zeros(2), np.array([output, 1.0]), 0.0, linear_weights)


def reranked(engine, mbr=False, **weights):
    inputs = Inputs(ADDED, relative=True)
    scorer = Scorer(inputs, network(inputs.width, **weights) if weights else None)
    return describe(engine, replace(make_choice(engine), features=ADDED, scorer=scorer, mbr=mbr))


def test_a_reranker_that_tuning_rejected_is_not_claimed(engine):
    text = reranked(engine)
    assert "The search uses tuned linear weights." in text
    assert not any(word in text for word in ("network", "rerank", "neural", "overlap", "Bayes"))
    assert "20-best lists by minimum Bayes risk under BLEU" in reranked(engine, mbr=True)


def test_only_nodes_and_features_with_an_effect_are_named(engine):
    text = reranked(engine, hidden=[1], linear=[0])
    assert "A network with 1 hidden node (after Huang et al. 2015) reranks 20-best lists" in text
    assert "1 neural translation model," in text
    assert "overlap" in text
    assert "2 neural" in reranked(engine, hidden=[-1, -2])

    text = reranked(engine, hidden=[1], output=0.0, linear=[3, -1])
    assert "A linear scorer reranks" in text
    assert not any(word in text for word in ("network", "neural", "overlap"))


def test_a_network_in_the_search_does_not_also_rerank(engine):
    choice = make_choice(engine)
    names = tuple(choice.search.weights)
    dense = network(len(names), hidden=[0])
    text = describe(
        engine, replace(choice, search=replace(choice.search, network=dense), scorer=Scorer(Inputs(names), dense))
    )
    assert "ranks hypotheses in the search" in text
    assert "reranks" not in text


def test_context_counts_only_where_it_has_a_weight(engine):
    choice = replace(make_choice(engine), scorer=None)
    cosine, weighted = engine.model.columns.context_names("TranslationModel0")

    def without(*names):
        weights = choice.search.weights | dict.fromkeys(names, 0.0)
        return describe(engine, replace(choice, search=replace(choice.search, weights=weights)))

    assert "the largest cosine and a similarity-weighted p(e|f), under latent" in without()
    assert "2014): the largest cosine, under latent" in without(weighted)
    assert "Costa-jussà" not in without(cosine, weighted)


def test_an_untuned_system_says_so(untuned):
    engine = Engine(untuned, DecoderOptions(threads=1))
    assert describe(engine, make_choice(engine)).endswith("Its weights were not tuned with moses-ext.")
