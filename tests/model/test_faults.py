"""A kill, a full disk, a second writer or a damaged copy never costs the last good model or result."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from program import output, refusal

import moses_ext
from moses_ext.model.editing import editing

HELPERS = Path(__file__).parents[1] / "helpers"
NEW_PAIR = "--src en --tgt hi --alignment links --threads 1".split()
COMMANDS = {
    "train": ["train", *NEW_PAIR, *"--src-lang en --tgt-lang hi --out model --tokenized --context none".split()],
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
    return translations, model.dev_bleu, (folder / "out.sgm").read_bytes()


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


@pytest.mark.parametrize("command", ["train", "tune", "submit"])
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


def test_any_file_of_a_model_cut_short_is_named(folder):
    files = [path for path in Path("model/parts").rglob("*") if path.is_file() and path.stat().st_size]
    for path in [Path("model/manifest.json"), *files]:
        content = path.read_bytes()
        path.write_bytes(content[: len(content) // 2])
        with pytest.raises(moses_ext.ModelError, match=str(path)):
            moses_ext.Model("model")
        path.write_bytes(content)


def test_a_model_of_a_later_release_is_refused(folder):
    manifest = Path("model/manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | {"format_version": 99, "more": 1}))
    assert "manifest.json has format version 99" in refusal("translate", "model")


def test_a_folder_of_the_users_is_never_taken_for_a_model(folder):
    Path("notes").mkdir()
    Path("notes/mine").write_text("mine")
    assert "notes exists and cannot be replaced" in refusal(*COMMANDS["train"], "--out", "notes")
    assert [path.name for path in Path("notes").iterdir()] == ["mine"]
