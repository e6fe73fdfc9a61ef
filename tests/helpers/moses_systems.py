"""Fixtures: models, Moses systems and a Moses to run them, all in folders with odd names."""

import os
import shlex
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from moses_recordings import build
from toy import toy_rows, write_rows

import moses_ext

# Moses cannot read such a path, and Docker's options and the shell give meaning to its characters.
ODD = 'my "run" #1, ñ: $x'
PROGRAM = [sys.executable, "-m", "moses_ext"]


@pytest.fixture(scope="session")
def odd(tmp_path_factory):
    def odd():
        folder = tmp_path_factory.mktemp("odd") / ODD
        folder.mkdir()
        return folder

    return odd


@pytest.fixture(scope="session")
def odd_data(odd):
    folder, rows = odd(), toy_rows(200, seed=1)
    unseen = [row for row in toy_rows(100, seed=2) if row not in rows]
    sources = [row[0] for row in unseen[20:28]] + ["", "a|b [x] <seg> the boat"]
    (folder / "test.en").write_text("".join(f"{line}\n" for line in sources))
    return SimpleNamespace(
        rows=rows,
        train=write_rows(folder / "train", rows),
        dev=write_rows(folder / "dev", unseen[:20]),
        sources=sources,
        test=folder / "test.en",
    )


@pytest.fixture(scope="session")
def settings():
    return lambda **changes: moses_ext.TrainingSettings(**{"tokenized": True, "context": ["tfidf"], **changes})


@pytest.fixture(scope="session")
def models(odd_data, odd, settings):
    kinds = {"phrase": {}, "hierarchical": {"hierarchical": True, "empty_targets": True}}
    return {
        kind: moses_ext.train(
            odd(), src_lang="en", tgt_lang="es", **odd_data.train, settings=settings(**more), threads=1
        )
        for kind, more in kinds.items()
    }


@pytest.fixture(scope="session")
def systems(models, odd):
    """A user's own Moses systems."""
    return {kind: moses_ext.export(model, odd(), threads=1) for kind, model in models.items()}


@pytest.fixture(scope="session")
def toy_systems(odd):
    """The models behind the recorded lists, by name."""
    return build(odd())


@pytest.fixture(scope="session")
def attach(odd_data, odd, settings):
    def attach(ini, files=None, truecase_model=None, **changes):
        return moses_ext.attach(
            odd(),
            moses_ini=ini,
            src_lang="en",
            tgt_lang="es",
            **(files or odd_data.train),
            truecase_model=truecase_model,
            settings=settings(**changes),
            threads=1,
        )

    return attach


@pytest.fixture(scope="session")
def fake_moses(odd):
    """A folder whose `moses` is a shell script, in which `decode` is `moses-ext decode`."""

    def fake_moses(script='decode "$@"'):
        program = odd() / "moses"
        program.write_text(f'#!/bin/sh\ndecode() {{ {shlex.join(PROGRAM)} decode "$@"; }}\n{script}\n')
        program.chmod(0o755)
        return program.parent

    return fake_moses


@pytest.fixture(scope="session")
def moses(fake_moses):
    """The real Moses where there is one, and otherwise `moses-ext decode` under its name.

    With the latter, a test shows that files and commands are right, and not that we agree with Moses.
    """
    return os.environ.get("MOSES_BIN") or fake_moses()


@pytest.fixture(scope="session")
def run_moses(moses):
    def run_moses(ini, text, *flags):
        command = [os.path.abspath(f"{moses}/moses"), "-f", ini.name, *flags]  # noqa: PTH100
        done = subprocess.run(command, cwd=ini.parent, input=text, capture_output=True, text=True)
        assert not done.returncode, done.stderr
        return [line.rstrip() for line in done.stdout.splitlines()]

    return run_moses


@pytest.fixture(scope="session")
def start():
    """Starts the command line in a process group of its own, as a terminal does."""

    def start(*words, **environment):
        return subprocess.Popen(
            [*PROGRAM, *map(str, words)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env={**os.environ, **environment},
            start_new_session=True,
            # A script's background jobs ignore SIGINT, and their children inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    return start


@pytest.fixture(scope="session")
def wait_for():
    def wait_for(condition):
        deadline = time.monotonic() + 120
        while not (result := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return result

    return wait_for
