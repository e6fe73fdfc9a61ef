"""Which word is right shows in no feature of these lists, only in the references."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuning import NbestList, Scorer, TuningSettings, fit
from tuning.native._ngrams import PatternKind, find_patterns
from tuning.reliability import Evidence

SYNONYMS = [("couch", "sofa"), ("lift", "elevator"), ("flat", "apartment"), ("lorry", "truck")]


def sentences(count, seed, consistent=True):
    """Two entries each, in random order, and a reference that takes the first word of the pair, or either."""
    rng = np.random.default_rng(seed)
    lists, references = [], []
    for _ in range(count):
        texts = [f"we saw the {word} there today" for word in SYNONYMS[rng.integers(len(SYNONYMS))]]
        references.append([texts[0 if consistent else rng.integers(2)]])
        lists.append(NbestList(rng.permutation(texts).tolist(), rng.normal(size=(2, 1)), [0, -0.1], ("Noise",)))
    return lists, references


def share_right(scorer):
    lists, references = sentences(100, seed=2)
    return np.mean(
        [[nbest.hypotheses[scorer.choose(nbest)]] == texts for nbest, texts in zip(lists, references, strict=True)]
    )


@pytest.mark.parametrize("metric", ["bleu", "chrf"])
def test_a_stored_scorer_prefers_the_references_words(metric, tmp_path):
    lists, references = sentences(80, seed=1)
    fit([lists], references, TuningSettings(metric=metric)).save(tmp_path / "scorer")
    assert share_right(Scorer.load(tmp_path / "scorer")) == 1


def test_it_can_be_turned_off():
    lists, references = sentences(80, seed=1)
    assert share_right(fit([lists], references, TuningSettings(reliability=False))) < 0.7


def test_it_is_left_out_where_the_references_have_no_preference():
    lists, references = sentences(80, seed=1, consistent=False)
    assert fit([lists], references).inputs.reliability is None


def test_a_document_cannot_vouch_for_its_own_words():
    lists, references = [], []
    for document in range(10):
        texts = [f"right{document}", f"wrong{document}"]
        lists += [NbestList(texts, np.zeros((2, 1)), [0, 0], ("Noise",))] * 5
        references += [texts[:1]] * 5
    evidence = Evidence(lists, references, np.ones(50, bool))
    right, wrong = evidence.reliability().values(lists[0].hypotheses)[:, 0]
    assert right > 0 > wrong
    blocks = list(evidence.blocks())
    assert [sentence for block, _ in blocks for sentence in block] == list(range(50))
    for block, reliability in blocks:
        assert not reliability.values(lists[block.start].hypotheses)[:, 0].any()


def test_a_second_set_teaches_nothing():
    lists, references = sentences(40, seed=1)
    spoiled = references[:30] + [["sofa elevator apartment truck"]] * 10
    first, second = (Evidence(lists, texts, np.arange(40) < 30).reliability() for texts in (references, spoiled))
    assert first.weights.any()
    assert np.array_equal(first.weights, second.weights)


def plain_patterns(text, kind):
    words = [word for word in text.split(" ") if word]
    if kind is PatternKind.WORDS:
        return set(words)
    if kind is PatternKind.PAIRS:
        return set(zip(["", *words], [*words, ""], strict=True))
    letters = "".join(words)
    return {letters[start : start + 4] for start in range(len(letters) - 3)}


@given(st.lists(st.text("aéह😀 ", max_size=12), max_size=4), st.sampled_from(PatternKind))
def test_texts_share_a_key_just_where_they_share_a_pattern(texts, kind):
    keys, rows, columns = find_patterns(texts, kind)
    found = [keys[columns[rows == row]].tolist() for row in range(len(texts))]
    expected = [plain_patterns(text, kind) for text in texts]
    shared = [[sum(key in other for key in one) for other in found] for one in found]
    assert shared == [[len(one & other) for other in expected] for one in expected]
