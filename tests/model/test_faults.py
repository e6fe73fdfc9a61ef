"""A kill, a full disk, a second writer or a damaged copy never costs the last good model or result."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from program import interrupt, output, refusal, run

import moses_ext
from moses_ext.model.editing import editing

HELPERS = Path(__file__).parents[1] / "helpers"
NEW_PAIR = "--src en --tgt hi --alignment links --threads 1".split()
COMMANDS = {
    "train": ["train", *NEW_PAIR, *"--src-lang en --tgt-lang hi --out model --tokenized --context none".split()],
    "train-neural": [
        *("train", *NEW_PAIR, *"--src-lang en --tgt-lang hi --out model --tokenized --context none".split()),
        *"--neural-direction forward,r2l --neural-epochs 1 --device cpu".split(),
    ],
    "add": ["add", "model", *NEW_PAIR],
    "tune": "tune model --src en --ref hi --scorer mert --iterations 1 --nbest 2 --threads 1".split(),
    "submit": "submit model --testset test.sgm --team T --out out.sgm --threads 1".split(),
}


@pytest.fixture
def folder(tmp_path, tokenized, monkeypatch):
    shutil.copytree(tokenized, tmp_path / "start" / "model")
    monkeypatch.chdir(tmp_path / "start")
    testset = '<srcset setid="t" srclang="en"><doc docid="d"><seg id="1">Hello</seg></doc></srcset>'
    for name, text in {"en": "Bye", "hi": "अलविदा", "links": "0-0", "test.sgm": testset, "out.sgm": "earlier"}.items():
        Path(name).write_bytes(f"{text}\n".encode())
    return tmp_path / "start"


def state(folder):
    model = moses_ext.Model(folder / "model")
    translations = moses_ext.translate(model, ["Hello", "Bye"], moses_ext.DecoderOptions(threads=1))
    return translations, model.dev_bleu, sorted(model.manifest.parts), (folder / "out.sgm").read_bytes()


def faulty_runs(fault, folder, command):
    """The folders that the runs left, and the messages of those that lived to give one. The last run succeeded."""
    arguments = [sys.executable, HELPERS / "faulty_runs.py", fault, folder, *COMMANDS[command]]
    done = subprocess.run(
        arguments,
        capture_output=True,
        env={**os.environ, "OMP_NUM_THREADS": "1"},
        timeout=300,
    )
    assert done.returncode == 0, done.stderr.decode()
    folders = sorted(folder.parent.glob("run*"), key=lambda path: int(path.name.removeprefix("run")))
    return folders, list(map(json.loads, done.stdout.splitlines()))


@pytest.mark.parametrize("command", ["train", "train-neural", "add", "tune", "submit"])
def test_a_kill_leaves_the_old_state_or_the_new(folder, command, monkeypatch):
    folders, _ = faulty_runs("kill", folder, command)
    old, new, states = state(folder), state(folder.with_name("unharmed")), list(map(state, folders))
    kept = states.count(old)
    assert old != new and kept >= 3
    assert states == [old] * kept + [new] * (len(states) - kept)

    monkeypatch.chdir(folders[kept - 1])
    output(*COMMANDS[command])
    assert state(Path()) == new
    assert {path.name for path in Path("model/parts").iterdir()} == set(
        moses_ext.Model("model").manifest.parts.values()
    )


@pytest.mark.parametrize("command", ["add", "submit"])
def test_a_full_disk_is_named_and_leaves_the_old_state(folder, command):
    folders, messages = faulty_runs("full", folder, command)
    assert len(folders) >= 3 and state(folders[-1]) != state(folder)
    for left, message in zip(folders[:-1], messages[:-1], strict=True):
        assert state(left) == state(folder)
        assert message.endswith("Make room and try again.\n")


@pytest.mark.parametrize("command", ["train", "add", "tune"])
def test_a_second_writer_is_refused_while_readers_go_on(folder, command):
    before = state(folder)
    with editing(Path("model")):
        assert "Another command is changing model" in refusal(*COMMANDS[command])
        assert state(folder) == before


def test_a_model_of_a_later_release_is_refused(folder):
    manifest = Path("model/manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | {"format_version": 99, "more": 1}))
    assert "manifest.json has format version 99" in refusal("translate", "model")


@pytest.mark.parametrize("files", [["mine"], [".lock", "parts/mine", "parts/old-0123abcd/mine"], ["manifest.json"]])
def test_a_folder_of_the_users_is_never_taken_for_a_model(folder, files):
    for name in files:
        Path("notes", name).parent.mkdir(parents=True, exist_ok=True)
        Path("notes", name).write_text("mine")
    before = sorted(Path("notes").rglob("*"))
    assert "notes exists and cannot be replaced" in refusal(*COMMANDS["train"], "--out", "notes")
    assert sorted(Path("notes").rglob("*")) == before


def test_what_the_user_put_among_the_parts_stays(folder):
    Path("model/parts/my notes").mkdir()
    output(*COMMANDS["train"])
    assert Path("model/parts/my notes").is_dir()


def test_an_interrupted_first_training_starts_again_without_its_lock_file(folder, monkeypatch):
    """Some versions of filelock delete that file when they release it."""
    with monkeypatch.context() as patch:
        patch.setattr("moses_ext.training.pipeline.set_initial_ini", interrupt)
        assert run(*COMMANDS["train"], "--out", "first").status != 0
    Path("first/.lock").unlink(missing_ok=True)
    output(*COMMANDS["train"], "--out", "first")
    assert moses_ext.translate("first", ["Bye"]) == ["अलविदा"]


@pytest.mark.parametrize("has_marker", [True, False], ids=["format 2", "format 1"])
def test_a_model_with_a_damaged_manifest_can_be_retrained(folder, has_marker):
    Path("model/manifest.json").write_bytes(bytes(100))
    if not has_marker:
        Path("model/.moses-ext").unlink()
    output(*COMMANDS["train"])
    assert moses_ext.translate("model", ["Bye"]) == ["अलविदा"]


@pytest.mark.parametrize("target", ["manifest.json", "parts/{index}/source_words.txt", "parts/{index}/new"])
@pytest.mark.parametrize(
    "command",
    ["explain model Hello --html", "submit model --testset test.sgm --team T --out", "export model --out"],
)
def test_no_output_is_written_onto_a_models_file(folder, command, target):
    path = "model/" + target.format(**moses_ext.Model("model").manifest.parts)
    assert "belongs to a model" in refusal(*command.split(), path)
    moses_ext.verify("model")


def test_no_output_is_written_onto_the_tables_of_an_attached_system(systems, attach):
    table = systems["phrase"].with_name("phrase-table.gz")
    assert "is one of the inputs" in refusal("explain", attach(systems["phrase"]), "the boat", "--html", table)
