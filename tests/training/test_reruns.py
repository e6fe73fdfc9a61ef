"""A command changes a model once, at its end. A rerun reuses what was finished, but only if nothing has changed."""

import logging
import re

import pytest
from program import interrupt
from toy import write_rows

import moses_ext
import tuning
from moses_ext import Model, TrainingSettings, Translator
from moses_ext.model.manifest import Manifest
from moses_ext.neural import training as neural_training
from moses_ext.training import pipeline
from tuning import TuningSettings

QUICK = TuningSettings(iterations=1, nbest=10)
EVERYTHING = {"alignment", "index", "lm", "mono-lm", "context0"}


@pytest.fixture
def retrain(data, tmp_path, caplog):
    """Trains into the same folder, and gives the roles of what was reused."""
    few = write_rows(tmp_path / "few", data.rows[:30])
    usual = {"src": few["src"], "tgt": few["tgt"], "mono": data.dev["tgt"], "dev": few["tgt"]}

    def retrain(files=None, **changes):
        caplog.clear()
        settings = TrainingSettings(**{"tokenized": True, "context": "tfidf", "aligner": "fast_align", **changes})
        with caplog.at_level(logging.INFO, "moses_ext"):
            files = usual | (files or {})
            moses_ext.train(tmp_path / "model", src_lang="en", tgt_lang="es", **files, settings=settings, threads=1)
        return set(re.findall(r"Reusing the (\S+)", caplog.text))

    return retrain


@pytest.fixture
def interrupted(retrain, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(pipeline, "set_initial_ini", interrupt)
        retrain()


def contents(folder):
    manifest = Manifest.read(folder)
    return {role: manifest.part(role).content() for role in manifest.parts}, manifest.lm_weight


def test_an_interrupt_in_the_second_neural_model_leaves_the_old_model(tuned, retrain, tmp_path, monkeypatch):
    old, train_neural = tuned.copy_to(tmp_path / "model").manifest, neural_training.train_until_stopped
    neural = {"neural": ["forward", "r2l"], "neural_epochs": 1, "device": "cpu"}

    def only_forward(source, target, folder, settings, *more):
        train = train_neural if settings.direction == "forward" else interrupt
        train(source, target, folder, settings, *more)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(neural_training, "train_until_stopped", only_forward)
        retrain(**neural)
    assert Model(tmp_path / "model").manifest == old

    assert retrain(**neural) == {*EVERYTHING, "neural-forward"}
    model = Model(tmp_path / "model")
    assert [neural.direction for neural in model.neural_models] == ["forward", "r2l"]
    assert {path.name for path in (model.folder / "parts").iterdir()} == set(model.manifest.parts.values())


@pytest.mark.parametrize(
    ("changes", "rebuilt"),
    [
        ({}, set()),
        ({"lm_order": 3}, {"lm", "mono-lm"}),
        ({"hierarchical": True}, {"index"}),
        ({"plain_context": True}, {"context0"}),
        ({"context": "lsi"}, {"context0"}),
        ({"seed": 2}, {"alignment", "context0"}),
    ],
)
def test_a_rerun_rebuilds_what_a_changed_setting_shapes(interrupted, retrain, tmp_path, changes, rebuilt):
    assert retrain(**changes) == EVERYTHING - rebuilt
    resumed = contents(tmp_path / "model")
    assert retrain(**changes) == set()
    assert contents(tmp_path / "model") == resumed


def test_a_rerun_rebuilds_what_a_changed_file_shapes(interrupted, retrain, data):
    assert retrain({"dev": data.dev["tgt"]}) == EVERYTHING - {"lm"}


def test_a_rerun_on_another_corpus_reuses_only_the_monolingual_model(interrupted, retrain, data, tmp_path):
    other = write_rows(tmp_path / "other", data.rows[1:31])
    assert retrain({"src": other["src"], "tgt": other["tgt"]}) == {"mono-lm"}


def test_a_finished_part_that_was_damaged_is_not_reused(interrupted, retrain, tmp_path):
    (suffixes,) = tmp_path.glob("model/parts/index-*/suffixes.npy")
    suffixes.write_bytes(bytes(suffixes.stat().st_size))
    assert retrain() == EVERYTHING - {"index"}


def test_retraining_without_an_internal_test_set_removes_the_old_one(retrain, tmp_path):
    retrain(internal_test=1)
    assert len(list(tmp_path.glob("model/internal-test.*"))) == 2
    retrain()
    assert not list(tmp_path.glob("model/internal-test.*"))


class Length:
    def __init__(self, name, unit):
        self.names, self.unit, self.calls = (name,), unit, 0

    def score(self, source, hypotheses):
        self.calls += 1
        return [self.unit(hypothesis) for hypothesis in hypotheses]


@pytest.mark.parametrize("name", ["Words", "Characters"], ids=["other code", "another name"])
def test_a_tuning_that_was_interrupted_in_its_last_fit_uses_the_new_feature(untuned, data, tmp_path, monkeypatch, name):
    model, dev = untuned.copy_to(tmp_path / "model"), (data.dev["src"], data.dev["tgt"])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(tuning.Scorer, "__init__", interrupt)
        moses_ext.tune(model, *dev, QUICK, features=[Length("Words", lambda text: text.count(" "))])
    feature = Length(name, len)
    assert name in moses_ext.tune(model, *dev, QUICK, features=[feature]).scorer.names
    assert feature.calls == 2 * 60  # for the scorer, and for the confidence
    assert list(Translator(model, features=[feature]).translate(["the boat"])) == ["el barco"]


def test_a_new_neural_model_waits_for_the_next_tuning(train, data, tmp_path):
    def neural_score():
        return moses_ext.explain(model, "the boat").entries[0].features["NeuralForward"]

    # A barely trained model searches slowly, so the dev set is small.
    dev = write_rows(tmp_path / "dev", data.rows[:12])
    model = train(neural=["forward"], neural_epochs=1, device="cpu").folder
    moses_ext.tune(model, dev["src"], dev["tgt"], QUICK)
    before = neural_score()
    moses_ext.add_neural(model, TrainingSettings(neural_epochs=1, device="cpu", seed=2))
    assert neural_score() == before
    moses_ext.tune(model, dev["src"], dev["tgt"], QUICK)
    assert neural_score() != before
    assert len(list(model.glob("parts/*neural*"))) == 1


def test_an_interrupted_tuning_of_another_ini_leaves_the_tuned_one(systems, odd_data, tmp_path, monkeypatch):
    dev, settings = (odd_data.dev["src"], odd_data.dev["tgt"]), TuningSettings(scorer="mert", iterations=1, nbest=5)
    moses_ext.tune_ini(systems["phrase"], *dev, settings, out=tmp_path)
    old = Model(tmp_path).manifest
    monkeypatch.setattr(tuning, "tune", interrupt)
    with pytest.raises(KeyboardInterrupt):
        moses_ext.tune_ini(systems["hierarchical"], *dev, settings, out=tmp_path)
    assert Model(tmp_path).manifest == old
