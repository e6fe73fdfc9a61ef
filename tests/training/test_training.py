import logging

import numpy as np
import pytest
from toy import probabilities, toy_rows, write_rows

import moses_ext
from moses_ext import InputError, Model
from moses_ext.lm.kneser_ney import estimate
from moses_ext.lm.storage import write_arpa
from moses_ext.model.editing import HELD_OUT_DEV, INTERNAL_TEST, INTERNAL_TEST_FILES
from moses_ext.text.numbered import NumberedText
from tuning import TuningSettings

OTTERS = [
    ("the otter crosses the lake", "el lobito cruza el lago", "0-0 1-1 2-2 3-3 4-4"),
    ("the duck follows the otter", "el pato sigue el lobito", "0-0 1-1 2-2 3-3 4-4"),
]


@pytest.fixture
def warnings(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("moses_ext"), "handlers", [caplog.handler])
    return lambda: " ".join(record.getMessage() for record in caplog.records if record.levelname == "WARNING")


def lm_scores(model, lines):
    return np.concatenate([model.language_model.sentence_scores(line.split()) for line in lines])


def test_ten_raw_sentences_train_and_translate(train, tmp_path):
    rows = [(f"{source.capitalize()}.", f"{target.capitalize()}.") for source, target, _ in toy_rows(10, seed=3)]
    model = train({**write_rows(tmp_path / "ten", rows), "alignment": None}, tokenized=False)
    assert moses_ext.translate(model, [rows[0][0], ""]) == [rows[0][1], ""]


@pytest.mark.parametrize("aligned", [True, False])
def test_added_pairs_are_used_by_the_next_translation(tuned, data, translations, tmp_path, aligned):
    model, sentence = tuned.copy_to(tmp_path / "model"), "the otter splashes the frog"
    assert moses_ext.translate(model, [sentence]) == ["el otter salpica el sapo"]
    grown = moses_ext.add(model, **write_rows(tmp_path / "new", [row[: 2 + aligned] for row in OTTERS]))
    assert moses_ext.translate(model, [sentence, *data.sources]) == ["el lobito salpica el sapo", *translations]
    assert (grown.manifest.tuned, grown.part("tuning").name) == (tuned.manifest.tuned, tuned.part("tuning").name)
    assert np.array_equal(grown.spaces[0].encoder.projection, tuned.spaces[0].encoder.projection)
    assert len(grown.spaces[0]) == len(grown.index) == len(Model(tuned).index) + 2


@pytest.mark.parametrize("hierarchical", [False, True])
def test_adding_gives_the_scores_of_training_on_everything(train, data, tmp_path, hierarchical):
    settings = {"context": ["none"], "hierarchical": hierarchical, "lm_order": 3}
    grown = moses_ext.add(train(**settings), **write_rows(tmp_path / "new", OTTERS))
    whole = train(write_rows(tmp_path / "all", data.rows + OTTERS), **settings)
    tokens = "the otter follows the wet duck".split()
    assert probabilities(grown.index.lookup(tokens)) == probabilities(whole.index.lookup(tokens))
    assert np.array_equal(*(lm_scores(model, [OTTERS[0][1], *data.references]) for model in (grown, whole)))


def test_adding_to_a_raw_model_teaches_it_case(train, tmp_path):
    model = train(tokenized=False, context=["tfidf"])
    (tmp_path / "new.tsv").write_text("the duck follows the thames\tel pato sigue el Támesis\n" * 3)
    moses_ext.add(model, corpus=tmp_path / "new.tsv")
    assert moses_ext.translate(model, ["the boat follows the thames"]) == ["el barco sigue el Támesis"]


def test_a_refused_addition_leaves_the_model(untuned, tmp_path):
    model, files = untuned.copy_to(tmp_path / "model"), write_rows(tmp_path / "new", OTTERS)
    files["tgt"].write_text("one line\n")
    with pytest.raises(InputError, match=r"new\.es"):
        moses_ext.add(model, **files)
    assert Model(model).manifest == model.manifest


def test_monolingual_text_is_mixed_in_by_its_use_on_dev(train, data, untuned, tmp_path):
    mono = [target.replace("el ", "un ") for _, target, _ in toy_rows(200, seed=4)]
    (tmp_path / "mono").write_text("\n".join(mono))
    (tmp_path / "dev").write_text(
        "\n".join([line.replace("el ", "un ") for line in data.references[:45]] + data.references[45:60])
    )
    model = train({"mono": tmp_path / "mono", "dev": tmp_path / "dev"}, context=["none"])
    weight = model.manifest.lm_weight
    assert 0.1 < weight < 0.45
    mixed, corpus_only = (np.exp(lm_scores(own, ["el"])[0]) for own in (model, untuned))
    assert mixed == pytest.approx(weight * corpus_only, rel=1e-4)
    grown = moses_ext.add(model, **write_rows(tmp_path / "new", OTTERS))
    assert grown.manifest.lm_weight == weight
    assert {"un", "lobito"} <= set(grown.language_model.vocabulary.words())


@pytest.mark.parametrize("given", [["mono"], ["mono", "dev", "lm"]])
def test_monolingual_text_needs_dev_and_no_other_model(train, data, given):
    with pytest.raises(InputError, match="--mono needs --dev"):
        train(dict.fromkeys(given, data.dev["tgt"]))


def test_the_users_language_model_is_used_and_kept(train, tmp_path):
    write_arpa(estimate(NumberedText.of([["cerca", "banco"]] * 9 + [["orilla"]]), 2), tmp_path / "banks.arpa")
    write_arpa(estimate(NumberedText.of([["cerca", "orilla"]] * 9 + [["banco"]]), 2), tmp_path / "shores.arpa")
    for name, expected in (("banks", "cerca banco"), ("shores", "cerca orilla")):
        model = train({"lm": tmp_path / f"{name}.arpa"}, context=["none"])
        (tmp_path / f"{name}.arpa").unlink()
        assert moses_ext.translate(model, ["near bank"]) == [expected]
    assert moses_ext.add(model, **write_rows(tmp_path / "new", OTTERS)).part("lm") == model.part("lm")


def test_the_internal_test_set_leaves_training(train, data, tmp_path):
    rows = data.rows + data.rows[:200]
    model = train(write_rows(tmp_path / "train", rows), internal_test=12, context=["none"])
    held = [(model.folder / f"internal-test.{end}").read_text().splitlines() for end in ("src", "ref")]
    assert len(held[0]) == 12
    assert set(zip(*held, strict=True)) <= {row[:2] for row in rows}
    assert [" ".join(words) for words in model.index.source] == [row[0] for row in rows if row[0] not in held[0]]
    assert len(model.index) == len(rows) - 12


def test_a_held_out_development_set_leaves_training_and_weighs_the_monolingual_text(train, data):
    model = train({"mono": data.dev["tgt"]}, hold_out=40, internal_test=5, context=["none"])
    dev, test = (
        list(zip(*((model.part(role) / name).read_text().splitlines() for name in INTERNAL_TEST_FILES), strict=True))
        for role in (HELD_OUT_DEV, INTERNAL_TEST)
    )
    trained = [(" ".join(model.index.source[row]), " ".join(model.index.target[row])) for row in range(255)]
    assert (len(dev), len(test), len(model.index)) == (40, 5, 255)
    assert sorted(trained + dev + test) == sorted(row[:2] for row in data.rows)
    assert not dict(dev).keys() & dict(trained).keys()
    assert 0.5 < model.manifest.lm_weight < 1


def test_a_corpus_that_can_spare_no_pair_for_tuning_is_refused(train, tmp_path):
    with pytest.raises(InputError, match="can be held out"):
        train(write_rows(tmp_path / "same", OTTERS * 10), hold_out=3)


def test_training_sentences_in_the_input_are_no_cause_for_a_warning(untuned, data, warnings):
    moses_ext.translate(untuned, [data.rows[0][0], data.sources[0]])
    assert not warnings()


def test_training_sentences_in_a_dev_set_are_counted(untuned, data, warnings, tmp_path):
    dev = write_rows(tmp_path / "dev", [*zip(data.sources[:10], data.references, strict=False), data.rows[0][:2]])
    moses_ext.tune(untuned.copy_to(tmp_path / "model"), *dev.values(), TuningSettings("mert", iterations=1, nbest=5))
    assert f"1 sentence(s) of {dev['src']} occur in the training data" in warnings()
