"""What an earlier release stored still opens, and gives what it gave then. tests/stored.py made the examples."""

import json
import shutil

import pytest
from stored import STORED, observe

import moses_ext
from moses_ext.manifest import FORMAT_VERSION


@pytest.fixture(params=range(1, FORMAT_VERSION + 1), ids="format {}".format)
def version(request):
    return request.param


@pytest.fixture
def folder(version, tmp_path):
    shutil.unpack_archive(STORED / f"{version}.tar.xz", tmp_path)
    return tmp_path


def test_models_and_scorers_give_what_they_gave(version, folder):
    expected, found = json.loads((STORED / f"{version}.json").read_bytes()), observe(folder)
    assert found["texts"] == expected["texts"]
    assert found["numbers"] == pytest.approx(expected["numbers"], rel=1e-3, abs=1e-3)


def test_an_experiment_is_reported_from_its_finished_steps(folder):
    run = moses_ext.run_experiment(folder / "experiment.toml", folder / "experiment")
    assert run.steps == []
    assert "100.0" in run.report.with_suffix(".md").read_text(encoding="utf-8")
