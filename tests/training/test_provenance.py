"""Several corpora: where a pair comes from, the mixed language model, groups in one file, and back-translation."""

import numpy as np
import pytest
from teaching import adapted
from toy import toy_rows, write_rows

import moses_ext
from moses_ext import InputError
from moses_ext.tables.provenance import load_labels
from moses_ext.training.grouping import found_groups
from moses_ext.training.language_models import stored_shares
from moses_ext.training.subcorpora import Subcorpora

OTHER_SPELLING = str.maketrans("aeiouc", "äëïöük")


def in_other_spelling(rows):
    return [(source, target.translate(OTHER_SPELLING), links) for source, target, links in rows]


def corpora(folder, **rows_by_name):
    written = [write_rows(folder / name, rows) for name, rows in rows_by_name.items()]
    return {option: [files[option] for files in written] for option in written[0]}


def provenance_of(model, source, target):
    pairs = model.table_maker.tables([source.split()])[0].pairs
    scores = dict(zip(model.columns.meanings(), pairs.pair(pairs.find(source.split(), target.split()))[2], strict=True))
    return [scores[f"words from {name}"] for name in model.manifest.corpora]


def labels_of(model):
    return [model.manifest.corpora[label] for label in load_labels(model.part("provenance"))]


@pytest.fixture(scope="module")
def two_spellings(data, tmp_path_factory):
    """The larger corpus has the wrong spelling."""
    old = in_other_spelling(toy_rows(300, seed=5))
    return corpora(tmp_path_factory.mktemp("spellings"), old=old, new=data.rows[:100])


@pytest.fixture(scope="module")
def pooled(train, two_spellings):
    return train(two_spellings, context=["none"])


@pytest.fixture(scope="module")
def mixed(train, two_spellings, data):
    return train({**two_spellings, "dev": data.dev["tgt"]}, context=["none"])


@pytest.mark.parametrize("hierarchical", [False, True])
def test_a_pairs_words_are_shared_among_the_corpora_that_have_it(train, tmp_path, hierarchical):
    both, only_b = ("a b", "x y", "0-0 1-1"), ("a", "z", "0-0")
    files = corpora(tmp_path, one=[both], two=[both, both, both, only_b])
    model = train(files, context=["tfidf"], hierarchical=hierarchical)
    assert provenance_of(model, "a b", "x y") == pytest.approx([5 * 2 * 0.25, 5 * 2 * 0.75])
    assert provenance_of(model, "a", "z") == [0, 5]
    assert moses_ext.translate(model, ["unseen"]) == ["unseen"]


def test_without_provenance_the_corpora_count_as_one(train, two_spellings, pooled, data):
    plain = train(two_spellings, context=["none"], provenance=False)
    assert (plain.manifest.corpora, len(plain.columns.meanings())) == ([], 4)
    assert moses_ext.translate(plain, data.sources) == moses_ext.translate(pooled, data.sources)


def test_tuning_learns_which_corpus_to_trust(pooled, tune, data, bleu):
    assert bleu(moses_ext.translate(pooled, data.sources)) < 10
    tuned = tune(pooled, scorer="mert")
    assert bleu(moses_ext.translate(tuned, data.sources)) > 70


def test_the_language_model_is_mixed_for_the_development_text(mixed, pooled, data, bleu):
    assert stored_shares(mixed.part("lm")) == pytest.approx({"old": 0, "new": 1}, abs=0.01)
    assert not stored_shares(pooled.part("lm"))
    assert bleu(moses_ext.translate(mixed, data.sources)) > 70


def test_a_pooled_language_model_is_mixed_for_references_as_train_would_have(mixed, pooled, data, tmp_path):
    model = pooled.copy_to(tmp_path / "model")
    model, _ = adapted(model, data.dev["src"], data.dev["tgt"])
    assert model.manifest.part("lm").content() == mixed.manifest.part("lm").content()


def test_added_pairs_join_the_most_trusted_corpus_or_the_named_one(mixed, tmp_path):
    model, otter = mixed.copy_to(tmp_path / "model"), write_rows(tmp_path / "more", [("otter", "lobito", "0-0")])
    moses_ext.add(model, **otter)
    grown = moses_ext.add(model, **otter, name="old")
    assert labels_of(grown)[-3:] == ["new", "new", "old"]
    assert stored_shares(grown.part("lm")) == stored_shares(mixed.part("lm"))
    assert moses_ext.translate(grown, ["the otter"]) == ["el lobito"]
    with pytest.raises(InputError, match=r"no corpus named 'older'\. Choose from old, new"):
        moses_ext.add(model, **otter, name="older")


def test_a_corpus_without_a_usable_pair_gets_no_score(train, data, tmp_path):
    files = corpora(tmp_path, good=data.rows[:20], empty=[("word", "", "")])
    assert train({**files, "dev": data.dev["tgt"]}, context=["none"]).manifest.corpora == []


def test_the_smallest_of_many_corpora_count_as_one():
    subcorpora = Subcorpora.in_order(list("abcdefghij"), [2, 1, 2, 2, 1, 2, 2, 2, 1, 2])
    assert subcorpora.names == [*"acdfghj", "the smaller corpora"]
    assert subcorpora.labels.tolist() == [0, 0, 7, 1, 1, 2, 2, 7, 3, 3, 4, 4, 5, 5, 7, 6, 6]


def test_no_group_of_a_joined_corpus_mixes_two_spellings():
    rows = toy_rows(1200, seed=6)
    lines = [row[1].translate(OTHER_SPELLING) if number % 3 == 0 else row[1] for number, row in enumerate(rows)]
    labels, is_other = found_groups(lines, seed=1).labels, np.arange(len(lines)) % 3 == 0
    assert not set(labels[is_other]) & set(labels[~is_other])
    assert found_groups(lines[:500], seed=1).names == ["corpus"]


@pytest.mark.parametrize("tokenized", [True, False])
def test_back_translation_makes_pairs_of_the_monolingual_text(train, data, tmp_path, tokenized):
    (tmp_path / "mono").write_text("el barco verde cruza el lobito\n" * 2 + "el sapo " * 50)
    files = {"mono": tmp_path / "mono", "dev": data.dev["tgt"]}
    model = train(files, back_translate=True, context=["tfidf"], tokenized=tokenized)
    assert labels_of(model)[-2:] == ["corpus", "back-translated"]
    assert " ".join(model.index.source[300]) == "the green boat crosses the lobito"
    assert model.index.alignment[300].tolist() == [[0, 0], [1, 2], [2, 1], [3, 3], [4, 4], [5, 5]]
    assert list(stored_shares(model.part("lm"))) == ["corpus", "the monolingual text"]
    assert tokenized or model.segments[300][1] == "el barco verde cruza el lobito"
    assert "lobitos" in moses_ext.translate(model, ["the lobitos"])[0]
    grown = moses_ext.add(model, **write_rows(tmp_path / "more", [("otter", "lobito", "0-0")]))
    assert labels_of(grown)[-2:] == ["back-translated", "corpus"]


def test_back_translation_needs_text(train):
    with pytest.raises(InputError, match="--back-translate needs --mono"):
        train(back_translate=True)
