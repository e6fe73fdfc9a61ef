"""Standard input, standard output and arguments as UTF-8, whatever the locale."""

import sys
from collections.abc import Iterable
from typing import IO

from moses_ext.errors import InputError


def standard_input() -> IO[bytes]:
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
