"""A real Dask scheduler and worker processes, all on loopback. Each worker leads a process group."""

import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

distributed = pytest.importorskip("distributed", reason="the `cluster` extra is not installed")
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


def wait_for(condition):
    for _ in range(2400):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("the cluster did not get there")


@contextmanager
def running_scheduler():
    with distributed.LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **LOOPBACK) as local:
        yield local.scheduler


@contextmanager
def running_worker(scheduler, name):
    options = [f"--{option.replace('_', '-')}={value}" for option, value in LOOPBACK.items()]
    command = [sys.executable, "-P", "-m", "distributed.cli.dask_worker", scheduler.address, *options]
    with subprocess.Popen(
        [*command, "--no-nanny", "--no-dashboard", "--nthreads=1", f"--name={name}"], cwd="/", start_new_session=True
    ) as process:
        try:
            wait_for(lambda: name in scheduler.aliases)
            yield process, scheduler.workers[scheduler.aliases[name]]
        finally:
            process.kill()
