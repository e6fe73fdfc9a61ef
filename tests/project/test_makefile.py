import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from toy import toy_rows, write_rows

ROOT = Path(__file__).resolve().parents[2]
AWKWARD = "it's a $(shell touch planted) `touch planted` $HOME; #1 ñ"

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")


@pytest.fixture
def folder(tmp_path):
    """A checkout of its own, without anyone's config.mk or work."""
    for name in ("Makefile", "tools", "examples"):
        (tmp_path / name).symlink_to(ROOT / name)
    return tmp_path


@pytest.fixture
def make(folder):
    def make(*targets, fails=False, **variables):
        outer = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}
        settings = [f"{name}={value}" for name, value in {"VENV": sys.prefix, **variables}.items()]
        environment = {**outer, "ALIGNMENT": "not ours"}
        done = subprocess.run(
            ["make", *targets, *settings], cwd=folder, env=environment, capture_output=True, text=True
        )
        assert bool(done.returncode) == fails, done.stderr
        done.ran = [line.split()[1] for line in done.stderr.splitlines() if line.startswith("moses-ext ")]
        return done

    return make


def test_steps_run_once_and_again_only_where_a_change_reaches(make, folder):
    data, work = folder / AWKWARD, folder / f"work {AWKWARD}"
    data.mkdir()
    train, dev, test = (
        write_rows(data / name, toy_rows(size, size)) for name, size in (("train", 99), ("dev", 12), ("test", 8))
    )
    config = "SRC_LANG = en  # English\r\nTGT_LANG = es\r\nTUNE_FLAGS = --scorer mert --iterations 1 --nbest 5\r\n"
    (folder / "my settings.mk").write_text(config, encoding="utf-8-sig")
    settings = {
        "CONFIG": "my settings.mk",
        "WORK": work,
        "SRC": train["src"],
        "TGT": train["tgt"],
        "DEV_SRC": dev["src"],
        "DEV_REF": dev["tgt"],
        "INPUT": test["src"],
        "REF": test["tgt"],
        "TRAIN_FLAGS": "--tokenized --context none --aligner fast_align",
        "EVALUATE_FLAGS": "--metric bleu --samples 10",
        "THREADS": 1,
    }
    first = make("evaluate", **settings)
    assert first.ran == ["train", "tune", "translate", "evaluate"]
    assert (work / "translation.txt").read_text().count("\n") == 8

    written = {path: path.stat().st_mtime_ns for path in work.rglob("*")}
    second = make("evaluate", **{**settings, "THREADS": 2})
    assert second.ran == []
    assert first.stdout.endswith(second.stdout)
    assert "BLEU" in second.stdout
    assert {path: path.stat().st_mtime_ns for path in work.rglob("*")} == written

    assert "No such option" in make("train", **{**settings, "TRAIN_FLAGS": "--typo"}, fails=True).stderr
    test["src"].write_text("the boat\n")
    assert make("translate", **settings).ran == ["translate"]
    assert make("translate", **settings, TUNE_FLAGS="--scorer mert --iterations 1").ran == ["tune", "translate"]

    (data / "test.sgm").write_text(
        '<srcset setid="t" srclang="en">\n<doc docid="d">\n<seg id="1">the boat</seg>\n</doc>\n</srcset>\n'
    )
    existing = {"MODEL": work / "model", "INPUT": test["src"], "TESTSET": data / "test.sgm", "TEAM": "us"}
    assert make("tables", "submission", **existing).ran == ["tables", "submit"]
    assert "el barco" in (folder / "work" / "submission.sgm").read_text()
    (folder / "work" / "submission.sgm").unlink()
    assert make("tables", "submission", **existing).ran == ["submit"]
    assert not (folder / "planted").exists()


def test_a_list_of_corpora_is_used_whole_and_a_folder_is_watched(make, folder):
    (folder / "my po").mkdir()
    (folder / "my po" / "es.po").write_text('msgid "boat"\nmsgstr "barco"\n')
    (folder / "more.tsv").write_text("cat\tgato\n")
    settings = {"SRC_LANG": "en", "TGT_LANG": "es", "CORPUS": "'my po' more.tsv", "THREADS": 1}
    settings["TRAIN_FLAGS"] = "--tokenized --context none --aligner fast_align"
    assert "on 2 sentence pairs" in make("train", **settings).stderr
    (folder / "my po" / "es.po").write_text('msgid "boat"\nmsgstr "barco"\nmsgid "sea"\nmsgstr "mar"\n')
    assert "on 3 sentence pairs" in make("train", **settings).stderr


def test_a_failed_translation_leaves_the_last_one(make, folder):
    (folder / "out").write_text("kept\n")
    assert "is not a model" in make("translate", MODEL="none", INPUT="Makefile", OUTPUT="out", fails=True).stderr
    assert (folder / "out").read_text() == "kept\n"


@pytest.mark.parametrize(
    ("target", "variables", "message"),
    [
        ("train", {"SRC": "a", "TGT": "b", "SRC_LANG": "en"}, "needs TGT_LANG="),
        ("translate", {"CORPUS": "a", "SRC_LANG": "en", "TGT_LANG": "es", "INPUT": "c", "DEV_SRC": "d"}, "DEV_REF="),
        ("submission", {"TESTSET": "a", "TEEM": "b"}, "TEEM is not a setting"),
        ("train", {"CONFIG": "absent.mk"}, "absent.mk"),
        ("test", {"VENV": "absent"}, "moses-ext is not installed in absent/bin"),
    ],
)
def test_what_is_missing_is_named_before_any_work(make, target, variables, message):
    done = make(target, **variables, fails=True)
    assert message in done.stderr
    assert done.ran == []


def test_pairs_that_are_held_out_stand_in_for_a_dev_set(make):
    settings = {"CORPUS": "a", "SRC_LANG": "en", "TGT_LANG": "es", "INPUT": "b"}
    assert "-- tune" not in make("--dry-run", "translate", **settings).stdout
    assert "-- tune" in make("--dry-run", "translate", **settings, TRAIN_FLAGS="--hold-out 500").stdout


def test_the_decoder_and_the_source_of_moses_reach_the_commands(make):
    planned = make("--dry-run", "translate", INPUT="a", DECODER="docker", IMAGE="mine").stdout
    assert "--decoder 'docker' --image 'mine'" in planned
    assert "--moses 'my bin'" in make("--dry-run", "docker-image", MOSES_BIN="my bin").stdout
    assert "--moses 'image:old'" in make("--dry-run", "docker-image", MOSES_BIN="my bin", MOSES_FROM="image:old").stdout
    assert "--moses" not in make("--dry-run", "docker-image", MOSES_BIN="").stdout


def test_only_a_missing_or_own_environment_is_installed_into(make, folder):
    for name in ("pyproject.toml", "constraints.txt", "CMakeLists.txt"):
        (folder / name).touch()
    assert "pip install" in make("--dry-run", "test", VENV="").stdout
    (folder / ".venv").mkdir()
    assert "pip install" not in make("--dry-run", "test", VENV="").stdout
    assert "pip install" in make("--dry-run", "install", VENV="").stdout


@pytest.mark.parametrize(
    ("has_gpu", "pip_fails_on", "index", "requests"),
    [
        (False, "never", "mock", ["torch==9+cpu"]),
        (False, "*+cpu", "mock", ["torch==9+cpu", "mock"]),
        (False, "*+cpu*", "mock", ["torch==9+cpu", "mock"]),
        (False, "never", "", []),
        (True, "never", "mock", []),
    ],
    ids=["pip has it", "the index has it", "out of reach", "turned off", "with a GPU"],
)
def test_without_a_gpu_the_cpu_build_of_torch_comes_first(
    make, folder, monkeypatch, has_gpu, pip_fails_on, index, requests
):
    for name in ("pyproject.toml", "CMakeLists.txt"):
        (folder / name).touch()
    (folder / "constraints.txt").write_text("torch==9\n")
    stand_ins = {
        ".venv/bin/python": f'echo "$*" >> requests; case "$*" in {pip_fails_on}) exit 1; esac',
        ".venv/bin/pip": "",
        "path/nvidia-smi": f"exit {int(not has_gpu)}",
        "path/uname": "echo Linux",
    }
    for name, script in stand_ins.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder / "path"), prepend=os.pathsep)
    done = make("install", VENV="", PYTHON=sys.executable, TORCH_INDEX=index)
    assert [line.split()[-1] for line in (folder / "requests").read_text().splitlines()] == [*requests, ".[dev]"]
    assert ("cannot be reached" in done.stderr) == (pip_fails_on == "*+cpu*")


def test_help_lists_the_targets(make):
    listed = {line.split()[0] for line in make().stdout.splitlines() if line.startswith("  ")}
    assert listed >= {
        "test",
        "demo",
        "train",
        "tables",
        "tune",
        "translate",
        "evaluate",
        "submission",
        "experiment",
        "bench",
        "docker-image",
        "docker-demo",
    }


def test_bench_prints_our_own_figures_without_moses(make, folder, monkeypatch):
    monkeypatch.delenv("MOSES_BIN", raising=False)
    (folder / "benchmarks").symlink_to(ROOT / "benchmarks")
    (folder / "en-es").mkdir()
    for name, size in (("train", 99), ("dev", 12), ("test", 8)):
        write_rows(folder / "en-es" / name, toy_rows(size, size))
    table = make("bench", BENCH_CORPUS="en-es", BENCH_FLAGS="--threads 1").stdout
    rows = {cells[1]: cells[2:] for line in table.splitlines() if (cells := line.split("|"))[1:]}
    for work in (" a whole tune ", " first translation after start "):
        ours, peer = rows[work][:2]
        assert "MB" in ours
        assert not peer.strip()
