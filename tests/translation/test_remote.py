"""A real Dask scheduler with worker processes, all on loopback."""

import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from local_cluster import running_scheduler, running_worker, wait_for

import moses_ext
from moses_ext import DecoderOptions, InputError, ModelError, MosesExtError, Translator
from moses_ext.util import cluster


@pytest.fixture(scope="module")
def scheduler():
    with running_scheduler() as scheduler, running_worker(scheduler, "steady"):
        yield scheduler


@pytest.fixture
def options(scheduler):
    return DecoderOptions(scheduler=scheduler.address)


def test_tuning_finds_what_it_finds_on_one_machine(tune, untuned, tuned, scheduler, options):
    before = scheduler.n_tasks
    assert tune(untuned, options).manifest.tuned == tuned.manifest.tuned
    assert scheduler.n_tasks > before


def test_the_output_is_the_same_when_a_worker_is_killed_on_the_way(tuned, data, translations, scheduler, options):
    with ThreadPoolExecutor(1) as pool, running_worker(scheduler, "doomed") as (process, state):
        assert moses_ext.translate(tuned, data.sources * 3, options) == translations * 3
        # Frozen, it is sure to die holding work.
        process.send_signal(signal.SIGSTOP)
        output = pool.submit(moses_ext.translate, tuned, data.sources * 3, options)
        wait_for(lambda: state.processing)
        assert not output.done()
        process.kill()
        assert output.result(timeout=120) == translations * 3


def test_a_workers_refusal_reaches_the_user(tuned, options):
    with pytest.raises(InputError, match="line 2"):
        moses_ext.translate(tuned, ["the boat", "x" * 100_000], options)


def test_a_worker_that_does_not_see_the_model_says_so(tuned, options, tmp_path):
    translator = Translator(tuned.copy_to(tmp_path / "model"), options)
    (tmp_path / "model").rename(tmp_path / "elsewhere")
    with pytest.raises(ModelError, match="shared folder"):
        list(translator.translate(["the boat"]))


def test_a_scheduler_that_is_not_there_is_named(tuned, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(InputError, match=f"Cannot reach a Dask scheduler at {address}"):
            moses_ext.translate(tuned, ["the boat"], DecoderOptions(scheduler=address))


def test_a_scheduler_that_stops_on_the_way_is_named(tuned, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 2)
    with ThreadPoolExecutor(1) as pool:
        with running_scheduler() as scheduler:
            output = pool.submit(moses_ext.translate, tuned, ["the boat"], DecoderOptions(scheduler=scheduler.address))
            wait_for(lambda: scheduler.tasks)
        with pytest.raises(MosesExtError, match="scheduler"):
            output.result(timeout=120)
