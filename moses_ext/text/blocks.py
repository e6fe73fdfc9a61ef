"""Feeds large model files (tables, ARPA) to the native parsers in blocks of whole lines."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from moses_ext.errors import InputError
from moses_ext.native._core import LineReader
from moses_ext.text.reading import iter_blocks

Reader = TypeVar("Reader", bound=LineReader)


@contextmanager
def feeding(reader: Reader, path: Path) -> Iterator[Reader]:
    """Yield `reader` once it has read the file. Its complaints, in the block too, get the file's name."""
    try:
        for block in iter_blocks(path):
            reader.feed(block)
        yield reader
    except ValueError as error:
        separator = ", " if str(error).startswith("line ") else ": "
        raise InputError(f"{path}{separator}{error}.") from None
