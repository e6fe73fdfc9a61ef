"""An experiment, and `tables`, on a real Dask scheduler with worker processes, all on loopback."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from local_cluster import running_scheduler, running_worker, wait_for

import moses_ext
from moses_ext import DecoderOptions, MosesExtError
from moses_ext.exporting import remote


@pytest.fixture(scope="module")
def scheduler():
    with running_scheduler() as scheduler, running_worker(scheduler, "steady"):
        yield scheduler


def test_the_report_is_the_same_when_a_workers_machine_dies_during_a_step(lab, unbroken):
    with ThreadPoolExecutor(1) as pool, running_scheduler() as scheduler:
        with running_worker(scheduler, "doomed") as (process, _):
            run = pool.submit(lab.run, DecoderOptions(scheduler=scheduler.address))
            wait_for(lambda: run.done() or any(lab.out.glob("steps/tune-*")))
            # With the process in which the step runs.
            os.killpg(process.pid, signal.SIGKILL)
        assert not run.done()
        with running_worker(scheduler, "first"), running_worker(scheduler, "second"):
            assert run.result(timeout=300).steps == unbroken.steps
    assert lab.timeless_report() == unbroken.timeless_report()


def test_a_steps_refusal_reaches_the_user(lab, scheduler):
    (lab.folder / "train.align").write_text("0-99\n" * 200)
    with pytest.raises(MosesExtError, match=r"(?s)train .*train\.align, line 1"):
        lab.run(DecoderOptions(scheduler=scheduler.address))


@pytest.mark.parametrize("kind", ["phrases", "rules", "attached"])
def test_tables_are_those_of_one_machine(lab, scheduler, kind, monkeypatch):
    def written(**options):
        moses_ext.write_tables(model, lab.folder / "test.en", lab.out, threads=1, **options)
        return {path: path.is_file() and path.read_bytes() for path in lab.out.rglob("*")}

    files = {"src": "en", "tgt": "es", "alignment": "align"}
    corpus = {"src_lang": "en", "tgt_lang": "es", **{name: lab.folder / f"train.{end}" for name, end in files.items()}}
    settings = moses_ext.TrainingSettings(context="tfidf", tokenized=True, hierarchical=kind == "rules")
    model = moses_ext.train(lab.folder / "model", **corpus, settings=settings, threads=1)
    if kind == "attached":
        ini = moses_ext.export(model, lab.folder / "static")
        model = moses_ext.attach(lab.folder / "attached", moses_ini=ini, **corpus, settings=settings, threads=1)
    monkeypatch.setattr(remote, "_SENTENCES_PER_SHARE", 15)
    before = scheduler.n_tasks
    assert written(scheduler=scheduler.address) == written()
    assert scheduler.n_tasks == before + 3
