import pytest

from sentctx.terms import Analyser, Vocabulary, frequency_cut


@pytest.mark.parametrize(
    ("language", "paper", "sentence", "terms"),
    [
        ("en", True, "I am Reading the books .", "read book"),
        ("en", True, "john &apos;s &quot; dog &quot; &#124; &amp; ’s", "john dog"),
        ("en", True, "it is .", ""),
        ("en", False, "it is .", "it is ."),
        ("en", False, "Dogs &amp; dog &apos;s", "dog & 's"),
        (" EN_gb", True, "the books", "book"),
        ("fr", True, "l&apos; avion", "avion"),
        ("de", False, "Ha\u0308user häuser", "haus"),
        ("nb", False, "bøkene hestene", "bøk hest"),
        ("nn-NO", True, "ikkje hestane", "hest"),
        ("zh", True, "我们 的 模块 。", "模块"),
        ("xx", True, "the books !", "the books"),
        ("", False, "the books", "the books"),
        ("si", True, "ක්\u200dර", "ක්\u200dර"),
    ],
)
def test_terms(language, paper, sentence, terms):
    analyser = Analyser.for_language(language, drop_stop_words=paper)
    assert analyser.terms(sentence.split()) == set(terms.split())


def test_a_string_is_not_taken_for_its_letters():
    with pytest.raises(TypeError, match="sequence of tokens"):
        Analyser("en", "en", None).terms("a book")


@pytest.mark.parametrize(("sentences", "cut"), [(1, 1), (3999, 1), (10_000, 5), (40_000, 20), (10**7, 20)])
def test_the_cut_is_lowered_on_small_corpora(sentences, cut):
    assert frequency_cut(sentences, 20) == cut


def test_the_cut_counts_sentences_not_occurrences():
    sentences = [["cat", "cat", "cat"], ["dog"], ["dogs"]] + [["bird"]] * 4000
    assert Vocabulary.collect(sentences, "en", paper=True, cut=1).terms == ["bird", "dog"]


def test_bags_are_binary_and_skip_unknown_words():
    vocabulary = Vocabulary.collect([["cat", "dog"], ["dog"]], "en", paper=False, cut=1)
    bags = vocabulary.bags([["cats", "emu", "dog", "cat"], [], ["cat"]])
    assert (bags.starts.tolist(), bags.columns.tolist()) == ([0, 2, 2, 3], [0, 1, 1])
