"""The n-grams that hypotheses share with weighted sentences, against the definition in plain Python."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from moses_ext.native._core import ngram_overlap
from moses_ext.tables.sentence import SentenceTable
from moses_ext.translation.features import neighbour_overlap

TEXTS = st.lists(st.sampled_from(["a", "b", "c", "ab", "a\xa0b"]), max_size=7).map(" ".join)


def ngrams(text, length):
    words = [word for word in text.split(" ") if word]
    return {tuple(words[start : start + length]) for start in range(len(words) - length + 1)}


def by_definition(weighted_sentences, hypothesis, length):
    shared = ((len(ngrams(text, length) & ngrams(hypothesis, length)), weight) for text, weight in weighted_sentences)
    return sum(count * weight for count, weight in shared)


def test_overlap_worked_out_by_hand():
    # "a" counts once, however often either side repeats it, and "b a" is not "a b".
    assert ngram_overlap(["a b a", "b c"], [1, 10], ["a a b", "c b a"], 2).tolist() == [12, 1, 22, 1]


@given(st.lists(st.tuples(TEXTS, st.floats(0, 1)), max_size=4), st.lists(TEXTS, max_size=4), st.integers(1, 4))
def test_overlap_equals_its_definition(weighted, hypotheses, orders):
    expected = [by_definition(weighted, text, length) for text in hypotheses for length in range(1, orders + 1)]
    overlap = ngram_overlap([text for text, _ in weighted], [weight for _, weight in weighted], hypotheses, orders)
    assert overlap.tolist() == pytest.approx(expected, abs=1e-5)


def test_a_neighbour_counts_by_its_share_and_its_cosine_under_each_encoder():
    targets = ["a b c d", "b c a", "c d d", "a b c"]
    encoders = [{2: 0.9, 0: 0.7, 3: -0.2}, {1: 0.5, 0: 0.4}]
    hypotheses = ["a b c", "d c d a", "new", ""]
    weighted = []
    for cosines in encoders:
        total = sum(math.exp(8 * cosine) for cosine in cosines.values())
        weighted += [(targets[row], math.exp(8 * cosine) / total * max(cosine, 0)) for row, cosine in cosines.items()]
    expected = [[by_definition(weighted, text, length) for length in (1, 2, 3)] for text in hypotheses]

    neighbours = [(np.array(list(cosines)), np.array(list(cosines.values()), np.float32)) for cosines in encoders]
    table = SentenceTable(["source"], neighbours=neighbours)
    overlap = neighbour_overlap(table, lambda row: targets[row].split(), hypotheses)
    assert overlap == pytest.approx(np.array(expected), abs=1e-5)
