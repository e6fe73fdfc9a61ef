"""A corpus is rewritten in the spelling of the development text, and only where the two clearly differ."""

import random

import pytest
from toy import write_rows

import moses_ext
from moses_ext.training.respelling import in_spelling_of
from moses_ext.training.spelling_rules import Rule, learn_rules
from moses_ext.training.subcorpora import Subcorpora

SYLLABLES = [consonant + vowel for consonant in ["k", "w", "t", "n", "p", "r", "ch"] for vowel in "aeio"]
_chance = random.Random(1)
WORDS = sorted({"".join(_chance.choices(SYLLABLES, k=3)) for _ in range(600)})
DEV_WORDS = WORDS[::2]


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


def test_a_respelled_model_writes_as_the_development_text_does(train, tmp_path):
    rows = [(f"s{word}s", old(word), "") for word in WORDS]
    (tmp_path / "dev").write_text("\n".join(DEV_WORDS))
    files = {**write_rows(tmp_path / "old", rows), "alignment": None, "dev": tmp_path / "dev"}
    model = train(files, respell=True, aligner="fast_align", context=["none"], tokenized=False)
    assert moses_ext.translate(model, [row[0] for row in rows[1::20]]) == WORDS[1::20]
