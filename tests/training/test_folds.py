"""Training sentences are decoded by models that have not seen them."""

import numpy as np
import pytest
from toy import write_rows

import moses_ext
from moses_ext import DecoderOptions
from moses_ext.model.editing import editing
from moses_ext.text.numbered import NumberedText
from moses_ext.training.folds import Folds, drawn_folds, model_without
from moses_ext.training.subcorpora import BACK_TRANSLATED, Subcorpora
from tuning import Search, TuningSettings


@pytest.fixture(scope="module")
def unrepeated(train, tmp_path_factory):
    """Each pair has a word of its own, and there are two corpora."""
    folder = tmp_path_factory.mktemp("unrepeated")
    rows = [(f"the own{number}", f"el suyo{number}", "0-0 1-1") for number in range(40)]
    first, second = write_rows(folder / "first", rows[:39]), write_rows(folder / "second", rows[39:])
    return train({option: [first[option], second[option]] for option in first}, context=["tfidf"])


def test_folds_are_small_and_spare_repeats_made_up_pairs_and_each_corpuss_first():
    source = NumberedText.of([[str(row)] for row in range(96)] + [["0"], ["5"], ["x"], ["y"]])
    subcorpora = Subcorpora.in_order(["a", "b", BACK_TRANSLATED], [50, 48, 2])
    folds = drawn_folds(source, subcorpora, 1000, seed=1)
    assert max(map(len, folds)) == 10
    assert sorted(np.concatenate(folds)) == sorted(set(range(96)) - {0, 5, 50})
    assert sum(map(len, drawn_folds(source, subcorpora, 25, seed=1))) == 25


def test_index_language_model_and_context_lack_the_fold(unrepeated, tmp_path):
    subcorpora = Subcorpora.in_order(unrepeated.manifest.corpora, [39, 1])
    unaware = model_without(unrepeated, subcorpora, np.array([3, 7]), tmp_path, threads=1)
    assert [word for word in ("own3", "own4", "own7") if word in unaware.index.source.words] == ["own4"]
    assert {"suyo3", "suyo4"} & set(unaware.language_model.vocabulary.words()) == {"suyo4"}
    (rows, cosines), (_, of_left_out) = unaware.spaces[0].nearest([["the", "own8"], ["the", "own7"]], 1)
    assert unaware.index.target[rows[0]] == ["el", "suyo8"]
    assert cosines[0] > 0.99 > 0.5 > of_left_out[0]


def test_no_list_knows_its_reference_and_nothing_is_left_behind(unrepeated, tmp_path):
    model = unrepeated.copy_to(tmp_path / "model")
    with editing(model.folder) as draft:
        folds = Folds(draft, TuningSettings(corpus_lists=8), DecoderOptions(threads=1))
        examples = list(folds.lists(Search(model.system().ini.column_weights())))
        assert not list(draft.work.iterdir())
    assert len(examples) == 8
    for nbest, (reference,) in examples:
        assert nbest.hypotheses[0] == reference.replace("suyo", "own")
        assert "Neighbours0_0" in nbest.names


@pytest.mark.parametrize("in_search", [False, True])
def test_a_model_is_tuned_with_lists_of_its_corpus(tune, untuned, data, bleu, in_search, caplog):
    with caplog.at_level("INFO"):
        model = tune(untuned, corpus_lists=25, in_search=in_search)
    assert "Training a first network on 25 lists" in caplog.text
    assert bleu(moses_ext.translate(model, data.sources)) > 70
