"""Standard input and output as UTF-8, whatever the locale."""

import sys
from collections.abc import Iterable
from typing import IO


def standard_input() -> IO[bytes]:
    # A reader of our own: Python aborts at exit if a thread is still waiting on sys.stdin's.
    return open(sys.stdin.fileno(), "rb", closefd=False)


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        sys.stdout.buffer.write(f"{line}\n".encode())
        sys.stdout.buffer.flush()
