"""The tuner follows whatever metric it is given. This one counts capitals, and BLEU wants the opposite."""

import numpy as np
import pytest

from tuning import NbestList, Scorer, TuningError, TuningSettings, fit, mbr_choice, metrics, tune
from tuning.metrics.base import Metric


class Capitals(Metric):
    """The share of tokens in capitals. Statistics are their count and the length."""

    name, label = "capitals", "Capitals"

    def references(self, texts):
        return self

    def statistics(self, hypotheses):
        return np.float32([[sum(map(str.isupper, text.split())), len(text.split())] for text in hypotheses])

    def corpus_score(self, statistics):
        return 100 * statistics[..., 0] / statistics[..., 1]

    sentence_score = corpus_score

    def smooth_log_score(self, statistics, softness):
        counts = statistics + 0.01
        return np.log(counts[..., 0] / counts[..., 1]), np.array([1, -1]) / counts

    def pairwise_gains(self, hypotheses, references):
        return np.tile(self.corpus_score(self.statistics(hypotheses))[:, None] / 100, len(references))

    def lengths(self, statistics):
        return statistics[..., 1]

    reference_lengths = lengths


TEXTS = ["a b c d E", "a b c d e", "a b c D E", "A B C D E"]
REFERENCES = [["a b c d e"]] * 24


def decode(search=None):
    rng, lists = np.random.default_rng(0), []
    for _ in REFERENCES:
        features = np.column_stack([rng.normal(size=4), [1, 0, 2, 5]])
        totals = features @ list(search.weights.values()) if search else features[:, 0]
        lists.append(NbestList(TEXTS, features, totals, ("noise", "capitals")).take(np.argsort(-totals)))
    return lists


@pytest.mark.parametrize("changes", [{"scorer": "linear"}, {"scorer": "mert"}, {"criterion": "br", "l1": 1e-4}])
@pytest.mark.parametrize(("metric", "wanted"), [(Capitals(), "A B C D E"), ("BLEU", "a b c d e")])
def test_the_metric_steers_every_trainer(changes, metric, wanted):
    settings = TuningSettings(iterations=4, mbr=False, **changes)
    result = tune(decode, REFERENCES, {"noise": 1, "capitals": 0}, settings, metric=metric)
    assert (result.iterations[-1].weights["capitals"] > 0) == wanted.isupper()
    assert result.dev_bleu == pytest.approx(100, abs=3)
    scorer = fit([decode()], REFERENCES, settings, metric=metric)
    chosen = [nbest.hypotheses[scorer.choose(nbest)] for nbest in decode()]
    assert max(TEXTS, key=chosen.count) == wanted


def test_the_metric_gives_mbrs_gain():
    assert mbr_choice(TEXTS, [0] * 4) != 3
    assert mbr_choice(TEXTS, [0] * 4, metric=Capitals()) == 3


def test_a_listed_metric_is_known_by_name(tmp_path, monkeypatch):
    fit([decode()], REFERENCES, TuningSettings(scorer="mert"), metric=Capitals()).save(tmp_path / "scorer")
    with pytest.raises(TuningError, match="scorer was trained for a metric that this release lacks"):
        Scorer.load(tmp_path / "scorer")
    with pytest.raises(TuningError, match="no metric 'capitals'"):
        mbr_choice(TEXTS, [0] * 4, metric="capitals")

    monkeypatch.setitem(metrics.METRICS, "capitals", Capitals())
    assert isinstance(Scorer.load(tmp_path / "scorer").metric, Capitals)
