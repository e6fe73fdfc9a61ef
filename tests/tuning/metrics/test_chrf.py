import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu import CHRF as Sacre

from tuning.metrics.chrf import CHRF, CHRF_PLUS_PLUS

sentences = st.text("aab+(.ñक𐐷  \xa0\t", max_size=14)
both = pytest.mark.parametrize("metric", [CHRF, CHRF_PLUS_PLUS], ids=repr)


@both
@settings(max_examples=60)
@given(st.lists(st.tuples(sentences, sentences, sentences), min_size=1, max_size=5))
def test_agrees_with_sacrebleu(metric, rows):
    hypotheses, *streams = map(list, zip(*rows, strict=True))
    expected = Sacre(word_order=metric.word_orders).corpus_score(hypotheses, streams).score
    total = sum(metric.references(row[1:]).statistics([row[0]])[0] for row in rows)
    assert metric.corpus_score(total) == pytest.approx(expected)


@both
@settings(max_examples=30)
@given(st.lists(sentences, max_size=12), st.integers(0, 12), st.integers(0, 3))
def test_pairwise_gains_are_sacrebleus_sentence_scores(metric, texts, size, first):
    hypotheses, references, sacre = texts[first:], texts[:size], Sacre(word_order=metric.word_orders)
    expected = [sacre.sentence_score(one, [other]).score / 100 for one in hypotheses for other in references]
    assert metric.pairwise_gains(hypotheses, references).ravel() == pytest.approx(expected, abs=1e-6)


@both
def test_escapes_and_class_tokens_count_as_they_will_be_written(metric):
    tokens, written = "sa&apos; &quot; ⟨0⟩ &#91; &#x5D; &amp;lt;", "sa' \" 0 [ ] &amp;lt;"
    (row,) = metric.references([tokens]).statistics([written])
    assert metric.corpus_score(row) == pytest.approx(100)
    assert row[0] == len("sa'\"0[]&lt;")
    assert metric.pairwise_gains([tokens], [written])[0, 0] == pytest.approx(1)


@both
@pytest.mark.parametrize("limit", [0.8, 1.2, np.inf])
def test_the_smooth_score_follows_the_merit_and_has_its_gradient(metric, limit):
    metric = metric.within_length(limit)
    rows = 50.0 * metric.references(["the red house is old"]).statistics(["the old red house is", "the red hose"])
    log_scores, gradients = metric.smooth_log_score(rows, 0.001)
    assert np.diff(log_scores) == pytest.approx(np.diff(np.log(metric.merit(rows))), abs=1e-3)
    steps = 1e-3 * np.eye(rows.shape[1])
    above, below = (metric.smooth_log_score(rows[0] + sign * steps, 0.001)[0] for sign in (1, -1))
    assert gradients[0] == pytest.approx((above - below) / 2e-3, rel=1e-4, abs=1e-12)


def test_only_the_merit_falls_past_the_length_limit():
    bounded = CHRF.within_length(1.25)
    within, past = CHRF.references(["abcd efgh"]).statistics(["abcd efgh ij", "abcd efgh ijklmno"])
    assert [bounded.length_ratio(within), bounded.length_ratio(past)] == [1.25, 1.875]
    assert bounded.corpus_score(past) == CHRF.corpus_score(past)
    assert bounded.merit(within) == CHRF.corpus_score(within)
    assert bounded.merit(past) == pytest.approx(CHRF.corpus_score(past) * np.exp(-0.5))
