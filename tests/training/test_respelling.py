"""A corpus is rewritten in the spelling of the development text, and only where the two clearly differ."""

import random

import pytest
from toy import write_rows

import moses_ext
from moses_ext.model.editing import editing
from moses_ext.training.adapting import adapt_to_references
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
    with editing(model.folder) as draft:
        adapt_to_references(draft, [[word] for word in DEV_WORDS])
    adapted = moses_ext.Model(model)
    assert writes_the_new_spelling(adapted)
    assert [adapted.segments[row][1] for row in range(len(WORDS))] == [f"{word} 25" for word in WORDS]
    assert set(WORDS) <= set(adapted.language_model.vocabulary.words())
    assert not adapted.manifest.respell_at_tuning
