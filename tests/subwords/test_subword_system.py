"""A model with subwords, from training to the finished line."""

import json

import pytest
from program import output
from suffixes import SEEN_FORMS, UNSEEN_FORMS, suffix_rows
from toy import write_rows

import moses_ext
from moses_ext import DecoderOptions, InputError, Model, TrainingSettings
from moses_ext.submission.description import describe
from moses_ext.translation.choice import make_choice
from moses_ext.translation.engine import Engine
from tuning import TuningSettings

ONE_THREAD = DecoderOptions(threads=1)
BRIEF = TuningSettings(iterations=2, nbest=20, metric="chrf", scorer="linear")
SOURCES, REFERENCES = map(list, zip(*suffix_rows(20, UNSEEN_FORMS, seed=3), strict=True))


def share_right(translations):
    return sum(ours == wanted for ours, wanted in zip(translations, REFERENCES, strict=True)) / len(REFERENCES)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suffixes")
    dev_rows = suffix_rows(60, UNSEEN_FORMS + SEEN_FORMS[:8], seed=2)
    return write_rows(folder / "train", suffix_rows(400, SEEN_FORMS, seed=1)), write_rows(folder / "dev", dev_rows)


@pytest.fixture(scope="module")
def before_tuning(files, tmp_path_factory):
    corpus, dev = files
    settings = TrainingSettings(subwords=110, context="tfidf")
    more = {"mono": corpus["tgt"], "dev": dev["tgt"], "settings": settings, "threads": 1}
    return moses_ext.train(tmp_path_factory.mktemp("model"), src_lang="en", tgt_lang="shp", **corpus, **more)


@pytest.fixture(scope="module")
def with_subwords(before_tuning, files, tmp_path_factory):
    model, (_, dev) = before_tuning.copy_to(tmp_path_factory.mktemp("tuned")), files
    moses_ext.tune(model, dev["src"], dev["tgt"], BRIEF, ONE_THREAD)
    return Model(model)


def test_it_writes_forms_that_the_corpus_lacks(with_subwords):
    assert share_right(moses_ext.translate(with_subwords, SOURCES, ONE_THREAD)) >= 0.8
    assert share_right(list(moses_ext.Translator(with_subwords, ONE_THREAD, rerank=False).translate(SOURCES))) == 0


def test_its_entries_have_links_and_keep_names_numbers_and_tags(with_subwords):
    line = "Zorkel sleeps <b>river in</b> 1,250.\n"
    result = json.loads(output("translate", with_subwords, "--json", "--threads", 1, stdin=line))
    assert result["text"] == "Zorkel oxai <b>paruquec</b> 1,250."
    assert {(2, 2), (3, 2)} <= set(map(tuple, result["links"]))


def test_explain_and_the_description_name_it(with_subwords):
    explanation = moses_ext.explain(with_subwords, SOURCES[0])
    assert explanation.translation == REFERENCES[0]
    assert explanation.entries[0].origins == ["subword system"]
    assert any("not the decoder's" in note for note in explanation.notes)
    assert "language model of subwords" in explanation.meanings.values()
    engine = Engine(with_subwords, ONE_THREAD)
    assert "subwords" in describe(engine, make_choice(engine))
    assert "subwords" not in describe(engine, make_choice(engine, rerank=False))


def test_moses_decodes_the_pieces_too(with_subwords, moses):
    options = DecoderOptions("moses", moses=moses, threads=1)
    assert moses_ext.translate(with_subwords, SOURCES[:4], options) == REFERENCES[:4]


def test_added_pairs_reach_it(with_subwords, tmp_path):
    model = with_subwords.copy_to(tmp_path / "model")
    rows = [(en.replace("boat", "pot"), shp.replace("nonti", "kenti")) for en, shp in suffix_rows(99, SEEN_FORMS, 4)]
    grown = moses_ext.add(model, **write_rows(tmp_path / "new", rows), threads=1)
    entries = moses_ext.explain(grown, "Ana sings pot from.").entries
    assert "Ana bewai kentifyph." in [entry.text for entry in entries]


def test_it_is_dropped_where_words_do_as_well(before_tuning, tmp_path):
    model = before_tuning.copy_to(tmp_path / "model")
    dev = write_rows(tmp_path / "dev", suffix_rows(30, SEEN_FORMS, seed=5))
    moses_ext.tune(model, dev["src"], dev["tgt"], BRIEF, ONE_THREAD)
    manifest = Model(model).manifest
    assert not manifest.subword_weights and not any("subwords" in role for role in manifest.parts)
    assert moses_ext.translate(model, ["Ana sings boat in."], ONE_THREAD) == ["Ana bewai nontiquec."]


def test_an_absurd_number_of_pieces_is_refused():
    with pytest.raises(InputError, match="subwords"):
        TrainingSettings(subwords=10**6)
