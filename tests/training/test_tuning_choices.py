"""`tune` for another metric, without a dev set, and over an earlier tuning."""

import shutil

import pytest
import sacrebleu
from program import refusal, run

import moses_ext
from moses_ext.model.editing import HELD_OUT_DEV, INTERNAL_TEST_FILES, editing

BRIEF = ("--iterations", 1, "--nbest", 10, "--scorer", "mert", "--threads", 1)
WORSE = "worse than the one that it replaces"


def tune(model, *options):
    done = run("tune", model, *BRIEF, *options)
    assert done.status == 0, done.err
    return done


@pytest.fixture
def dev(data):
    return "--src", data.dev["src"], "--ref", data.dev["tgt"]


def test_the_metric_is_named_stored_and_sacrebleus(untuned, data, save):
    sources = data.dev["src"].read_text().splitlines()
    references = data.dev["tgt"].read_text().replace("el ", "aquel ").splitlines()
    dev = "--src", data.dev["src"], "--ref", save("ref", "\n".join(references))
    done = tune(untuned.copy_to("model"), *dev, "--metric", "chrF++")
    model = moses_ext.Model("model")
    expected = sacrebleu.corpus_chrf(moses_ext.translate(model, sources), [references], word_order=2).score
    assert done.out == f"Development chrF++ {expected:.2f}\n"
    assert "dev chrF++" in done.err and "BLEU" not in done.err
    assert model.scorer.metric.name == "chrf++"


def test_without_files_the_held_out_pairs_are_the_dev_set(untuned, data, dev, tmp_path):
    assert "--hold-out N" in refusal("tune", untuned.copy_to(tmp_path / "own"))
    assert "--src" in refusal("tune", tmp_path / "own", "--ref", data.dev["tgt"])
    assert "--ref" in refusal("tune", tmp_path / "own", "--src", data.dev["src"])

    def hold_out(folder):
        for side, name in zip(("src", "tgt"), INTERNAL_TEST_FILES, strict=True):
            shutil.copyfile(data.dev[side], folder / name)

    with editing(tmp_path / "own") as draft:
        draft.add_part(HELD_OUT_DEV, hold_out)
    assert tune(tmp_path / "own").out == tune(untuned.copy_to(tmp_path / "named"), *dev).out


def test_only_a_tuning_that_is_worse_on_the_same_sentences_gets_a_warning(tuned, dev, tmp_path):
    model = tuned.copy_to(tmp_path)
    crippled = ("--nbest", 1, "--moses-flags", "-weight-overwrite 'LM0= -5'", "--metric", "chrf")
    warning = next(line for line in tune(model, *dev, *crippled).err.splitlines() if WORSE in line)
    assert "gives chrF" in warning and "metric='bleu'" in warning and "nbest=20" in warning
    assert WORSE not in tune(model, *dev, *crippled).err
    assert WORSE not in tune(model, *dev).err


def test_an_earlier_tuning_that_cannot_run_is_replaced_all_the_same(tuned, dev, tmp_path):
    with editing(tuned.copy_to(tmp_path).folder) as draft:
        draft.manifest.tuned.features.append("TheUsersOwn")
    assert "cannot be run" in tune(tmp_path, *dev).err
