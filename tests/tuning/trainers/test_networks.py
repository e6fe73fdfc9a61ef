import numpy as np
import pytest
import torch

from tuning import TuningSettings
from tuning.dev_set import Split
from tuning.inputs import Inputs
from tuning.metrics.bleu import BLEU
from tuning.pool import Lists
from tuning.trainers.hinge import HingeTrainer, hinge_loss
from tuning.trainers.masks import MAX_GN_NODES, connection_mask, feature_groups
from tuning.trainers.networks import Network, Scaling
from tuning.trainers.optimisers import Adam, conjugate_subgradient
from tuning.trainers.pairs import list_pairs

TABLE = [f"TranslationModel0_{index}" for index in range(4)]
COUNTS = ["pc", "rc", "gc", "uc", "nc"]
PAPER = Inputs(("LM0", *TABLE, "WordPenalty0", *COUNTS))
PHRASE = (
    "LM0",
    *TABLE,
    "WordPenalty0",
    "PhrasePenalty0",
    "Distortion0",
    *(f"LexicalReordering0_{i}" for i in range(6)),
)


def network_of(scorer, linear=False, members=1):
    rng = np.random.default_rng(0)
    mask = connection_mask(PAPER, TuningSettings(scorer=scorer, groups=[COUNTS]))
    scaling = Scaling(rng.normal(size=11), rng.uniform(1, 3, 11), np.full(11, 0.5))
    return Network(mask, np.full(11, linear), scaling, rng, members)


@pytest.mark.parametrize(
    ("scorer", "nodes", "parameters"),
    [
        ("tlayer:20", 20, 261),
        ("tlayer:30", 30, 391),
        ("tlayer:200", 200, 2601),
        ("tdn", 55, 221),
        ("gn", 215, 1115),
    ],
)
def test_sizes_for_the_papers_features(scorer, nodes, parameters):
    mask = network_of(scorer).hidden_mask
    biases_and_outputs = 2 * len(mask) + 1
    assert (len(mask), mask.sum() + biases_and_outputs) == (nodes, parameters)


def test_default_groups():
    assert feature_groups([*PHRASE[:9], "TranslationModel1", "nmt_0", "nmt_1", "mine"]) == [
        ["LM0"],
        [TABLE[0], TABLE[2]],
        [TABLE[1], TABLE[3]],
        ["WordPenalty0"],
        ["PhrasePenalty0", "TranslationModel1"],
        ["Distortion0", "LexicalReordering0_0"],
        ["nmt_0", "nmt_1"],
        ["mine"],
    ]


@pytest.mark.parametrize("names", [PHRASE, tuple(f"f{index}" for index in range(300))])
def test_gn_is_bounded_and_never_joins_two_of_a_group(names):
    mask = connection_mask(Inputs(names), TuningSettings(scorer="gn"))
    assert len(np.unique(mask, axis=0)) == len(mask) == MAX_GN_NODES
    assert all(mask[:, np.isin(names, group)].sum(axis=1).max() <= 1 for group in feature_groups(names))


def test_an_ignored_feature_reaches_no_node():
    mask = connection_mask(Inputs(("a", "b"), relative=True), TuningSettings(scorer="tlayer:2", ignored=["a"]))
    assert np.flatnonzero(~mask.any(axis=0)).tolist() == [0, mask.shape[1] - 2]


def test_the_exported_network_is_the_mean_of_the_members():
    network, inputs = network_of("gn", linear=True, members=3), np.random.default_rng(1).normal(size=(5, 11))
    network.linear.data.normal_(generator=torch.Generator().manual_seed(0))
    scores = network(network.scaling(inputs.astype(np.float32)).expand(3, -1, -1)).mean(dim=0)
    assert network.export().score(inputs) == pytest.approx(scores.detach().numpy(), abs=1e-5)


def test_a_network_survives_a_change_of_scaling():
    first, second = network_of("tdn"), network_of("tdn")
    second.scaling, inputs = Scaling(np.ones(11), np.full(11, 9.0), np.ones(11)), np.eye(11)
    second.assign(first.export())
    assert second.export().score(inputs) == pytest.approx(first.export().score(inputs), abs=1e-5)


def test_hinge_gradient_equals_finite_differences_and_respects_the_mask():
    network, inputs = network_of("tdn").double(), np.random.default_rng(2).normal(size=(8, 11))
    scores = network(torch.from_numpy((inputs - network.scaling.centre) / network.scaling.scale)[None])[0]
    hinge_loss(scores[:4], scores[4:], torch.full((4,), 0.25).double()).backward()

    def loss(weights, place, change):
        weights.data[place] += change
        scores = network.export().score(inputs)
        weights.data[place] -= change
        return np.maximum(0, 1 - scores[:4] + scores[4:]).mean()

    for weights, place in [
        (network.hidden, (0, 0, 1)),
        (network.hidden_bias, (0, 3)),
        (network.output, (0, 7)),
    ]:
        expected = (loss(weights, place, 1e-6) - loss(weights, place, -1e-6)) / 2e-6
        assert expected != 0
        assert weights.grad[place].item() == pytest.approx(expected, rel=1e-4)
    assert not network.hidden.grad[0][network.hidden_mask == 0].any()


def test_conjugate_directions_cross_a_narrow_valley_with_a_kink():
    point = torch.tensor([5.0, 5.0, 5.0], requires_grad=True)
    curvatures = torch.tensor([1.0, 100.0, 10.0])
    conjugate_subgradient([point], lambda: (curvatures * (point - 1) ** 2).sum() + point[0].abs(), 60)
    assert point.tolist() == pytest.approx([0.5, 1, 1], abs=0.02)


def test_adam_equals_torchs():
    ours, theirs = (torch.tensor([1.0, -2.0], requires_grad=True) for _ in range(2))
    optimiser, reference = Adam([ours], decay=0.1), torch.optim.AdamW([theirs], lr=0.05, weight_decay=0.1)
    for _ in range(5):
        optimiser.step((ours**4).sum(), 0.05)
        reference.zero_grad()
        (theirs**4).sum().backward()
        reference.step()
    assert ours.tolist() == pytest.approx(theirs.tolist())


def test_pairs_of_each_criterion():
    quality, rng = np.array([30.0, 50, 10, 50]), np.random.default_rng(0)
    assert list_pairs(quality, "bw", rng).tolist() == [[1, 2]]
    assert list_pairs(quality, "br", rng).tolist() == [[1, 0], [1, 2]]
    sampled = list_pairs(quality, "pw", rng)
    assert (quality[sampled[:, 0]] - quality[sampled[:, 1]]).tolist() == [40] * 50
    assert not len(list_pairs(np.array([10.0, 14]), "pw", rng))
    assert not any(len(list_pairs(np.ones(3), criterion, rng)) for criterion in ("bw", "br", "pw"))


@pytest.mark.parametrize(("earlier", "expected"), [(0.1, [1 / 11, 1 / 11, 9 / 11]), (0, [1])])
def test_earlier_pairs_weigh_less(earlier, expected):
    trainer = HingeTrainer(Inputs(("a",)), TuningSettings(earlier_weight=earlier), Split.of(1, 0))
    for run in range(3):
        trainer.add(Lists.stack([np.array([[-run], [run]])], [BLEU.references(["a"]).statistics(["b", "a"])], BLEU))
    inputs, rows, weights = trainer.weighted_pairs(np.array([True]))
    assert weights == pytest.approx(expected)
    assert inputs[rows[-1]].ravel().tolist() == [2, -2]
