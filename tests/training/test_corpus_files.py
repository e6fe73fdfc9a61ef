"""Several corpora are read as one text, and each pair keeps its place."""

import numpy as np
import pytest
from program import output, refusal, run

import moses_ext
from moses_ext.errors import InputError
from moses_ext.tables.provenance import load_labels
from moses_ext.training.corpus_files import CorpusFiles

LANGUAGES = "--src-lang", "en", "--tgt-lang", "de"
UNIT = '<tu><tuv lang="en"><seg>{}</seg></tuv><tuv lang="de"><seg>{}</seg></tuv></tu>'


@pytest.fixture(autouse=True)
def files(save):
    save("a.en", "red house\nbook\n")
    save("a.de", "haus rot\nbuch\n")
    save("b.en", "the door\n")
    save("b.de", "die tür\n")
    save("c.tsv", "en\tde\n\ncat\tkatze\ndog\t\n")
    save("d.tmx", f"<tmx><tu/>{UNIT.format('tree', 'baum')}</tmx>")


def test_rows_keep_their_corpus_and_place():
    corpora = CorpusFiles.of(["a.en", "b.en"], ["a.de", "b.de"], ["c.tsv", "d.tmx"])
    source, target = corpora.read("en", "de")
    assert [source[rows] for rows in corpora.rows] == [["red house", "book"], ["the door"], ["cat", "dog"], ["tree"]]
    assert target == ["haus rot", "buch", "die tür", "katze", "", "baum"]
    assert [corpora.place_of(row) for row in (1, 2, 3, 5)] == [
        "a.en and a.de, line 2",
        "b.en and b.de, line 1",
        "c.tsv, line 3",
        "d.tmx, unit 2",
    ]


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["x/news.tsv.gz", "terms.po"], ["news", "terms"]),
        (["train.news.tsv", "train.terms.tsv"], ["train.news", "train.terms"]),
        (["a/train.tsv", "b/train.tsv"], ["a/train.tsv", "b/train.tsv"]),
        (["c.tsv", "c.tsv"], ["c 1", "c 2"]),
    ],
)
def test_each_corpus_gets_a_name_of_its_own(paths, names):
    assert CorpusFiles.of(corpus=paths).names() == names


@pytest.mark.parametrize("names", [["one"], ["one", "one"], ["one", " "]])
def test_given_names_must_tell_the_corpora_apart(names):
    with pytest.raises(InputError, match="each of the 2 corpora a --name"):
        CorpusFiles.of(corpus=["c.tsv", "d.tmx"]).names(names)


def test_each_corpus_has_its_own_alignment(save):
    alignments = save("a.align", "0-1 1-0\n0-0\n"), save("b.align", "1-1\n")
    corpora = CorpusFiles.of(["a.en", "b.en"], ["a.de", "b.de"], None, alignments)
    corpora.read("en", "de")
    links = corpora.read_links([2, 1, 2], [2, 1, 2], np.array([True, False, True]))
    assert [links[row].tolist() for row in range(len(links))] == [[[0, 1], [1, 0]], [[1, 1]]]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({}, "Name the corpus"),
        ({"src": ["a.en", "b.en"], "tgt": "a.de"}, "there are 2 and 1"),
        ({"corpus": ["c.tsv", "d.tmx"], "alignment": "links"}, "one --alignment for each corpus"),
        ({"src": "a.en", "tgt": "a.de", "corpus": "c.tsv", "alignment": ["x", "y"]}, "unclear which corpus"),
        ({"src": ["a.en", "empty"], "tgt": ["a.de", "empty"]}, "no sentence pair in empty and empty"),
    ],
)
def test_refusals(save, names, message):
    save("empty", "")
    with pytest.raises(InputError, match=message):
        CorpusFiles.of(**names).read("en", "de")


def test_train_and_add_use_every_repeated_option(save):
    texts = "--src a.en --tgt a.de --src b.en --tgt b.de --name houses --name doors".split()
    mono = "--mono", save("one", "eins zwei\n"), "--mono", save("two", "drei vier\n"), "--dev", save("dev", "eins\n")
    output("train", *texts, *mono, *LANGUAGES, "--out", "model", "--context", "none", "--threads", 1)
    added = run("add", "model", "--corpus", "c.tsv", "--corpus", "d.tmx", "--name", "doors", "--threads", 1)
    assert "Skipped 1 of 3 pairs with an empty side (first: c.tsv, line 4)" in added.err
    model = moses_ext.Model("model")
    assert [" ".join(words) for words in model.index.source] == ["red house", "book", "the door", "cat", "tree"]
    assert model.manifest.corpora == ["houses", "doors"]
    assert load_labels(model.part("provenance")).tolist() == [0, 0, 1, 1, 1]
    assert {"eins", "drei"} <= set(model.language_model.vocabulary.words())


def test_add_picks_a_variant_of_the_models_language(save):
    output("train", "--src", "a.en", "--tgt", "a.de", *LANGUAGES, "--out", "model", "--context", "none")
    add = "add", "model", "--corpus", save("two.tsv", "en\tde-AT\tde-CH\nbike\trad\tvelo\n"), "--threads", 1
    assert "could each be de" in refusal(*add)
    assert "fr is no variant" in refusal(*add, "--tgt-lang", "fr")
    output(*add, "--tgt-lang", "de-CH")
    assert moses_ext.Model("model").index.target[2] == ["velo"]
