"""Spreads an experiment's steps over a Dask cluster. As a program, runs the one step on its standard input."""

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from pathlib import Path

from moses_ext.decoders.base import DecoderOptions
from moses_ext.errors import MosesExtError
from moses_ext.experiment.folder import Step
from moses_ext.experiment.records import perform
from moses_ext.util.cluster import cluster_executor, cluster_faults
from moses_ext.util.progress import log
from sentctx import ContextError
from tuning import TuningError

_LOG_TAIL_BYTES = 2000


def run_on_cluster(root: Path, steps: Sequence[Step], options: DecoderOptions) -> None:
    """Each step is handed in once its needs are met. It takes one of a worker's threads, unless told otherwise."""
    address = str(options.scheduler)
    executor, _ = cluster_executor(address)
    moses = options.moses.absolute() if options.moses else None
    options = replace(options, scheduler=None, threads=options.threads or 1, moses=moses)
    waiting = list(steps)
    unfinished = {step.name for step in steps}
    running: dict[Future[str | None], Step] = {}
    try:
        with cluster_faults(address):
            while unfinished:
                ready = [step for step in waiting if unfinished.isdisjoint(needed.name for needed in step.needs())]
                for step in ready:
                    waiting.remove(step)
                    task = _in_own_process if step.isolated else perform
                    running[executor.submit(task, root, step, options)] = step
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    step = running.pop(future)
                    if warnings := future.result():
                        log.warning("%s: %s", step.label, warnings)
                    unfinished.remove(step.name)
                    log.info("[%d/%d] %s", len(steps) - len(unfinished), len(steps), step.label)
    finally:
        for future in running:
            future.cancel()


def _in_own_process(root: Path, step: Step, options: DecoderOptions) -> str:
    """Returns the step's warnings.

    A worker's threads would share torch's seed, and a Dask worker may not start a pool of processes.
    """
    done = subprocess.run(
        [sys.executable, "-P", "-m", "moses_ext.experiment.remote"],
        input=pickle.dumps((root, step, options)),
        capture_output=True,
        env={**os.environ, "OMP_NUM_THREADS": str(options.threads)},
    )
    tail = done.stderr[-_LOG_TAIL_BYTES:].decode(errors="replace").strip()
    if done.returncode:
        raise MosesExtError(f"{step.label}: this step ended on its worker with status {done.returncode}.\n{tail}")
    return tail


def _main() -> None:
    try:
        perform(*pickle.load(sys.stdin.buffer))
    except (MosesExtError, ContextError, TuningError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main()
