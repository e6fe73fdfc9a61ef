"""Processes that translate for the server. Each opens the model itself, and follows its folder.

A library's pool would pass each block through two more threads, and one killed process would break all of it.
"""

import logging
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from queue import SimpleQueue

from moses_ext.errors import MosesExtError
from moses_ext.serving.limits import Refusal
from moses_ext.serving.live_model import LiveModel, Served
from moses_ext.util.heap import collect_cycles_seldom
from moses_ext.util.progress import log
from moses_ext.util.workers import ONE_THREAD

_HUNG_UP = (EOFError, ConnectionError)


class Workers:
    """For up to `count` threads at a time. They have opened the model once this is made."""

    def __init__(self, served: Served, count: int) -> None:
        on_one_thread = served._replace(options=replace(served.options, threads=1))
        self._all = [_Worker(on_one_thread) for _ in range(count)]
        self._idle: SimpleQueue[_Worker] = SimpleQueue()
        for worker in self._all:
            worker.translate([])
            self._idle.put(worker)

    def translate(self, texts: Sequence[str]) -> list[str]:
        worker = self._idle.get()
        try:
            return worker.translate(texts)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        for worker in self._all:
            worker.close()


class _Worker:
    def __init__(self, served: Served) -> None:
        self._served = served
        self._start()

    def _start(self) -> None:
        """In a session of its own, since Ctrl-C is the server's to handle. It ends when the server hangs up."""
        self._connection, far_end = Pipe()
        with far_end:
            self._connection.send(self._served)
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=far_end.fileno(),
                env=os.environ | ONE_THREAD,
                start_new_session=True,
            )

    def translate(self, texts: Sequence[str]) -> list[str]:
        """If the process has ended, a new one gets the texts, once."""
        for _ in range(2):
            try:
                self._connection.send(texts)
                reply: list[str] | Exception = self._connection.recv()
            except _HUNG_UP:
                log.warning("A worker process has ended, perhaps for lack of memory. Starting another.")
                self.close()
                self._start()
                continue
            if isinstance(reply, Exception):
                raise reply
            return reply
        raise Refusal(503, "The process that translated this text has ended, perhaps for lack of memory.")

    def close(self) -> None:
        self._connection.close()
        self._process.wait()


def _work_for(server: Connection) -> None:
    """The model is opened with the first texts, so that a failure to open it has a request to answer."""
    served, live = server.recv(), None
    while True:
        texts = server.recv()
        reply: list[str] | Exception
        try:
            live = live or LiveModel(served)
            reply = live.translate(texts)
        except (MosesExtError, OSError) as error:
            reply = error
        server.send(reply)


if __name__ == "__main__":
    logging.disable()  # the server opens the same files, and says the same about them
    collect_cycles_seldom()
    with suppress(*_HUNG_UP):
        _work_for(Connection(sys.stdin.fileno()))
