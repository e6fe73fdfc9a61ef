import json

import numpy as np
import pytest

from tuning import NbestList, Search, TuningError, TuningSettings, corpus_bleu, tune
from tuning.metrics.bleu import Bleu

NAMES = ("a", "b", "c")
UNTUNED = {"a": 0.5, "b": 0.5, "c": 3.0}


class RenamedBleu(Bleu):
    name = "renamed"


class Decoder:
    """Searches fixed candidates, and shows only the best few."""

    def __init__(self, candidates, fail_at=None):
        self.candidates, self.fail_at, self.searches = candidates, fail_at, []

    def __call__(self, search):
        if len(self.searches) == self.fail_at:
            raise KeyboardInterrupt
        self.searches.append(search)
        lists = []
        for nbest in self.candidates:
            linear = nbest.features @ [search.weights[name] for name in NAMES]
            totals = search.network.score(nbest.features) if search.network else linear
            lists.append(NbestList(nbest.hypotheses, nbest.features, totals, NAMES).take(np.argsort(-totals)[:4]))
        return lists


def translated(result, candidates, references):
    network = result.scorer.dense(NAMES) if result.in_search else None
    lists = Decoder(candidates)(Search(result.weights, network))
    return corpus_bleu([nbest.hypotheses[result.scorer.choose(nbest)] for nbest in lists], references)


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
    kept, highest = log["iterations"][log["best_iteration"]], max(one["dev_bleu"] for one in log["iterations"])
    assert kept["weights"] == result.weights
    if settings == TuningSettings():
        assert kept == log["iterations"][-1]
    else:
        assert kept["dev_bleu"] == highest
    assert [path.name for path in tmp_path.iterdir()] == ["log.json"]


@pytest.mark.parametrize(
    ("right", "kept"), [([50, 100, 99], 2), ([50, 100, 90], 1), ([100, 99, 99], 0)], ids=["luck", "worse", "no gain"]
)
def test_a_later_iteration_is_kept_unless_it_is_clearly_worse(right, kept):
    """In each iteration, the decoder gets so many of 100 sentences right."""
    references, counts = [["a b c d"]] * 100, iter(right)

    def decode(search):
        count = next(counts)
        texts = ["a b c d"] * count + ["w x y z"] * (100 - count)
        return [NbestList([text, "a b y z"], np.eye(2, 3), np.array([1.0, 0.0]), NAMES) for text in texts]

    settings = TuningSettings(scorer="linear", iterations=2, early_stop=False)
    result = tune(decode, references, UNTUNED, settings)
    assert [iteration.weights == result.weights for iteration in result.iterations].index(True) == kept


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


@pytest.mark.parametrize("order", ["C", "F"])
def test_resumed_lists_are_summed_in_the_order_of_fresh_ones(tmp_path, order):
    random, names = np.random.default_rng(1), tuple("abcdefghijklmnopqrst")
    lengths = np.arange(5, 25)
    texts = [" ".join(random.choice(list("uvw"), length)) for length in lengths]
    features = random.normal(size=(30, len(texts), len(names)))
    features[:, :, 0] = lengths
    lists = [NbestList(texts, np.array(own, np.float32, order=order), own.sum(1), names) for own in features]
    references, untuned = [[text] for text in random.choice(texts, len(lists))], dict.fromkeys(names, 1.0)
    settings = TuningSettings(iterations=1)
    whole = tune(lambda search: lists, references, untuned, settings)
    with pytest.raises(KeyboardInterrupt):
        tune(lambda search: lists, references, untuned, settings, folder=tmp_path, track=interrupted_in_the_last_fit)
    resumed = tune(lambda search: pytest.fail("decoded again"), references, untuned, settings, folder=tmp_path)
    assert [step.weights for step in resumed.iterations] == [step.weights for step in whole.iterations]


def interrupted_in_the_last_fit(items, description, total=None):
    if description == "Comparing the entries":
        raise KeyboardInterrupt
    return items


@pytest.fixture
def rerun(made_up, tmp_path):
    """Interrupts a run once all its lists are made. Gives a function that runs it again with changes."""
    candidates, references = made_up(linear, sentences=4)
    foreign = NbestList(["w0_0"], [[1]], [0], ("match",))

    def run(feature="old", weights=UNTUNED, **options):
        decoder, extensions = Decoder(candidates), []

        def extend(lists):
            extensions.append(feature)
            return [nbest.with_features([feature], np.arange(len(nbest))).joined(foreign) for nbest in lists]

        settings = TuningSettings(scorer="linear", iterations=1)
        result = tune(decoder, references, weights, settings, extra_features=extend, folder=tmp_path, **options)
        assert result.scorer.names == (*NAMES, feature, "match")
        assert result.scorer.inputs.optional == {*result.scorer.names, "(total)"}
        return len(decoder.searches), len(extensions)

    def interrupt(**options):
        with pytest.raises(KeyboardInterrupt):
            run(track=interrupted_in_the_last_fit, **options)
        return run

    return interrupt


@pytest.mark.parametrize(
    ("first", "second", "decodings", "extensions"),
    [
        ({"extra_key": "old"}, {"extra_key": "old"}, 0, 0),
        ({"extra_key": "old"}, {"extra_key": "new", "feature": "new"}, 0, 1),
        ({}, {"feature": "new"}, 0, 1),
        ({"extra_key": "old"}, {"extra_key": "old", "weights": {"a": 1, "b": 2, "c": 3}}, 2, 1),
        ({"extra_key": "old"}, {"extra_key": "old", "metric": RenamedBleu()}, 2, 1),
    ],
    ids=["nothing", "the feature", "the feature, without a key", "the initial weights", "the metric"],
)
def test_a_rerun_makes_again_what_a_change_shapes(rerun, first, second, decodings, extensions):
    assert rerun(**first)(**second) == (decodings, extensions)


def test_a_checkpoint_that_is_damaged_at_the_same_size_is_made_again(rerun, tmp_path):
    run = rerun(extra_key="old")
    path = tmp_path / "checkpoint-0.safetensors"
    path.write_bytes(path.read_bytes().replace(b'"a", "b"', b'"b", "a"'))
    assert run(extra_key="old") == (1, 0)


def test_extra_features_are_asked_for_once_and_reach_only_the_reranker(made_up):
    candidates, references = made_up(lambda x: np.sin(99 * x[:, 0]), sentences=60)
    right_words = {word for texts in references for text in texts for word in text.split()}
    calls = []

    def wrong_words(text):
        return sum(word not in right_words for word in text.split())

    def errors(lists):
        calls.append(lists)
        return [nbest.with_features(["errors"], list(map(wrong_words, nbest.hypotheses))) for nbest in lists]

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


def test_the_seed_varies_the_search_weights(made_up):
    candidates, references = made_up(linear, sentences=30)

    def weights(seed):
        settings = TuningSettings(scorer="linear", iterations=3, seed=seed)
        return tune(Decoder(candidates), references, UNTUNED, settings).weights

    assert weights(1) == weights(1) != weights(2)


def without_b(decode):
    def decode_without(search):
        lists = decode(Search({**search.weights, "b": 0.0}))
        return [NbestList(one.hypotheses, one.columns(("a", "c")), one.totals, ("a", "c")) for one in lists]

    return decode_without


@pytest.mark.parametrize("mbr", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_a_useless_feature_on_trial_never_lowers_merts_dev_score(made_up, seed, mbr):
    noise = np.random.default_rng(seed)
    candidates, references = made_up(lambda x: x[:, 0] + noise.normal(size=len(x)), sentences=25, seed=seed)
    settings = TuningSettings(scorer="mert", iterations=2, seed=seed, mbr=mbr)
    plain = tune(without_b(Decoder(candidates)), references, {"a": 0.5, "c": 3.0}, settings)
    tried = tune(Decoder(candidates), references, UNTUNED, settings, on_trial=["b"])
    first_stage = tried.iterations[: len(plain.iterations)]
    assert [one.weights for one in first_stage] == [{**one.weights, "b": 0} for one in plain.iterations]
    assert tried.dev_bleu >= plain.dev_bleu
    assert tried.dev_bleu > plain.dev_bleu or tried.weights["b"] == 0


def test_mert_gives_features_on_trial_a_whole_tuning_of_their_own(made_up):
    candidates, references = made_up(linear, sentences=25)
    settings = TuningSettings(scorer="mert", iterations=2)
    untried = tune(Decoder(candidates), references, UNTUNED, settings)
    tried = tune(Decoder(candidates), references, UNTUNED, settings, on_trial=["b"])
    second_stage = tried.iterations[-len(untried.iterations) :]
    assert [one.weights for one in second_stage] == [one.weights for one in untried.iterations]


def test_the_default_tuner_takes_a_harmful_feature_on_trial_out_of_the_search(made_up):
    candidates, references = made_up(lambda x: x[:, 0], sentences=40)
    # One step cannot turn far enough from such a start.
    start, settings = {"a": 0.1, "b": 3.0, "c": 0.1}, TuningSettings(iterations=1, scorer="linear")
    untried = tune(Decoder(candidates), references, start, settings)
    tried = tune(Decoder(candidates), references, start, settings, on_trial=["b"])
    assert untried.weights["b"] > 0.3
    assert tried.weights["b"] == 0
    assert tried.iterations[-1].dev_bleu > untried.iterations[-1].dev_bleu + 5


@pytest.mark.parametrize("scorer", ["mert", "linear"])
def test_a_useful_feature_on_trial_gets_its_weight(made_up, scorer):
    candidates, references = made_up(linear, sentences=60)
    result = tune(Decoder(candidates), references, UNTUNED, TuningSettings(scorer=scorer), on_trial=["b"])
    assert result.weights == pytest.approx({"a": 0.75, "b": -0.25, "c": 0}, abs=0.1)


@pytest.mark.parametrize("names", [["d"], NAMES], ids=["unknown", "all"])
def test_features_on_trial_are_some_of_the_decoders(made_up, names):
    candidates, references = made_up(linear, sentences=2)
    with pytest.raises(TuningError, match=r"on trial must be some of \[a b c\]"):
        tune(Decoder(candidates), references, UNTUNED, on_trial=names)
