import math
import subprocess
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU

from tuning import corpus_bleu, mbr_choice, read_nbest
from tuning.bleu import References, bleu_plus_one, smooth_log_bleu
from tuning.mbr import pairwise_bleu

sentences = st.lists(st.sampled_from("abc"), max_size=9).map(" ".join)


def test_counts_are_clipped_and_the_shorter_reference_wins_a_tie():
    rows = References(["a a b c d", "a b e"]).statistics(["a a a b", ""])
    assert rows.tolist() == [[3, 2, 1, 0, 4, 3, 2, 1, 3], [0, 0, 0, 0, 0, 0, 0, 0, 3]]
    assert bleu_plus_one(rows) == pytest.approx([100 * (3 / 4 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25, 0])


@given(st.lists(st.tuples(sentences, sentences, sentences), min_size=1, max_size=6))
def test_agrees_with_sacrebleu(rows):
    hypotheses, *streams = map(list, zip(*rows, strict=True))
    expected = BLEU(tokenize="none", smooth_method="none").corpus_score(hypotheses, streams)
    total = sum(References(row[1:]).statistics([row[0]])[0] for row in rows)
    assert total.tolist() == [*expected.counts, *expected.totals, expected.ref_len]
    assert corpus_bleu(hypotheses, [row[1:] for row in rows]) == pytest.approx(expected.score)


def test_smooth_gradient_equals_finite_differences():
    row = np.array([60.0, 30, 20, 10, 100, 90, 80, 70, 101])
    steps = 1e-5 * np.eye(9)
    expected = (smooth_log_bleu(row + steps, 0.02)[0] - smooth_log_bleu(row - steps, 0.02)[0]) / 2e-5
    assert smooth_log_bleu(row, 0.02)[1] == pytest.approx(expected, rel=1e-5)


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


@given(st.lists(sentences, min_size=1, max_size=20), st.integers(1, 20))
def test_pairwise_bleu_equals_the_plain_definition(texts, size):
    expected = [[1 if i == j else plain_bleu(h, r) for j, r in enumerate(texts[:size])] for i, h in enumerate(texts)]
    assert pairwise_bleu(texts, size) == pytest.approx(np.array(expected), abs=1e-6)


def test_a_no_break_space_is_inside_a_token():
    joined, parted = "a b c\xa0d", "a\tb  c d\r\n"
    assert pairwise_bleu([joined, parted])[1, 0] == pytest.approx(plain_bleu("a b c d", "a b cd"))
    assert References([parted]).statistics([joined]).tolist() == [[2, 1, 0, 0, 3, 2, 1, 0, 4]]


def test_mbr_prefers_the_centre_until_the_scale_is_sharp():
    texts, scores = ["x y z", "a b c d e", "a b c d", "b c d"], [0, -0.1, -0.1, -0.1]
    assert mbr_choice(texts, scores) == 2
    assert mbr_choice(texts, scores, scale=100) == mbr_choice(texts, scores, size=1) == 0


def test_mbr_counts_a_repeated_text_once_and_the_first_wins_a_tie():
    assert mbr_choice(["a", "b", "b"], [0, 0, 0]) == 0


def test_mbr_reproduces_moses(shared, moses_bin, tmp_path):
    folder = shared / "moses-reference"
    command = [
        moses_bin / "moses",
        "-f",
        "phrase/moses.ini",
        "-n-best-list",
        tmp_path / "nbest",
        "200",
        "distinct",
    ]
    subprocess.run([*command, "-i", "input.en"], cwd=folder, check=True, capture_output=True)
    chosen = [own.hypotheses[mbr_choice(own.hypotheses, own.totals)] for own in read_nbest(tmp_path / "nbest")]
    assert chosen == [line.strip() for line in (folder / "phrase/mbr").read_text().splitlines()]
