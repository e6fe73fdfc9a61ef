"""What is shared, skipped, redone and resumed."""

import gzip
import json
import signal
import subprocess
import sys

import pytest

import moses_ext
from moses_ext import MosesExtError
from moses_ext.experiment import marker
from moses_ext.experiment.marker import writing

TUNING = ["tune context, seed 1", "tune context, seed 2"]
TRANSLATING = ["translate test with context, seed 1", "translate test with context, seed 2"]


def building(steps):
    return sorted(step for step in steps if "BLEU" not in step)


def test_systems_and_seeds_share_what_they_can(unbroken):
    expected = ["train (phrases)", "context (tfidf)", "translate test with plain", *TUNING, *TRANSLATING]
    assert building(unbroken.steps) == sorted(expected)


def test_a_step_leaves_a_model_that_translates_as_the_report_says(unbroken):
    system = unbroken.report()["corpora"][0]["systems"]["context"]
    sources = (unbroken.folder / "test.en").read_text().splitlines()
    output = (unbroken.out / system["outputs"]["test"][1]).read_text(encoding="utf-8").splitlines()
    assert moses_ext.translate(unbroken.out / system["models"][1], sources) == output


@pytest.mark.parametrize(
    ("old", "new", "redone"),
    [
        ('"Banks"', '"Rivers"', []),
        ("[systems.plain]", "[systems.renamed]", []),
        ("nbest = 5", "nbest = 5, early_stop = true", []),
        ("samples = 200", "samples = 100", []),
        ("seeds = [1, 2]", "seeds = [2, 3]", ["tune context, seed 3", "translate test with context, seed 3"]),
        ("iterations = 2", "iterations = 3", [*TUNING, *TRANSLATING]),
        ('"dev.es"', '"dev.es", limit = 10', [*TUNING, *TRANSLATING]),
        ('"tfidf"', '"tfidf"\ndev_share = 1', []),
        ('"tfidf"', '"tfidf"\ndev_share = 0.8', [*TUNING, *TRANSLATING]),
        ('"tfidf"', '"tfidf"\ntranslation.mbr = true', TRANSLATING),
        ('"tfidf"', '"lsi"', ["context (lsi)", *TUNING, *TRANSLATING]),
        ('"none"', '"none"\ntraining.lm_order = 3', ["train (phrases)", "translate test with plain"]),
    ],
)
def test_a_changed_setting_redoes_only_what_it_affects(finished, old, new, redone):
    finished.edit(old, new)
    assert building(finished.run(dry_run=True).steps) == sorted(redone)


def test_each_seed_tunes_on_its_own_share_of_dev(finished):
    def pairs(folder, *paths):
        return set(zip(*((folder / path).read_text(encoding="utf-8").splitlines() for path in paths), strict=True))

    finished.edit('"tfidf"', '"tfidf"\ndev_share = 0.5')
    finished.run()
    samples = []
    for model in finished.report()["corpora"][0]["systems"]["context"]["models"]:
        record = json.loads((finished.out / model).with_name("step.json").read_bytes())
        samples.append(pairs(finished.out, *record["recipe"]["dev"]))
    first, second = samples
    assert first != second
    assert max(len(first), len(second)) <= 10
    assert first | second <= pairs(finished.folder, "dev.en", "dev.es")


def test_several_corpora_and_a_folder_are_all_trained_on_and_watched(lab):
    (lab.folder / "po").mkdir()
    (lab.folder / "po" / "es.po").write_text('msgid "sea"\nmsgstr "mar"\n')
    (lab.folder / "more.tsv").write_text("cat\tgato\n")
    lab.edit('src = "train.en", tgt = "train.es", alignment = "train.align"', 'corpus = ["po", "more.tsv"]')
    lab.edit('[systems.context]\ntraining.context = "tfidf"', "")
    lab.run()
    (corpus,) = lab.report()["corpora"]
    assert (corpus["training_pairs"], len(corpus["files"])) == (2, 2)
    (lab.folder / "po" / "es.po").write_text('msgid "boat"\nmsgstr "barco"\n')
    assert "train (phrases)" in lab.run(dry_run=True).steps


def test_a_changed_input_redoes_only_what_reads_it(finished, unbroken):
    def changed(name):
        path = finished.folder / name
        path.write_bytes(path.read_bytes().replace(b"e", b"a", 1))
        return finished.run(dry_run=True).steps

    assert changed("test.domain") == ["compare BLEU on test by domain"]
    assert "BLEU of plain on test" in (steps := changed("test.es")) and not building(steps)
    assert building(changed("test.en")) == [*TRANSLATING, "translate test with plain"]
    assert changed("train.es") == unbroken.steps


def test_the_same_text_saved_in_another_way_redoes_nothing(finished):
    for name in ("banks.toml", "dev.en", "test.es", "test.domain"):
        path = finished.folder / name
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    (finished.folder / "test.gz").write_bytes(gzip.compress((finished.folder / "test.en").read_bytes().rstrip()))
    assert finished.run(variables={"corpora.toy.tests.test.src": finished.folder / "test.gz"}).steps == []


def test_a_damaged_result_is_made_again(finished, unbroken):
    (finished.out / finished.report()["corpora"][0]["systems"]["plain"]["outputs"]["test"][0]).write_text("el\n")
    assert building(finished.run().steps) == ["translate test with plain"]
    assert finished.timeless_report() == unbroken.timeless_report()


@pytest.mark.parametrize(
    "pattern",
    ["translate-*/output.txt", "score-*/statistics.npy", "compare-*/estimates.json", "tune-*/log.json"],
)
def test_damage_that_keeps_the_size_is_seen(finished, pattern):
    path = min((finished.out / "steps").glob(pattern))
    content = path.read_bytes()
    path.write_bytes(content[:-3] + bytes([content[-3] ^ 1]) + content[-2:])
    label = json.loads(path.with_name("step.json").read_bytes())["label"]
    assert finished.run(dry_run=True).steps[:1] == [label]


def test_format_1_is_done_without_checksums_and_is_raised_by_the_first_new_step(finished):
    def version():
        return json.loads((finished.out / "experiment.json").read_bytes())["format_version"]

    for path in finished.out.glob("steps/*/step.json"):
        record = json.loads(path.read_bytes())
        del record["checksums"]
        path.write_text(json.dumps(record))
    (finished.out / "experiment.json").write_text('{"format": "moses-ext experiment", "format_version": 1}')
    assert (finished.run().steps, version()) == ([], 1)
    finished.edit("samples = 200", "samples = 100")
    assert (building(finished.run().steps), version()) == ([], 2)


def test_a_users_folder_with_a_lock_file_is_not_taken_for_ours(lab):
    lab.out.mkdir()
    for name in (".lock", "report.md"):
        (lab.out / name).write_text("mine")
    with pytest.raises(MosesExtError, match="not an experiment's folder"):
        lab.run()
    assert [path.read_text() for path in lab.out.iterdir()] == ["mine", "mine"]


def test_a_first_run_that_ends_at_its_first_files_can_start_again(lab, monkeypatch):
    def interrupted(path):
        path.touch()
        raise KeyboardInterrupt

    lab.out.mkdir()
    (lab.out / ".0123abcd.experiment.json").touch()  # as a kill leaves it
    monkeypatch.setattr(marker, "FileLock", interrupted)
    with pytest.raises(KeyboardInterrupt):
        lab.run()
    assert lab.run(dry_run=True).steps
    (lab.out / ".lock").unlink()  # as some releases of filelock do
    assert lab.run(dry_run=True).steps


def test_a_second_command_on_the_same_folder_is_refused(finished):
    with writing(finished.out), pytest.raises(MosesExtError, match="Another command"):
        finished.run()


def test_killed_half_way_it_gives_the_same_report_and_a_third_start_does_no_work(lab, unbroken):
    # The program's own log says when, so that the kill falls between two iterations however fast the machine is.
    program = """
import logging, os, signal
from moses_ext.cli import main
logging.getLogger("tuning").addFilter(lambda r: "Iteration 1" in r.msg and os.kill(os.getpid(), signal.SIGKILL))
main()
"""
    command = [sys.executable, "-P", "-c", program, "run", lab.file, "--out", lab.out, "--threads", "1"]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    assert not (lab.out / "report.html").exists()

    assert lab.run().steps == unbroken.steps[unbroken.steps.index(TUNING[0]) :]
    assert [step["label"] for step in lab.report()["steps"] if step["resumed"]] == TUNING[:1]
    assert lab.timeless_report() == unbroken.timeless_report()

    before = lab.files()
    assert lab.run().steps == []
    assert lab.files() == before


def test_a_missing_moses_is_named_before_any_work(lab):
    with pytest.raises(MosesExtError, match="no `moses` program"):
        lab.run(moses_ext.DecoderOptions(decoder="moses", moses=lab.folder))
    assert not lab.out.exists()


def test_moses_as_the_decoder_reuses_the_training_and_scores_alike(finished, moses_bin):
    def scores():
        return [float(row[2]["text"]) for row in finished.report()["tables"][0]["rows"]]

    # A narrow search gives each decoder other runners-up, and a scorer that learns from 20 lists follows them.
    finished.edit("pop-limit 20", "pop-limit 1000")
    finished.run()
    embedded = scores()
    steps = finished.run(moses_ext.DecoderOptions(decoder="moses", moses=moses_bin, threads=1)).steps
    assert building(steps) == sorted([*TUNING, *TRANSLATING, "translate test with plain"])
    assert list(finished.out.glob("steps/tune-*/model/work/moses/*.log"))
    assert scores() == pytest.approx(embedded, abs=2)
