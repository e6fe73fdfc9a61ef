import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from tuning import DenseNetwork, NbestList, Scorer, TuningError, TuningSettings, corpus_bleu, fit, storage
from tuning.inputs import Inputs


def product(features):
    return features[:, 0] * features[:, 1]


def agreement(features):
    return -np.abs(features[:, 0] - features[:, 1])


def reranked(scorer, lists, references):
    return corpus_bleu([nbest.hypotheses[scorer.choose(nbest)] for nbest in lists], references)


@pytest.mark.parametrize(
    "settings",
    [
        TuningSettings(scorer="tlayer:10", relative=False),
        TuningSettings(scorer="tdn"),
        TuningSettings(scorer="gn", criterion="br", relative=False, l1=1e-5),
        TuningSettings.preset("huang-2015", scorer="tlayer:10"),
    ],
    ids=["tlayer", "tdn", "gn with Adam", "conjugate"],
)
def test_networks_find_an_interaction(made_up, settings):
    lists, references = made_up(agreement, sentences=200)
    assert reranked(fit([lists], references, settings), *made_up(agreement, seed=1)) > 88


def test_the_default_does_not_settle_for_one_of_two_good_regions(made_up):
    lists, references = made_up(product, sentences=200)
    assert reranked(fit([lists], references), *made_up(product, seed=1)) > 93


@pytest.mark.parametrize("scorer", ["linear", "mert"])
def test_linear_scorers_cannot(made_up, scorer):
    lists, references = made_up(agreement, sentences=60)
    assert reranked(fit([lists], references, TuningSettings(scorer=scorer)), *made_up(agreement, seed=1)) < 78


def test_a_reranker_that_does_not_help_keeps_the_first_entries(made_up):
    lists, references = made_up(lambda x: x[:, 2], sentences=40)
    scorer = fit([lists], references, TuningSettings(mbr=False))
    assert reranked(scorer, *made_up(lambda x: x[:, 2], seed=1)) > 99


def test_earlier_runs_count_unless_their_weight_is_zero(made_up):
    old, references = made_up(lambda x: x[:, 0])
    new = [nbest.take([0]) for nbest in old]
    settings = TuningSettings(scorer="linear", criterion="bw", relative=False, l1=1e-4)
    for earlier_weight, learns in [(0.1, True), (0, False)]:
        scorer = fit([old, new], references, replace(settings, earlier_weight=earlier_weight))
        assert (reranked(scorer, old, references) > 95) == learns


def test_sparse_features_are_learned_and_may_be_absent_or_new():
    def entry_list(sparse_name):
        nbest = NbestList(["x x x x", "a b c d"], [[1, 0], [0, 1]], [0, -1], ("LM0", sparse_name))
        return replace(nbest, sparse=frozenset([sparse_name]))

    plain = NbestList(["a b c d", "x x x x"], [[1], [0]], [0, -1], ("LM0",))
    settings = TuningSettings(scorer="linear", reliability=False)
    scorer = fit([[entry_list("WT_a"), plain] * 10], [["a b c d"]] * 20, settings)
    assert [scorer.choose(nbest) for nbest in (entry_list("WT_a"), plain, entry_list("WT_new"))] == [1, 0, 0]


@pytest.mark.parametrize("scorer", ["tlayer:2", "mert", "hinge"])
def test_degenerate_lists_give_finite_scores(scorer):
    lists = [
        NbestList(["a"], [[1, 5]], [0], ("x", "constant")),
        NbestList(["", ""], [[0, 5], [0, 5]], [0, 0], ("x", "constant")),
        NbestList(["a b", ""], [[1, 5], [2, 5]], [0, -100], ("x", "constant")),
    ]
    settings = TuningSettings.preset("huang-2015") if scorer == "hinge" else TuningSettings(scorer=scorer)
    for count, references in [(3, [["a"], [""], ["a b", ""]]), (2, [[""], [""]])]:
        trained = fit([lists[:count]], references, settings)
        assert all(np.isfinite(trained.score(nbest)).all() for nbest in lists)
        assert trained.choose(lists[1], mbr=True) == 0


def test_the_thread_count_changes_nothing(made_up, tmp_path):
    lists, references = made_up(product, sentences=10, entries=20)
    threads = torch.get_num_threads()
    for count in (1, 4):
        torch.set_num_threads(count)
        fit([lists], references).save(tmp_path / str(count))
        assert torch.get_num_threads() == count
    torch.set_num_threads(threads)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "4").read_bytes()


@pytest.fixture
def by_hand():
    network = DenseNetwork(np.array([[np.log(3), 0]]), np.zeros(1), np.array([4.0]), 1.0, np.array([0, 0.5]))
    return Scorer(Inputs(("a", "b")), network, mbr_scale=2.0)


def test_a_stored_scorer_matches_columns_by_name(by_hand, tmp_path):
    replace(by_hand, network=None, search=by_hand).save(tmp_path / "totals")
    by_hand.save(tmp_path / "scorer")
    nbest = NbestList(["x", "y"], [[2, 0], [0, 1]], [0, -1], ("b", "a"))
    assert Scorer.load(tmp_path / "scorer").score(nbest) == pytest.approx([1 + 2 + 1, 3 + 1])
    totals = Scorer.load(tmp_path / "totals")
    assert (totals.score(nbest).tolist(), totals.mbr_scale, totals.in_search) == ([0, -1], 2, True)
    assert totals.dense(["b", "a"]).score(nbest.features) == pytest.approx([4, 4])


def test_other_features_are_refused_with_both_sets_of_names(by_hand):
    with pytest.raises(TuningError, match=r"\[a b\].*\[a c\]"):
        by_hand.score(NbestList(["x"], [[0, 0]], [0], ("a", "c")))


def test_damaged_and_newer_files_are_refused(by_hand, tmp_path, monkeypatch):
    by_hand.save(tmp_path / "cut")
    (tmp_path / "cut").write_bytes((tmp_path / "cut").read_bytes()[:-3])
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", 99)
        by_hand.save(tmp_path / "newer")
    for name, message in [
        ("cut", "cut is not a scorer"),
        ("newer", "newer has format version 99"),
        ("none", "no such"),
    ]:
        with pytest.raises(TuningError, match=message):
            Scorer.load(tmp_path / name)


def test_no_changed_byte_changes_a_scorer_unnoticed(by_hand, tmp_path):
    by_hand.save(tmp_path / "scorer")
    content = (tmp_path / "scorer").read_bytes()
    for place in range(len(content)):
        damaged = bytearray(content)
        damaged[place] ^= 3  # which also turns format 2 into 1
        (tmp_path / "damaged").write_bytes(damaged)
        with pytest.raises(TuningError):
            Scorer.load(tmp_path / "damaged")


def test_applying_a_scorer_imports_nothing_heavy(by_hand, tmp_path):
    by_hand.save(tmp_path / "scorer")
    program = (
        "import sys, tuning; nbest = tuning.NbestList(['x'], [[0, 0]], [0], ('a', 'b'));"
        "tuning.Scorer.load(sys.argv[1]).choose(nbest, mbr=True);"
        "assert not {'torch', 'scipy', 'sacrebleu', 'moses_ext'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path / "scorer"], check=True)


@pytest.mark.parametrize(
    "changes",
    [
        {"scorer": "tlayer:0"},
        {"scorer": "svm"},
        {"criterion": "x"},
        {"l1": 0.1},
        {"groups": [["a"], ["a"]]},
        {"iterations": 0},
    ],
)
def test_bad_settings_are_refused_at_once(changes):
    with pytest.raises(TuningError):
        TuningSettings(**changes)
