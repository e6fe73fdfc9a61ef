"""`translate` hands all but its first lines to copies of itself. The user sees nothing of that but the speed."""

import subprocess
import sys

import psutil
import pytest
from program import output, run

from moses_ext.text.limits import MAX_TOKEN_CHARS
from moses_ext.util.workers import CAN_FORK

pytestmark = pytest.mark.skipif(not CAN_FORK, reason="this system translates on threads")

LINES = [f"Hello, open {number} files." if number % 7 else "" for number in range(150)]


@pytest.fixture
def translating(model):
    """A running command that has answered two lines one by one, and its workers."""
    command = [sys.executable, "-m", "moses_ext", "translate", model, "--threads", "2"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, encoding="utf-8", **pipes) as process:
        for _ in range(2):
            print("Hello", file=process.stdin, flush=True)
            assert process.stdout.readline() == "नमस्ते\n"
        workers = psutil.Process(process.pid).children()
        assert len(workers) == 2
        yield process, workers
        process.kill()


def test_every_output_is_the_same_as_from_one_process(model, tmp_path):
    def outputs(threads):
        lists = tmp_path / f"{threads}.nbest"
        flags = "--threads", threads, "--json", "--nbest", 3, "--nbest-out", lists
        return output("translate", model, *flags, stdin="\n".join(LINES)), lists.read_bytes()

    assert outputs(3) == outputs(1)


def test_a_workers_refusal_names_its_line(model):
    done = run("translate", model, "--threads", 2, stdin="\n".join([*LINES, "x" * (MAX_TOKEN_CHARS + 1), *LINES]))
    assert done.status == 1
    assert f"line {len(LINES) + 1}" in done.err.splitlines()[-1]
    assert 0 < done.out.count("\n") <= len(LINES)


def test_a_killed_worker_ends_the_command_with_one_line(translating):
    process, workers = translating
    workers[0].kill()
    _, messages = process.communicate("\n".join(LINES), timeout=30)
    assert process.returncode == 1
    assert messages == "Error: A worker process was killed, perhaps for lack of memory. Try fewer --threads.\n"


@pytest.mark.parametrize("way", ["terminate", "kill"])
def test_no_worker_outlives_the_command(translating, way):
    process, workers = translating
    getattr(process, way)()
    process.wait(30)
    _, left = psutil.wait_procs(workers, timeout=1)
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in left)


SIGNALLED_AT_BIRTH = """
import os, signal, sys
from moses_ext.errors import MosesExtError
from moses_ext.util.workers import forked_map

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
os.register_at_fork(after_in_child=lambda: signal.raise_signal(signal.Signals[sys.argv[1]]))
try:
    print(*forked_map(abs, [-1, -2, -3], 2))
except MosesExtError as error:
    print(error)
"""


@pytest.mark.parametrize(("name", "expected"), [("SIGINT", "1 2 3"), ("SIGTERM", "A worker process was killed")])
def test_a_signal_to_a_worker_that_is_still_starting_prints_no_traceback(name, expected):
    done = subprocess.run([sys.executable, "-c", SIGNALLED_AT_BIRTH, name], capture_output=True, text=True, timeout=30)
    assert done.stderr == ""
    assert done.stdout.startswith(expected)
