"""Runs a command for its time and memory, and prints comparisons as a Markdown table."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import psutil

MOSES_EXT = (sys.executable, "-m", "moses_ext")


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak resident size of the largest process, or of all together; mapped files included."""

    def __add__(self, other: "Cost") -> "Cost":
        peak = max(self.megabytes, other.megabytes)
        return Cost(self.seconds + other.seconds, self.cpu_seconds + other.cpu_seconds, peak)

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def run(
    folder: Path, *command: object, stdin: Path | None = None, stdout: str = "stdout", workers_every: float = 0
) -> Cost:
    """Run in `folder`, where the output goes to the file `stdout` and the messages to `log`.

    With `workers_every`, the memory of all its processes is added up at that interval, which takes some time itself.
    """
    ended = Event()
    with (
        ThreadPoolExecutor(1) as watcher,
        Path(stdin or os.devnull).open("rb") as source,
        (folder / stdout).open("wb") as out,
        (folder / "log").open("wb") as log,
    ):
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=folder, stdin=source, stdout=out, stderr=log)
        together = watcher.submit(_peak_with_workers, process.pid, workers_every, ended)
        try:
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            ended.set()
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{process.args} failed:\n{(folder / 'log').read_text(errors='replace')[-2000:]}")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, max(kilobytes / 1024, together.result()))


def _peak_with_workers(pid: int, interval: float, ended: Event) -> float:
    """In megabytes. A page that several processes share counts once, which only Linux can tell."""
    peak = 0
    while interval and psutil.LINUX and not ended.wait(interval):
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)
            peak = max(peak, sum(each.memory_full_info().pss for each in (parent, *parent.children(recursive=True))))
    return peak / 2**20


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))


def print_comparison(work: str, ours: Cost, peer: Cost | None, note: str = "") -> None:
    print_row(work, ours, peer or "", f"{peer.seconds / ours.seconds:.1f}x" if peer else "", note)


def head(source: Path, lines: int, copy: Path) -> Path:
    copy.write_bytes(b"".join(line + b"\n" for line in source.read_bytes().rstrip(b"\n").split(b"\n")[:lines]))
    return copy


def mean_total(nbest: Path) -> float:
    """The mean model score of a file of 1-best lists."""
    totals = [float(line.split(b"|||")[3]) for line in nbest.read_bytes().split(b"\n") if line]
    return sum(totals) / len(totals)
