from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from moses_ext.neural import model as neural_model

SOURCE = ["two", "red", "cow"]
LIST = [
    "गाय लाल दो",
    "गाय लाल",
    "दो लाल गाय",
    "गाय लाल तीन",
    "गाय लाल दो घर",
    "",
    "गाय 你好 <s> ▁",
    "गाय लाल",
]


def test_the_right_translation_scores_best(model):
    scores = model.score(SOURCE, LIST)
    assert (scores.shape, scores.dtype) == ((len(LIST), len(model.names)), np.float32)
    assert scores.argmax() == 0
    assert np.isfinite(scores).all() and (scores < 0).all()


@pytest.mark.parametrize("source", [SOURCE, [], ["unseen", "two"]])
def test_shared_scores_equal_plain_scores_of_each_pair_alone(model, source):
    alone = np.concatenate([model.score_plainly(source, [hypothesis]) for hypothesis in LIST])
    np.testing.assert_allclose(model.score(source, LIST), alone, rtol=1e-5, atol=1e-4)


def test_a_list_too_large_for_one_trie_is_scored_in_parts(model, monkeypatch):
    whole = model.score(SOURCE, LIST)
    monkeypatch.setattr(neural_model, "_MOST_CELLS", 4000)
    np.testing.assert_allclose(model.score(SOURCE, LIST), whole, rtol=1e-5, atol=1e-4)


def test_an_empty_list_and_stray_spaces(model):
    assert model.score(SOURCE, []).shape == (0, 1)
    assert model.score(SOURCE, [" गाय  लाल "]) == model.score(SOURCE, ["गाय लाल"])


def test_scores_do_not_depend_on_threads(model):
    lists = [LIST[start:] for start in range(6)]
    expected = [model.score(SOURCE, hypotheses).tolist() for hypotheses in lists]
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        with ThreadPoolExecutor(3) as pool:
            assert list(pool.map(lambda each: model.score(SOURCE, each).tolist(), lists)) == expected
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)


def test_it_translates_alone(model):
    given, wanted = ["&amp;", "red", "cow"], ["गाय", "लाल", "और"]
    if model.direction == "inverse":
        given, wanted = wanted, given
    assert model.translate(given) == wanted
    assert model.translate([]) == []
