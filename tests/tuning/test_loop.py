import json

import numpy as np
import pytest

from tuning import NbestList, Search, TuningError, TuningSettings, corpus_bleu, tune

NAMES = ("a", "b", "c")
UNTUNED = {"a": 0.5, "b": 0.5, "c": 3.0}


class Decoder:
    """Searches fixed candidates, and shows only the best few."""

    def __init__(self, candidates, fail_at=None):
        self.candidates, self.fail_at, self.searches = candidates, fail_at, []

    def __call__(self, search):
        if len(self.searches) == self.fail_at:
            raise KeyboardInterrupt
        self.searches.append(search)
        lists = []
        for own in self.candidates:
            linear = own.features @ [search.weights[name] for name in NAMES]
            totals = search.network.score(own.features) if search.network else linear
            lists.append(NbestList(own.hypotheses, own.features, totals, NAMES).take(np.argsort(-totals)[:4]))
        return lists


def translated(result, candidates, references):
    network = result.scorer.dense(NAMES) if result.in_search else None
    lists = Decoder(candidates)(Search(result.weights, network))
    return corpus_bleu([own.hypotheses[result.scorer.choose(own)] for own in lists], references)


def linear(features):
    return 3 * features[:, 0] - features[:, 1]


@pytest.mark.parametrize(
    "settings",
    [
        TuningSettings(),
        TuningSettings(scorer="mert"),
        TuningSettings(criterion="bw", l1=1e-4, iterations=3),
        TuningSettings.preset("huang-2015", iterations=3, in_search=False, l1=1e-4),
    ],
    ids=["default", "mert", "hinge", "the paper's reranker"],
)
def test_tunes_from_poor_weights(made_up, settings, tmp_path):
    candidates, references = made_up(linear, sentences=60)
    result = tune(Decoder(candidates), references, UNTUNED, settings, folder=tmp_path)
    assert result.iterations[0].weights == {"a": 0.125, "b": 0.125, "c": 0.75}
    assert result.iterations[-1].weights == pytest.approx({"a": 0.75, "b": -0.25, "c": 0}, abs=0.1)
    assert translated(result, *made_up(linear, seed=1)) > 95
    assert len(result.iterations) < 12

    log = json.loads((tmp_path / "log.json").read_text())
    best = max(log["iterations"], key=lambda iteration: iteration["dev_bleu"])
    assert (best["weights"], best["iteration"]) == (result.weights, log["best_iteration"])
    assert [path.name for path in tmp_path.iterdir()] == ["log.json"]


@pytest.mark.parametrize(
    "settings",
    [
        TuningSettings.preset("huang-2015", iterations=4, l1=1e-4),
        TuningSettings(in_search=True, relative=False, iterations=4),
    ],
    ids=["Algorithm 1", "expected BLEU"],
)
def test_a_network_in_the_search_finds_what_linear_weights_cannot(made_up, settings):
    def quality(features):
        return features[:, 0] * features[:, 1]

    candidates, references = made_up(quality, sentences=120)
    decoder = Decoder(candidates)
    result = tune(decoder, references, UNTUNED, settings)
    assert result.in_search
    assert (decoder.searches[0].network is not None) == settings.hinge
    assert len(decoder.searches) == 5
    assert translated(result, *made_up(quality, seed=1)) > 88


def test_a_killed_run_resumes_to_the_same_result(made_up, tmp_path):
    candidates, references = made_up(linear, sentences=30)
    settings = TuningSettings(scorer="mert", iterations=3, early_stop=False)
    whole = tune(Decoder(candidates), references, UNTUNED, settings)
    for key, decodings in [("same", 2), ("another source text", 4)]:
        with pytest.raises(KeyboardInterrupt):
            tune(Decoder(candidates, fail_at=2), references, UNTUNED, settings, folder=tmp_path, key="same")
        decoder = Decoder(candidates)
        resumed = tune(decoder, references, UNTUNED, settings, folder=tmp_path, key=key)
        assert len(decoder.searches) == decodings
        assert (resumed.weights, resumed.dev_bleu) == (whole.weights, whole.dev_bleu)


def test_extra_features_are_asked_for_once_and_reach_only_the_reranker(made_up):
    candidates, references = made_up(lambda x: np.sin(99 * x[:, 0]), sentences=60)
    calls = []

    def errors(lists):
        calls.append(lists)
        return [own.with_features(["errors"], [text.count("x") for text in own.hypotheses]) for own in lists]

    settings = TuningSettings(scorer="linear", iterations=2)
    result = tune(Decoder(candidates), references, UNTUNED, settings, extra_features=errors)
    assert (len(calls), tuple(result.weights), result.scorer.names) == (1, NAMES, (*NAMES, "errors"))
    assert result.dev_bleu > max(iteration.dev_bleu for iteration in result.iterations) + 5


def test_the_second_set_judges_but_does_not_train(made_up):
    training, references = made_up(lambda x: x[:, 0], sentences=30)
    contrary, _ = made_up(lambda x: -x[:, 0], sentences=30)
    settings = TuningSettings(scorer="mert", iterations=2)
    result = tune(Decoder(training + contrary), references * 2, UNTUNED, settings, held_out=30)
    assert result.iterations[-1].weights["a"] > 0.8
    assert result.weights == result.iterations[0].weights


def test_lists_that_teach_nothing_leave_the_weights_alone():
    lists = [NbestList([""], [[1, 2, 3]], [0], NAMES)]
    result = tune(lambda search: lists, [[""]], UNTUNED, TuningSettings(scorer="linear"))
    assert result.weights == {"a": 0.125, "b": 0.125, "c": 0.75}


def test_a_decoder_that_does_not_fit_is_refused(made_up):
    candidates, references = made_up(linear, sentences=3)
    with pytest.raises(TuningError, match="2 n-best lists for 3 references"):
        tune(lambda search: candidates[:2], references, UNTUNED)
    with pytest.raises(TuningError, match=r"\[a b\].*\[a b c\]"):
        tune(lambda search: candidates, references, {"a": 1, "b": 1})
