"""A stored space keeps its terms, whichever release of PyStemmer is installed later."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import Stemmer

from sentctx import SentenceSpace, stemming

TEXTS = {
    "cs": ["staré hrady stojí nad řekami", "hradem prošli noví hosté", "řeka teče kolem starého města"],
    "pl": ["stare zamki stoją nad rzekami", "zamkiem rządzili nowi goście", "rzeka płynie obok starego miasta"],
    "fa": ["کتابها روی میزها هستند", "این کتاب بزرگترین است", "درختان کنار میز هستند"],
}
ENGLISH = [text.split() for text in ("the cats are running", "a cat runs", "dogs were barking", "the dog barks")]


def install(monkeypatch, stem=None):
    """Stand in for a release that stems every language with `stem`, or that has no stemmer."""

    def stemmer(name, cache_size):
        if stem is None:
            raise KeyError(name)
        return SimpleNamespace(stemWord=stem)

    monkeypatch.setattr(stemming, "Stemmer", SimpleNamespace(Stemmer=stemmer))


def rewrite_as_format_1(folder):
    for name in ("terms.json", "space.json"):
        fields = json.loads((folder / name).read_bytes())
        fields.pop("stemmer", None)
        (folder / name).write_text(json.dumps({**fields, "format": 1}))
    for path in list(folder.glob("word-*")):
        path.unlink()


@pytest.mark.parametrize("kind", ["lsi", "tfidf", "dae"])
@pytest.mark.parametrize("later_stem", [None, lambda word: word[:2]], ids=["removed", "changed"])
def test_words_of_the_corpus_and_added_ones_keep_their_terms(tmp_path, monkeypatch, kind, later_stem):
    added = [["barked", "Horses"]]
    space = SentenceSpace.train(kind, ENGLISH, "en", tmp_path / "first").extended(added, tmp_path / "larger")
    queries = [*ENGLISH, ["barked"], ["horses"], ["CATS"]]
    expected = space.similarities(queries)
    install(monkeypatch, later_stem)
    reopened = SentenceSpace.load(tmp_path / "larger")
    assert np.array_equal(reopened.similarities(queries), expected)
    largest = reopened.extended(ENGLISH, tmp_path / "largest")
    assert np.array_equal(largest.similarities(queries)[:, 5:], expected[:, :4])


def test_a_word_that_had_no_term_gets_none_later(tmp_path, monkeypatch):
    SentenceSpace.train("lsi", ENGLISH, "en", tmp_path / "first").extended([["catalogue"]], tmp_path / "larger")
    install(monkeypatch, lambda word: word[:3])
    recorded, unseen = SentenceSpace.load(tmp_path / "larger").similarities([["catalogue"], ["cathedral"]])
    assert not recorded.any()
    assert unseen.any()


def test_a_space_without_a_stemmer_does_not_take_up_a_new_one(tmp_path, monkeypatch):
    SentenceSpace.train("tfidf", ENGLISH, "xx", tmp_path)
    install(monkeypatch, lambda word: word[:3])
    assert not SentenceSpace.load(tmp_path).similarities([["cathedral"]]).any()


@pytest.mark.skipif("czech" not in Stemmer.algorithms(), reason="this PyStemmer has no Czech, Polish or Persian")
@pytest.mark.parametrize("language", TEXTS)
@pytest.mark.parametrize("stemmed", [False, True])
def test_format_1_tells_from_its_terms_whether_it_was_stemmed(tmp_path, monkeypatch, language, stemmed):
    sentences = [text.split() for text in TEXTS[language]]
    with monkeypatch.context() as patch:
        if not stemmed:
            install(patch, None)
        expected = SentenceSpace.train("tfidf", sentences, language, tmp_path / "old").similarities(sentences)
    rewrite_as_format_1(tmp_path / "old")
    space = SentenceSpace.load(tmp_path / "old")
    assert np.array_equal(space.similarities(sentences), expected)
    larger = space.extended(sentences, tmp_path / "new")
    assert np.array_equal(larger.similarities(sentences), np.hstack([expected, expected]))


def test_format_1_in_bokmal_stays_unstemmed(tmp_path):
    SentenceSpace.train("tfidf", [["hestene"], ["hest"]], "xx", tmp_path)
    rewrite_as_format_1(tmp_path)
    (tmp_path / "terms.json").write_text((tmp_path / "terms.json").read_text().replace('"xx"', '"nb"'))
    assert SentenceSpace.load(tmp_path).similarities([["hestene"]]).round().tolist() == [[1, 0]]
