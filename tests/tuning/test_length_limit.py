"""chrF prefers the padded entry of these lists, and the limit on length decides whether it gets it."""

import numpy as np
import pytest

from tuning import NbestList, Scorer, TuningError, TuningSettings, fit

REFERENCE = "alpha bravo charlie delta echo foxtrot"
SHORT, FITTING, PADDED = "alpha bravo", "alpha bravo charlie delta golf hotel", f"{REFERENCE} golf hotel india"


def lists():
    rng, texts = np.random.default_rng(0), [SHORT, FITTING, PADDED]
    words = np.array([len(text.split()) for text in texts])
    features = [np.column_stack([-words, rng.normal([0, 1, 0], 0.01)]) for _ in range(16)]
    return [NbestList(texts, values, [0, -1, -2], ("WordPenalty0", "Fits")) for values in features]


def chosen(**settings):
    scorer = fit([lists()], [[REFERENCE]] * 16, TuningSettings(metric="chrf", **settings))
    texts = [nbest.hypotheses[scorer.choose(nbest)] for nbest in lists()]
    return max(texts, key=texts.count)


@pytest.mark.parametrize("scorer", ["mert", "linear"])
def test_padding_is_refused_unless_the_limit_is_lifted_and_is_warned_of_either_way(scorer, caplog):
    assert chosen(scorer=scorer, max_length_ratio=1.0) == FITTING
    assert "higher if the output were 1.42 times as long" in caplog.text
    caplog.clear()
    assert chosen(scorer=scorer, max_length_ratio=2) == PADDED
    assert "the output is 1.42 times as long" in caplog.text


def test_a_scorer_keeps_its_metric_and_a_fitting_length_gets_no_warning(tmp_path, caplog):
    fit([lists()], [[FITTING]] * 16, TuningSettings(scorer="mert", metric=" chrF++")).save(tmp_path / "scorer")
    assert Scorer.load(tmp_path / "scorer").metric.label == "chrF++"
    assert "times as long" not in caplog.text


@pytest.mark.parametrize("wrong", [{"metric": "ter"}, {"max_length_ratio": 0}, {"max_length_ratio": float("nan")}])
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(TuningError, match=next(iter(wrong))):
        TuningSettings(**wrong)
