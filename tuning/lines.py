"""The lines of a user's file: UTF-8, plain or compressed."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import IO

from xopen import xopen

from tuning.errors import TuningError

MAX_LINE_BYTES = 1 << 20


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank; `-` is standard input."""
    with ExitStack() as stack:
        stream = sys.stdin.buffer if str(path) == "-" else _opened(path, stack)
        plain = xopen(stream, "rb", threads=0)
        for number in count(1):
            try:
                content = plain.readline(MAX_LINE_BYTES + 1)
            except Exception as error:  # each decompressor has error classes of its own
                if plain is stream:
                    raise
                raise TuningError(f"{path}, line {number}: damaged compressed data ({error}).") from error
            if not content:
                return
            if line := _decoded(content, path, number):
                yield number, line


def _opened(path: Path, stack: ExitStack) -> IO[bytes]:
    """The stream has no name, so that xopen goes by the content."""
    named = stack.enter_context(path.open("rb"))
    return stack.enter_context(open(named.fileno(), "rb", closefd=False))


def _decoded(content: bytes, path: Path, number: int) -> str:
    if number == 1 and not content.endswith(b"\n") and b"\r" in content.rstrip(b"\r"):
        raise TuningError(f"{path}: its lines end in CR alone. Save it with LF or CRLF line ends.")
    if len(content) > MAX_LINE_BYTES:
        raise TuningError(f"{path}, line {number}: over {MAX_LINE_BYTES:,} bytes in one line.")
    try:
        return content.decode().lstrip("\ufeff").strip()
    except UnicodeDecodeError as error:
        raise TuningError(f"{path}, line {number}: not UTF-8 text. Save the file as UTF-8.") from error
