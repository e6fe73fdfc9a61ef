import math
import subprocess
import sys

import numpy as np
import pytest
from brute_force import Arpa
from toy import toy_rows

from moses_ext import InputError
from moses_ext.lm import estimation
from moses_ext.lm.interpolation import best_weights, interpolate
from moses_ext.lm.kneser_ney import estimate
from moses_ext.lm.storage import load_language_model, read_arpa, save_language_model, write_arpa
from moses_ext.text.numbered import NumberedText


def text_of(lines):
    return NumberedText.of(map(str.split, lines))


def probabilities(model, sentence):
    return np.exp(model.sentence_scores(sentence.split())).tolist()


def mass_after(model, history):
    """The sum over every word that can follow."""
    words = [word for word in model.vocabulary.words() if word not in ("<s>", "</s>")]
    position = len(history.split())
    return sum(probabilities(model, f"{history} {word}")[position] for word in [*words, ""])


TARGETS = [target for _, target, _ in toy_rows(60, seed=1)]


# The unigrams a, b, c and </s> follow 1, 2, 1 and 2 different words. The fallback discounts take 3 of those 6 counts
# and share them with <unk>: p(a) = 0.5/6 + 0.1 = 11/60, p(b) = 16/60. Every history here backs off with 1/2.
@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("a b", [1 / 3 + 11 / 120, 1 / 4 + 16 / 120, 1 / 2 + 16 / 120]),
        ("c a", [11 / 120, 11 / 120, 16 / 120]),
        ("a new", [1 / 3 + 11 / 120, 0.1 / 2, 16 / 60]),
        ("", [16 / 120]),
    ],
)
def test_probabilities_worked_out_by_hand(sentence, expected):
    assert probabilities(estimate(text_of(["a b", "a c", "b"]), 2), sentence) == pytest.approx(expected, rel=1e-5)


def test_discounts_worked_out_by_hand():
    # 12, 4, 4 and 2 bigrams occur 1, 2, 3 and 4 times, so Y = 0.6 and the discounts are 0.6, 0.2 and 1.8.
    model = estimate(text_of("abcdefgghhiiijjjkkkk"), 2)
    words, _, backoffs = model.rows(1)
    spared = dict(zip((model.vocabulary.words()[word] for word in words[:, 0]), 10.0**backoffs, strict=True))
    assert [spared[word] for word in "agik"] == pytest.approx([0.6 / 1, 0.2 / 2, 1.8 / 3, 1.8 / 4], rel=1e-5)


@pytest.mark.parametrize("order", [2, 3, 5, 6])
@pytest.mark.parametrize("history", ["", "el", "el río cruza el", "banco nuevo el"])
def test_probabilities_sum_to_one(order, history):
    assert mass_after(estimate(text_of(TARGETS), order), history) == pytest.approx(1, abs=1e-4)


def test_stored_and_arpa_forms_score_as_the_back_off_rule_says(tmp_path):
    model = estimate(text_of(TARGETS))
    save_language_model(model, tmp_path / "stored")
    write_arpa(model, tmp_path / "lm.arpa")
    sentences = [target.split() for _, target, _ in toy_rows(20, seed=2)] + [["el", "nuevo", "río"], []]
    expected = list(map(Arpa(tmp_path / "lm.arpa").score, sentences))
    for form in (model, load_language_model(tmp_path / "stored"), read_arpa(tmp_path / "lm.arpa")):
        assert [form.sentence_scores(words).sum() for words in sentences] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("orders", [(3, 3), (2, 4), (5, 3)])
def test_interpolation_is_exact_on_seen_ngrams_and_sums_to_one(orders):
    first, second = estimate(text_of(TARGETS), orders[0]), estimate(text_of(["el gato come", "el río come"]), orders[1])
    mixed = interpolate([first, second], [0.7, 0.3])
    ours, theirs = probabilities(first, "el río")[1], probabilities(second, "el río")[1]
    assert probabilities(mixed, "el río")[1] == pytest.approx(0.7 * ours + 0.3 * theirs, rel=1e-4)
    assert probabilities(mixed, "el gato")[1] == pytest.approx(0.3 * probabilities(second, "el gato")[1], rel=1e-4)
    for history in ("", "el", "el gato", "el río cruza el", "come el nuevo"):
        assert mass_after(mixed, history) == pytest.approx(1, abs=1e-4)


def test_the_interpolation_weight_has_the_lowest_perplexity():
    first, second = estimate(text_of(["a b c"] * 5 + ["c b a"]), 2), estimate(text_of(["c b a"] * 5 + ["a b c"]), 2)
    dev = ["a b c", "a b c", "c b a"]

    def likelihood(weight):
        pairs = (p for line in dev for p in zip(probabilities(first, line), probabilities(second, line), strict=True))
        return sum(math.log(weight * ours + (1 - weight) * theirs) for ours, theirs in pairs)

    best = max(np.linspace(0, 1, 201), key=likelihood)
    assert 0.5 < best < 1
    assert best_weights([first, second], [line.split() for line in dev]) == pytest.approx([best, 1 - best], abs=0.005)


def test_a_pruned_model_lacks_the_long_n_grams_that_occur_once_and_still_sums_to_one():
    model = estimate(text_of(["a b c", "a b c", "a b d", "e b c"]), 3, longest_unpruned=2)
    words = model.vocabulary.words()
    trigrams = {" ".join(words[word] for word in row) for row in model.rows(3)[0]}
    assert trigrams == {"<s> a b", "a b c", "b c </s>"}
    for history in ("a b", "e b", "b d", "a"):
        assert mass_after(model, history) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("compact", [False, True])
def test_a_large_text_goes_to_lmplz_and_gives_the_same_model(moses_bin, tmp_path, monkeypatch, compact):
    if not (moses_bin / "lmplz").is_file():
        pytest.skip("MOSES_BIN has no lmplz")
    ours = estimation.estimate_any_size(text_of(TARGETS), 4, tmp_path, compact)
    monkeypatch.setattr(estimation, "LMPLZ_FROM", 0)
    monkeypatch.setattr(estimation, "LMPLZ_MEMORY", "100M")
    monkeypatch.setattr(estimation, "MAX_WORDS_IN_MEMORY", 0)
    theirs = estimation.estimate_any_size(text_of(TARGETS), 4, tmp_path / "a folder", compact)
    for _, sentence, _ in toy_rows(20, seed=2):
        assert probabilities(theirs, sentence) == pytest.approx(probabilities(ours, sentence), rel=1e-4)


def test_without_lmplz_too_large_a_text_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("MOSES_BIN", raising=False)
    monkeypatch.setattr(estimation, "MAX_WORDS_IN_MEMORY", 10)
    with pytest.raises(InputError, match="needs KenLM's lmplz"):
        estimation.estimate_any_size(text_of(TARGETS), 4, tmp_path)


def test_an_arpa_header_is_not_trusted_with_memory(tmp_path):
    (tmp_path / "lm").write_text("\\data\\\nngram 1=49000000\n\n\\1-grams:\n-1\ta\n\n\\end\\\n")
    script = """
import pathlib, resource
from moses_ext import InputError
from moses_ext.lm.storage import read_arpa
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
try:
    read_arpa(pathlib.Path("lm"))
except InputError as error:
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / before, error)
"""
    printed = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True).stdout
    growth, message = printed.split(" ", 1)
    assert "announces 49000000 1-grams, but 1 follow" in message
    assert float(growth) < 1.5
