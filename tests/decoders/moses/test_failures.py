import os
import signal
import subprocess

import pytest

import moses_ext
from moses_ext import DecoderError, DecoderOptions
from tuning import TuningSettings

# Leaves a grandchild, as a wrapper script does, and notes both process ids.
HANG = 'sleep 600 & echo $$ $! > "$(dirname "$0")/new"; mv "$(dirname "$0")/new" "$(dirname "$0")/pids"; wait'


def running(folder):
    pids = ",".join((folder / "pids").read_text().split())
    states = subprocess.run(["ps", "-o", "stat=", "-p", pids], capture_output=True, text=True).stdout.split()
    return [state for state in states if not state.startswith("Z")]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("kill -SEGV $$", r"crashed \(SIGSEGV\)"),
        ("kill -KILL $$", r"was killed \(SIGKILL\).*out of memory"),
        ("exit 3", "failed with exit status 3"),
        ("exit 0", "translations for 0 of 2 sentences"),
        ("echo '0 ||| a ||| LM0= 1 ||| 1'", "translations for 1 of 2 sentences"),
        ("echo '0 ||| a ||| LM0= nan ||| 1'", "cannot be read.*line 1.*finite"),
        (r"printf '0 ||| a ||| LM0= 1 ||| 1\n1 ||| b ||| LM0= 1 ||| 1'", "middle of a line"),
        (r"printf '0 ||| a ||| LM0= 1 ||| 1\n1 ||| b ||| LM0= 1 ||| 1\n'", "no values for .*Distortion0"),
    ],
)
def test_a_failure_gives_its_cause_and_the_end_of_the_log(models, fake_moses, odd, script, cause):
    model = models["phrase"].copy_to(odd())
    folder = fake_moses(rf"ulimit -c 0; seq 100 >&2; printf 'last \377 words' >&2; {script}")
    with pytest.raises(DecoderError, match=cause) as caught:
        moses_ext.translate(model, ["the boat", "the fish"], DecoderOptions("moses", moses=folder))
    (log,) = (model.folder / "work" / "moses").glob("*.log")
    assert str(caught.value).endswith("100\n  last \ufffd words")
    assert str(log) in str(caught.value)
    assert "\n1\n2\n3\n" in log.read_text()


def test_a_hung_moses_is_stopped_with_its_children(models, fake_moses, wait_for):
    folder = fake_moses(f"echo loading >&2; {HANG}")
    with pytest.raises(DecoderError, match=r"(?s)no progress for 2 s.*--timeout.*loading"):
        moses_ext.translate(models["phrase"], ["the boat"], DecoderOptions("moses", moses=folder, timeout=2))
    wait_for(lambda: not running(folder))


def test_the_limit_is_on_silence_and_not_on_the_whole_run(models, fake_moses):
    folder = fake_moses("for n in $(seq 25); do echo $n >&2; sleep 0.1; done; exit 7")
    with pytest.raises(DecoderError, match="exit status 7"):
        moses_ext.translate(models["phrase"], ["the boat"], DecoderOptions("moses", moses=folder, timeout=2))


def test_one_failed_process_stops_the_others(models, fake_moses, wait_for):
    waits = 'until [ -f "$(dirname "$0")/pids" ]; do sleep 0.05; done'
    folder = fake_moses(f"if grep -q fish input; then {waits}; exit 1; fi; {HANG}")
    with pytest.raises(DecoderError, match="exit status 1"):
        options = DecoderOptions("moses", moses=folder, threads=2)
        moses_ext.translate(models["hierarchical"], ["the boat", "the fish"], options)
    wait_for(lambda: not running(folder))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_command(models, odd_data, fake_moses, start, tmp_path, number, wait_for):
    folder = fake_moses(HANG)
    words = "--decoder", "moses", "--moses", folder, "--input", odd_data.test
    command = start("translate", models["phrase"].folder, *words, TMPDIR=str(tmp_path))
    wait_for(lambda: (folder / "pids").exists() or command.poll() is not None)
    assert len(running(folder)) == 2
    os.killpg(command.pid, number)
    assert "Traceback" not in command.communicate()[1]
    assert command.returncode
    wait_for(lambda: not running(folder))
    assert number == signal.SIGKILL or not list(tmp_path.iterdir())


def test_tune_resumes_after_moses_crashed(models, odd_data, fake_moses, odd):
    count = '"$(dirname "$0")/runs"'
    folder = fake_moses(f'echo run >> {count}; [ "$(wc -l < {count})" -eq 2 ] && exit 9; decode "$@"')
    settings = TuningSettings(scorer="mert", iterations=1, nbest=5, early_stop=False)
    model, twin = models["phrase"].copy_to(odd()), models["phrase"].copy_to(odd())

    def tune(model):
        options = DecoderOptions("moses", ("-weight-overwrite", "LM0= -0.5"), moses=folder, threads=1)
        return moses_ext.tune(model, odd_data.dev["src"], odd_data.dev["tgt"], settings, options)

    with pytest.raises(DecoderError, match="exit status 9"):
        tune(model)
    assert moses_ext.Model(model).dev_bleu is None
    resumed = tune(model)
    # Two decodings without context, two with it, the crash, and one for the confidence.
    assert (folder / "runs").read_text().count("run") == 6
    assert resumed.weights == tune(twin).weights
    assert resumed.dev_bleu > resumed.iterations[0].dev_bleu
