from itertools import pairwise

import numpy as np
import pytest

from tuning.calibration import length_bonus
from tuning.dev_set import ReferenceSet
from tuning.metrics.bleu import BLEU
from tuning.pool import Lists, merge
from tuning.trainers.linear import ExpectedScore, angle, learn_weights, within_trust
from tuning.trainers.mert import Line, mert


def random_lists(seed, whole_numbers=False):
    rng, inputs, statistics = np.random.default_rng(seed), [], []

    def text():
        return " ".join(rng.choice(list("ab"), rng.integers(5, 12)))

    for size in rng.integers(1, 12, 8):
        values = rng.integers(-2, 3, (size, 3)) if whole_numbers else rng.normal(size=(size, 3))
        inputs.append(values.astype(np.float32))
        statistics.append(BLEU.references([text()]).statistics([text() for _ in range(size)]))
    return Lists.stack(inputs, statistics, BLEU)


@pytest.mark.parametrize("whole_numbers", [False, True], ids=["general", "ties"])
@pytest.mark.parametrize("seed", range(6))
def test_line_search_equals_trying_every_crossing(seed, whole_numbers):
    lists = random_lists(seed, whole_numbers)
    slopes, intercepts = lists.inputs[:, 0].astype(float), lists.inputs[:, 1].astype(float)
    crossings = {
        (intercepts[i] - intercepts[j]) / (slopes[j] - slopes[i])
        for i in range(len(slopes))
        for j in range(i)
        if lists.list_ids[i] == lists.list_ids[j] and slopes[i] != slopes[j]
    }
    trials = [(low + high) / 2 for low, high in pairwise([-1e6, *sorted(crossings), 1e6])]
    step, reached = Line(lists, slopes).search(intercepts)
    assert reached == pytest.approx(max(lists.merit(intercepts + trial * slopes) for trial in trials))
    assert reached == pytest.approx(lists.merit(intercepts + step * slopes))


def test_expected_bleu_and_its_gradient():
    lists, weights = random_lists(0), np.array([0.5, -1, 0.2])

    def plain(weights):
        total = 0
        for inputs, statistics in zip(lists.split(lists.inputs), lists.split(lists.statistics), strict=True):
            odds = np.exp(inputs @ weights)
            total += odds / odds.sum() @ statistics
        return BLEU.smooth_log_score(total, 0.01)[0]

    value, gradient = ExpectedScore(lists, lists.inputs)(weights)
    assert value == pytest.approx(plain(weights), rel=1e-5)
    assert gradient == pytest.approx(
        [(plain(weights + d) - plain(weights - d)) / 2e-5 for d in 1e-5 * np.eye(3)], abs=1e-5
    )


@pytest.mark.parametrize("method", ["mert", "expected BLEU"])
def test_finds_the_true_weights_and_leaves_a_constant_feature_alone(made_up, method):
    nbest_lists, references = made_up(lambda x: 3 * x[:, 0] - x[:, 1])
    inputs = [nbest.with_features(["constant"], [7] * len(nbest)).features for nbest in nbest_lists]
    lists, start = (
        Lists.stack(inputs, ReferenceSet(references, BLEU).statistics(nbest_lists), BLEU),
        np.array([0, 0, 0.8, 0.2]),
    )
    if method == "mert":
        weights = mert(lists, start, np.random.default_rng(0))
    else:
        weights = learn_weights(lists, start, lists.deviations(lists.inputs), seed=1)
    assert weights == pytest.approx([0.6, -0.2, 0, 0.2], abs=0.06)


def test_a_step_stays_within_the_trusted_angle():
    start, goal, scales = np.array([1.0, 0]), np.array([0, 1.0]), np.ones(2)
    assert angle(start, within_trust(start, goal, scales, 30), scales) == pytest.approx(30, abs=1.2)
    assert within_trust(start, goal, scales, 91).tolist() == [0, 1]


def test_length_bonus_mends_short_output():
    texts = ["a b c d", "a b c d e f", "a b c d e f x x"]
    lists = Lists.stack([np.zeros((3, 0))], [BLEU.references([texts[1]]).statistics(texts)], BLEU)
    scores, lengths = np.array([0, -0.5, -3]), np.array([4.0, 6, 8])
    assert (scores + length_bonus(lists, scores, lengths) * lengths).argmax() == 1


def test_the_pool_keeps_each_entry_once():
    lists = random_lists(1)
    shifted = Lists(lists.inputs + 1, lists.statistics, lists.sizes, BLEU)
    assert merge(lists, lists).inputs.tolist() == lists.inputs.tolist()
    assert merge(lists, shifted, lists).sizes.tolist() == (2 * lists.sizes).tolist()
