"""What an earlier release stored still opens, and gives what it gave then."""

import json
import shutil

import pytest
from stored import STORED, observe

import moses_ext
from moses_ext.model.manifest import FORMAT_VERSION

SETS = sorted(path.name.removesuffix(".tar.xz") for path in STORED.glob("*.tar.xz"))


@pytest.fixture(params=SETS, ids="format {}".format)
def name(request):
    return request.param


@pytest.fixture
def folder(name, tmp_path):
    shutil.unpack_archive(STORED / f"{name}.tar.xz", tmp_path)
    return tmp_path


def test_every_format_version_has_examples():
    assert {str(version) for version in range(1, FORMAT_VERSION + 1)} <= set(SETS)


def test_models_and_scorers_give_what_they_gave(name, folder):
    expected, found = json.loads((STORED / f"{name}.json").read_bytes()), observe(folder)
    assert found["texts"] == expected["texts"]
    assert found["numbers"] == pytest.approx(expected["numbers"], rel=1e-3, abs=1e-3)


def test_an_experiment_is_reported_from_its_finished_steps(folder):
    files = list(folder.glob("*experiment.toml"))
    assert files
    for file in files:
        run = moses_ext.run_experiment(file, file.with_suffix(""))
        assert run.steps == []
        assert "100.0" in run.report.with_suffix(".md").read_text(encoding="utf-8")
