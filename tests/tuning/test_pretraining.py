import numpy as np
import pytest

from tuning import TuningError, TuningSettings, corpus_bleu, tune
from tuning.inputs import Inputs
from tuning.pretraining import Pretrained
from tuning.scorer import DenseNetwork

WEIGHTS = {"a": 0.0, "b": 0.0, "c": 1.0}


def product(features):
    return features[:, 0] * features[:, 1]


def test_many_other_lists_teach_what_a_small_dev_set_cannot(made_up):
    dev, references = made_up(product, sentences=12)
    corpus = list(zip(*made_up(product, sentences=600, seed=2), strict=True))
    test, test_references = made_up(product, seed=1)

    def reached(count):
        settings = TuningSettings(iterations=1, corpus_lists=count, mbr=False)
        decode_corpus = (lambda search: corpus) if count else None
        scorer = tune(lambda search: dev, references, WEIGHTS, settings, decode_corpus=decode_corpus).scorer
        return corpus_bleu([nbest.hypotheses[scorer.choose(nbest)] for nbest in test], test_references)

    assert reached(600) > max(reached(0) + 3, 90)


def test_a_first_network_scores_alike_among_more_features():
    rng = np.random.default_rng(0)
    few, many = Inputs(("a", "b"), relative=True), Inputs(("b", "neural", "a"), relative=True)
    network = DenseNetwork(rng.normal(size=(4, few.width)), *rng.normal(size=(2, 4)), 0.5, rng.normal(size=few.width))
    values = rng.normal(size=(5, many.width))
    own = values[:, [2, 0, 3, 4, 5, 6, 7, 8, 11, 9]]
    assert Pretrained(few, network).on(many).score(values) == pytest.approx(network.score(own))
    with pytest.raises(TuningError, match="lists have b"):
        Pretrained(few, network).on(Inputs(("a",), relative=True))


@pytest.mark.parametrize("settings", [{"corpus_lists": 10**6}, {"corpus_lists": 5, "scorer": "mert"}])
def test_too_many_lists_or_another_trainer_are_refused(settings):
    with pytest.raises(TuningError, match="corpus_lists"):
        TuningSettings(**settings)
