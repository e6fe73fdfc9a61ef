"""A corpus is rewritten in the spelling of the development text, and only where the two clearly differ."""

import random

import pytest
from teaching import adapted, teach, translated
from toy import write_rows

import moses_ext
from moses_ext.training.respelling import in_spelling_of
from moses_ext.training.spelling_rules import Rule, learn_rules
from moses_ext.training.subcorpora import Subcorpora

SYLLABLES = [consonant + vowel for consonant in ["k", "w", "t", "n", "p", "r", "ch"] for vowel in "aeio"]
_chance = random.Random(1)
WORDS = sorted({"".join(_chance.choices(SYLLABLES, k=3)) for _ in range(600)})
DEV_WORDS = WORDS[::2]
SETTINGS = {"respell": True, "aligner": "fast_align", "context": ["none"], "tokenized": False}


def old(word):
    return word.replace("k", "qu").replace("o", "ó")


def test_rules_lead_from_one_spelling_to_the_other():
    assert learn_rules(map(old, WORDS), DEV_WORDS) == [Rule("ó", "o"), Rule("qu", "k")]


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        (WORDS, DEV_WORDS),
        (WORDS[1::2], DEV_WORDS),
        ([word + ending for word in WORDS for ending in ("ta", "te")], [f"{word}ta" for word in DEV_WORDS] + WORDS),
        (list(map(old, WORDS[:4])), WORDS[:4]),
        ([], DEV_WORDS),
        (WORDS, []),
    ],
    ids=["the same words", "other words", "an ending that dev lacks", "too few", "no words", "no dev"],
)
def test_other_differences_give_no_rule(words, wanted):
    assert learn_rules(words, wanted) == []


def test_each_corpus_has_its_rules_and_names_and_capitals_stay():
    target = [*WORDS * 3, *map(old, WORDS), "¡Quató, QUÓRE  Quitó <b>chóna</b>!"]
    source = ["word"] * (len(target) - 1) + ["In Quitó"]
    subcorpora = Subcorpora.in_order(["new", "old"], [3 * len(WORDS), len(WORDS) + 1])
    lines = in_spelling_of(DEV_WORDS, source, target, subcorpora, "shp")
    assert lines == [*WORDS * 4, "¡Kato, KORE  Quitó <b>chona</b>!"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("respelling")
    (folder / "dev").write_text("\n".join(DEV_WORDS))
    rows = [(f"s{word}s 25", f"{old(word)} 25", "") for word in WORDS]
    return {**write_rows(folder / "old", rows), "alignment": None, "dev": folder / "dev"}


def writes_the_new_spelling(model):
    unseen = WORDS[1::20]
    return moses_ext.translate(model, [f"s{word}s 31" for word in unseen]) == [f"{word} 31" for word in unseen]


def test_a_respelled_model_writes_as_the_development_text_does(train, files):
    assert writes_the_new_spelling(train(files, **SETTINGS))


def test_without_development_text_the_references_of_tuning_serve(train, files):
    model = train({**files, "dev": None}, **SETTINGS)
    assert not writes_the_new_spelling(model)
    model, _ = adapted(model, files["dev"], files["dev"])
    assert writes_the_new_spelling(model)
    assert [model.segments[row][1] for row in range(len(WORDS))] == [f"{word} 25" for word in WORDS]
    assert set(WORDS) <= set(model.language_model.vocabulary.words())
    assert not model.manifest.respell_at_tuning


def rewritten(line, dev_line, source="Source", others=()):
    lines = [line] * 10 + list(others)
    return in_spelling_of([dev_line] * 10, [source] * len(lines), lines, Subcorpora.single(len(lines)), "aym")[0]


@pytest.mark.parametrize(
    ("line", "dev_line", "wanted"),
    [
        ("¿ Kuna , ( jisa ) ?", "¿Mä, pä?", "¿Kuna, (jisa)?"),
        ("Uñt ’ ayi yanapt 'a", "Mä jisk'a", "Uñt'ayi yanapt'a"),
        ("Ko'ame 'eso' ke", "Mä a’li", "Ko’ame 'eso' ke"),
        ("¡kuna jisa!", "Mä", "¡Kuna jisa!"),
        ("Oui , non ?", "Un, deux ?", "Oui, non ?"),
        ("Ye' tso' .", "Ie' dör.", "Ye' tso'."),
        ("Kuna .5 - jisa .", "Mä-pä.", "Kuna .5 - jisa."),
    ],
    ids=["marks", "cut words", "apostrophe", "capital", "French", "a final letter", "numbers and dashes"],
)
def test_spaces_apostrophes_and_capitals_follow_the_development_text(line, dev_line, wanted):
    assert rewritten(line, dev_line) == wanted


def test_a_line_stays_without_clear_evidence():
    assert rewritten("Kuna , jisa .", "Mä , pä .") == "Kuna , jisa ."
    assert rewritten("Kuna , jisa .", "Mä pä") == "Kuna , jisa ."
    assert rewritten("Kuna : jisa", "Mä: pä", others=["Kuna: jisa"] * 90) == "Kuna : jisa"
    assert rewritten("kuna", "Mä", source="source") == "kuna"


def test_words_that_a_tokeniser_cut_apart_are_joined_and_aligned_again(tmp_path):
    sentences = [_chance.sample(WORDS[:30], 3) for _ in range(300)]
    sources = [" ".join(f"s{word}s" for word in words) + "." for words in sentences]
    cut = [" ".join(f"{word[:2]} ’ {word[2:]}" for word in words) + " ." for words in sentences]
    whole = [" ".join(f"{word[:2]}'{word[2:]}" for word in words) + "." for words in sentences]
    model = teach(tmp_path, "es aym", zip(sources[20:], cut[20:], strict=True), moses_ext.TrainingSettings(**SETTINGS))
    dev = write_rows(tmp_path / "dev", zip(sources[:20], whole[:20], strict=True))
    model, tokenised = adapted(model, dev["src"], dev["tgt"])
    assert translated(model, *sources[:20]) == whole[:20]
    assert {len(tokens) for tokens in tokenised.first_references()} == {4}
