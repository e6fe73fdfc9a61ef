"""The whole file is checked before any work, and a fault is named with its line."""

import json
from pathlib import Path

import pytest

import moses_ext
from moses_ext import InputError

SHIPPED = Path(__file__).parents[2] / "experiments"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds = [1, 2]", "seeds = [1, 1]", "line 2: seeds: 1 is listed twice"),
        ("seeds = [1, 2]", "format_version = 2", "line 2: format_version: .* Upgrade"),
        ('"train.es"', '"lost.es"', r"line 8: corpora.toy.train.tgt: there is no file .*lost\.es"),
        ('"train.es"', '"dev.es"', r"line 8: corpora.toy.train: .*train\.en has 200, .*dev\.es has 20"),
        ('"test.es"', '"dev.es"', r"line 10: corpora.toy.tests.test: .*dev\.es has 20, .*test\.en has 40"),
        ("tests.test", "tests.dev", "line 10: corpora.toy.tests.dev: this name is taken"),
        ('dev = { src = "dev.en", ref = "dev.es" }', "", "line 4: corpora.toy.dev: .* context needs it"),
        ("iterations = 2", "iteratons = 2", "line 14: defaults.tuning.iteratons: .* Did you mean iterations"),
        ("iterations = 2", 'iterations = "few"', "line 14: defaults.tuning.iterations: this must be .*'few'"),
        ("iterations = 2", "iterations = 0", "line 14: defaults.tuning: iterations .* at least 1"),
        ("-cube-pruning-pop-limit", "-no-such-flag", "line 13: defaults.flags: .*no-such-flag"),
        ('"tfidf"', '"bert"', "line 21: systems.context.training: .*bert"),
        ('"tfidf"', '"tfidf"\ntuning.scorer = "svm"', "line 22: systems.context.tuning: There is no scorer 'svm'"),
        ('"tfidf"', '"tfidf"\ntuning.ignored = "LM7"', "line 22: systems.context.tuning: .* ignore LM7"),
        ('"tfidf"', '"tfidf"\ncorpora = "toys"', "line 22: systems.context.corpora: .* Did you mean toy"),
        ('"tfidf"', '"tfidf"\n[systems.given]\noutputs.test = "dev.es"', "line 23: .*outputs.test: .*has 20"),
        ('["bleu"]', '[\n"bleu",\n"meteor"]', r"line 24: report.metrics\[2\]: 'meteor' is unknown"),
        ("dev = false", 'comparisons = [{ title = "A", systems = ["plan"] }]', "line 26: .* Did you mean plain"),
        ("samples = 200", "samples = 2 00", "not valid TOML: .*line 25"),
        ('"dev.en"', '"${folder}/dev.en"', "has no value for folder. Add --set folder="),
    ],
)
def test_a_fault_is_named_before_any_work(lab, old, new, message):
    lab.edit(old, new)
    with pytest.raises(InputError, match=rf"banks\.toml.*{message}"):
        lab.run()
    assert not lab.out.exists()


def test_all_faults_of_spelling_come_in_one_message(lab):
    lab.edit("tokenized", "tokenised")
    lab.edit("samples", "sample")
    with pytest.raises(InputError, match=r"(?s)line 7: .*Did you mean tokenized.*line 25: .*Did you mean samples"):
        lab.run()


def test_a_system_that_is_not_run_is_checked_too(lab):
    lab.edit('"tfidf"', '"bert"')
    with pytest.raises(InputError, match="line 21"):
        lab.run(systems=["plain"])


def test_a_fault_in_a_set_value_is_not_blamed_on_the_file(lab):
    with pytest.raises(InputError, match=r"with --set: report\.samples"):
        lab.run(variables={"report.samples": "0"})


def test_an_overlong_dev_sentence_is_refused_before_training(lab):
    lines = (lab.folder / "dev.en").read_text().split("\n")
    (lab.folder / "dev.en").write_text("\n".join([*lines[:2], "boat " * 5000, *lines[3:]]))
    with pytest.raises(InputError, match=r"dev\.en, line 3: 5000 words"):
        lab.run()
    assert not lab.out.exists()


def test_a_folder_of_other_files_is_left_alone(lab):
    with pytest.raises(InputError, match="not an experiment's folder"):
        moses_ext.run_experiment(lab.file, lab.folder)


def test_a_folder_of_a_newer_release_is_refused(finished):
    marker = finished.out / "experiment.json"
    marker.write_text(json.dumps({**json.loads(marker.read_text()), "format_version": 3}))
    with pytest.raises(InputError, match="format version 3"):
        finished.run()


def test_the_files_paths_start_at_the_file_and_typed_ones_at_the_working_folder(finished, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (finished.folder / "test.en").rename(tmp_path / "moved.en")
    finished.edit('"test.en"', '"${input}.en"')
    assert finished.run(variables={"input": "moved"}).steps == []


@pytest.fixture
def parts(lab):
    stems = {name: lab.folder / name for name in ("train", "dev", "test")}
    return {"src": "en", "tgt": "es", "tokenized": True, "alignment": lab.folder / "train.align", **stems}


def test_costa_jussas_file_trains_once_for_three_systems_and_three_seeds(lab, parts):
    steps = moses_ext.run_experiment(SHIPPED / "costa-jussa-2014.toml", lab.out, variables=parts, dry_run=True).steps
    kinds = [step.split()[0] for step in steps]
    assert [kinds.count(kind) for kind in ("train", "context", "tune")] == [1, 2, 9]
    assert not lab.out.exists()


def test_huangs_file_gives_the_sizes_of_his_networks(lab, parts):
    brief = {"seeds": 1, "dev_limit": 6, "test_limit": 4, "report.samples": 20, "report.metrics": "bleu"}
    brief |= {"defaults.tuning.iterations": 1, "defaults.tuning.l1": 0.01}
    sizes = {"TLayer20": (20, 261), "BW": (20, 261), "TDN": (55, 221), "GN": (215, 1115)}
    options = moses_ext.DecoderOptions(threads=1)
    run = moses_ext.run_experiment(
        SHIPPED / "huang-2015.toml", lab.out, options, variables=parts | brief, systems=sizes
    )
    runs = {name: own["tuning"][0] for name, own in lab.report()["corpora"][0]["systems"].items()}
    assert {name: (own["hidden_nodes"], own["parameters"]) for name, own in runs.items()} == sizes
    assert sum(step.startswith("tune") for step in run.steps) == 3


def test_each_system_of_the_low_resource_file_differs_from_the_others(lab, parts):
    variables = {name: parts[name] for name in ("src", "tgt", "train", "dev", "test")}
    steps = moses_ext.run_experiment(SHIPPED / "low-resource.toml", lab.out, variables=variables, dry_run=True).steps
    kinds = [step.split()[0] for step in steps]
    assert [kinds.count(kind) for kind in ("train", "tune")] == [6, 8]
