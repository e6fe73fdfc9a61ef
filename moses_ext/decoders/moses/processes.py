"""Runs external programs side by side under a supervisor, with one live log."""

import json
import os
import signal
import sys
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from subprocess import DEVNULL
from threading import Event
from typing import IO

import subprocess_tee

from moses_ext.decoders.moses import supervisor
from moses_ext.errors import DecoderError

_TAIL_LINES, _TAIL_WIDTH = 15, 400
_SIGNAL_ADVICE = {signal.SIGKILL: " The machine may have run out of memory."}


@dataclass(frozen=True)
class Command:
    words: Sequence[str]
    clean_up: Sequence[str] = ()
    """Run unless the command succeeds."""


@dataclass(eq=False)
class Job:
    """A command that runs in `folder`, with its standard output in the file `output`."""

    name: str
    command: Command
    folder: Path
    tail: deque[str] = field(default_factory=lambda: deque(maxlen=_TAIL_LINES))

    @property
    def output(self) -> Path:
        return self.folder / "output"

    def failure(self, cause: str, log: Path) -> DecoderError:
        if not self.tail:
            return DecoderError(f"{self.name} {cause} It logged nothing.")
        end = "".join(f"\n  {line[:_TAIL_WIDTH]}" for line in self.tail)
        return DecoderError(f"{self.name} {cause} Its log, {log}, ends:{end}")


class _Tee:
    """What subprocess-tee prints a job's log to: a line, and then its end."""

    def __init__(self, job: Job, events: "SimpleQueue[str | Future[None]]") -> None:
        self._job, self._events = job, events

    def write(self, text: str) -> None:
        if text.strip():
            self._job.tail.append(text)
            self._events.put(text)


def run_jobs(jobs: Sequence[Job], at_once: int, timeout: float, log: Path) -> Generator[str, None, None]:
    """Yield the jobs' log lines as they come. The first failure, or closing the iterator, stops every job."""
    events: SimpleQueue[str | Future[None]] = SimpleQueue()
    stopping = Event()

    def run(job: Job, lifeline: IO[bytes]) -> None:
        if stopping.is_set():
            return
        request = {
            "command": job.command.words,
            "output_file": job.output.name,
            "timeout": timeout,
            "clean_up": job.command.clean_up,
        }
        done = subprocess_tee.run(
            [sys.executable, "-I", "-S", supervisor.__file__, json.dumps(request)],
            cwd=job.folder,
            stdin=lifeline,
            stdout=DEVNULL,  # returned, but not printed
            stderr=_Tee(job, events),
        )
        end = done.stdout.strip()
        if end != "0":
            raise job.failure(_cause(end, timeout), log)

    # The supervisors watch this pipe, and stop their programs when we close it or die.
    watched, held = os.pipe()
    with (
        log.open("a", encoding="utf-8", buffering=1) as file,
        os.fdopen(watched, "rb") as lifeline,
        ThreadPoolExecutor(at_once) as pool,
    ):
        try:
            for job in jobs:
                file.write(f"$ {' '.join(job.command.words)}\n")
                pool.submit(run, job, lifeline).add_done_callback(events.put)
            # An event is a line of a log, or a job that has ended.
            for _ in jobs:
                while isinstance(event := events.get(), str):
                    file.write(f"{event}\n")
                    yield event
                event.result()
        finally:
            stopping.set()
            os.close(held)


def _cause(end: str, timeout: float) -> str:
    if end == supervisor.HUNG:
        return f"made no progress for {timeout:g} s, and was stopped. If it needs longer, raise --timeout."
    if end in ("", supervisor.STOPPED):
        return "was stopped."
    # Docker and shells report a signal as 128 plus its number.
    status = int(end)
    number = -status if status < 0 else status - 128
    if number not in set(signal.Signals):
        return f"failed with exit status {status}."
    name = signal.Signals(number)
    verb = "was killed" if name in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP) else "crashed"
    return f"{verb} ({name.name}).{_SIGNAL_ADVICE.get(name, '')}"
