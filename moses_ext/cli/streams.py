"""Standard input, standard output and arguments as UTF-8, whatever the locale."""

import io
import os
import sys
from collections.abc import Iterable
from typing import IO, NoReturn

from moses_ext.errors import InputError


class _ClosedStream(io.RawIOBase):
    """Refuses its first use, so that a command that never needs the stream still runs."""

    def __init__(self, refusal: str) -> None:
        self._refusal = refusal

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def readinto(self, _: object) -> NoReturn:
        raise InputError(self._refusal)

    def write(self, _: object) -> NoReturn:
        raise InputError(self._refusal)


def stand_in_for_closed_streams() -> None:
    """Python has None for a stream that the shell closed with `<&-` or `>&-`."""
    if sys.stdin is None:
        refusal = "Standard input is closed. Give the text there, or name a file."
        sys.stdin = io.TextIOWrapper(io.BufferedReader(_ClosedStream(refusal)))
    if sys.stdout is None:
        refusal = "Standard output is closed, so the result would be lost. Send it to a file."
        sys.stdout = io.TextIOWrapper(_ClosedStream(refusal), write_through=True)
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115 (it lasts as long as the process)


def standard_input() -> IO[bytes]:
    if sys.__stdin__ is None:
        return sys.stdin.buffer
    # A reader of our own: Python aborts at exit if a thread is still waiting on sys.stdin's.
    return open(sys.stdin.fileno(), "rb", closefd=False)


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        sys.stdout.buffer.write(f"{line}\n".encode())
        sys.stdout.buffer.flush()


def typed_text(argument: str, name: str) -> str:
    """Python turns the bytes that the locale cannot read into surrogates. They may still be UTF-8."""
    try:
        return argument.encode(errors="surrogateescape").decode()
    except UnicodeError:
        raise InputError(f"{name.capitalize()} is not valid UTF-8. Set the terminal to UTF-8.") from None
