"""Runs one program in a process group of its own, and ends the group however the caller ends.

subprocess-tee gives no process id, has no time limit and hangs on invalid UTF-8, so it starts this script, which
starts the program. Standard input is a pipe that the caller holds: when that closes, even through SIGKILL, the
program is stopped. The program's log is passed on as valid UTF-8 on standard error, and standard output gets one
word for how it ended: its exit status, HUNG or STOPPED. Only the standard library is imported, for a quick start.
"""

import codecs
import json
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import IO

HUNG, STOPPED = "hung", "stopped"
_LIFELINE = 0  # standard input
_TICK_SECONDS, _LAST_TICK_SECONDS = 0.2, 0.005
_CLEAN_UP_SECONDS = 60
_NOT_STARTED = 127


class _Relay:
    def __init__(self, log: IO[bytes]) -> None:
        self.source, self.open = log.fileno(), True
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unfinished = 0

    def pass_on(self) -> None:
        data = os.read(self.source, 1 << 16)
        self.open = bool(data)
        text = self._decoder.decode(data, final=not data).replace("\r", "\n")
        # subprocess-tee stops reading at a line of several megabytes.
        self._unfinished = 0 if "\n" in text else self._unfinished + len(text)
        if self._unfinished > 1 << 16:
            text, self._unfinished = text + "\n", 0
        sys.stderr.buffer.write(text.encode())
        sys.stderr.buffer.flush()


def _watch(child: "subprocess.Popen[bytes]", relay: _Relay, output: IO[bytes], timeout: float) -> str:
    last_progress, written = time.monotonic(), 0
    while child.poll() is None:
        if relay.open:
            ready = select.select([_LIFELINE, relay.source], [], [], _TICK_SECONDS)[0]
        else:
            # A program that has closed its log is about to end.
            ready = select.select([_LIFELINE], [], [], _LAST_TICK_SECONDS)[0]
        if _LIFELINE in ready:
            return STOPPED
        if ready:
            relay.pass_on()
        size = os.fstat(output.fileno()).st_size
        if ready or size > written:
            last_progress, written = time.monotonic(), size
        elif timeout and time.monotonic() - last_progress > timeout:
            return HUNG
    return str(child.returncode)


def supervise(command: list[str], output_file: str, timeout: float, clean_up: list[str]) -> str:
    """Returns how the command ended. `timeout` limits its silence, and `clean_up` is run unless it succeeds."""
    with open(output_file, "wb") as output:  # noqa: PTH123 (pathlib is slow to import)
        try:
            child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE, start_new_session=True
            )
        except OSError as error:
            print(f"{command[0]}: {error.strerror}", file=sys.stderr)
            return str(_NOT_STARTED)
        assert child.stderr
        relay, end = _Relay(child.stderr), STOPPED
        try:
            end = _watch(child, relay, output, timeout)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
            if clean_up and end != "0":
                # Twice, since an engine may still be making the container that its killed client asked for.
                for pause in (0, 1):
                    time.sleep(pause)
                    with suppress(subprocess.TimeoutExpired):
                        subprocess.run(clean_up, capture_output=True, timeout=_CLEAN_UP_SECONDS)
    while relay.open and select.select([relay.source], [], [], 0)[0]:
        relay.pass_on()
    return end


if __name__ == "__main__":
    # Out of the caller's group, so that a signal to that group leaves this process to clean up.
    os.setsid()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("The supervising process was terminated."))
    with suppress(BrokenPipeError):
        print(supervise(**json.loads(sys.argv[1])), flush=True)
