"""An experiment on a real Dask scheduler with worker processes, all on loopback."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from local_cluster import running_scheduler, running_worker, wait_for

from moses_ext import DecoderOptions, MosesExtError


@pytest.fixture(scope="module")
def scheduler():
    with running_scheduler() as scheduler:
        yield scheduler


def test_the_report_is_the_same_when_a_workers_machine_dies_during_a_step(lab, unbroken, scheduler):
    with ThreadPoolExecutor(1) as pool:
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
    with running_worker(scheduler, "steady"), pytest.raises(MosesExtError, match=r"(?s)train .*train\.align, line 1"):
        lab.run(DecoderOptions(scheduler=scheduler.address))
