import math
from collections import Counter

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from tuning import corpus_bleu
from tuning.metrics.bleu import BLEU

sentences = st.lists(st.sampled_from("abc"), max_size=9).map(" ".join)


def test_counts_are_clipped_and_the_shorter_reference_wins_a_tie():
    rows = BLEU.references(["a a b c d", "a b e"]).statistics(["a a a b", ""])
    assert rows.tolist() == [[3, 2, 1, 0, 4, 3, 2, 1, 3], [0, 0, 0, 0, 0, 0, 0, 0, 3]]
    assert BLEU.sentence_score(rows) == pytest.approx([100 * (3 / 4 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25, 0])


@given(st.lists(st.tuples(sentences, sentences, sentences), min_size=1, max_size=6))
def test_agrees_with_sacrebleu(rows):
    hypotheses, *streams = map(list, zip(*rows, strict=True))
    expected = sacrebleu.BLEU(tokenize="none", smooth_method="none").corpus_score(hypotheses, streams)
    total = sum(BLEU.references(row[1:]).statistics([row[0]])[0] for row in rows)
    assert total.tolist() == [*expected.counts, *expected.totals, expected.ref_len]
    assert corpus_bleu(hypotheses, [row[1:] for row in rows]) == pytest.approx(expected.score)


def test_smooth_gradient_equals_finite_differences():
    row = np.array([60.0, 30, 20, 10, 100, 90, 80, 70, 101])
    steps = 1e-5 * np.eye(9)
    expected = (BLEU.smooth_log_score(row + steps, 0.02)[0] - BLEU.smooth_log_score(row - steps, 0.02)[0]) / 2e-5
    assert BLEU.smooth_log_score(row, 0.02)[1] == pytest.approx(expected, rel=1e-5)


def plain_bleu(hypothesis, reference):
    def ngrams(text, n):
        words = text.split()
        return Counter(tuple(words[start : start + n]) for start in range(len(words) - n + 1))

    counts = [
        ((ngrams(hypothesis, n) & ngrams(reference, n)).total(), ngrams(hypothesis, n).total()) for n in (1, 2, 3, 4)
    ]
    if not counts[0][0]:
        return 0.0
    precision = counts[0][0] / counts[0][1] * math.prod((hits + 1) / (all + 1) for hits, all in counts[1:])
    return precision**0.25 * math.exp(min(0, 1 - len(reference.split()) / counts[0][1]))


@given(st.lists(sentences, max_size=30), st.integers(0, 30), st.integers(0, 3))
def test_pairwise_bleu_equals_the_plain_definition(texts, size, first):
    hypotheses, references = texts[first:], texts[:size]
    expected = [plain_bleu(hypothesis, reference) for hypothesis in hypotheses for reference in references]
    assert BLEU.pairwise_gains(hypotheses, references).ravel() == pytest.approx(expected, abs=1e-6)


def test_pairwise_bleu_with_many_words():
    rng = np.random.default_rng(0)
    texts = [" ".join(f"wörd{rank}" for rank in rng.zipf(1.2, 60)) for _ in range(25)]
    expected = [[plain_bleu(hypothesis, reference) for reference in texts[:20]] for hypothesis in texts]
    assert BLEU.pairwise_gains(texts, texts[:20]) == pytest.approx(np.array(expected), abs=1e-6)


def test_a_no_break_space_is_inside_a_token():
    joined, parted = "a b c\xa0d", "a\tb  c d\r\n"
    assert BLEU.pairwise_gains([parted], [joined])[0, 0] == pytest.approx(plain_bleu("a b c d", "a b cd"))
    assert BLEU.references([parted]).statistics([joined]).tolist() == [[2, 1, 0, 0, 3, 2, 1, 0, 4]]
