"""The one way that users' text is read: UTF-8, plain or compressed, with lines that only LF ends."""

import codecs
import io
import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from xopen import xopen

from moses_ext.errors import InputError
from moses_ext.text.limits import MAX_LINE_BYTES, MAX_WHOLE_FILE_BYTES

_COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_BLOCK_BYTES = 1 << 22


def format_suffix(path: Path | str) -> str:
    """`.tmx` for `Memory.TMX.gz`."""
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if name.suffix in _COMPRESSION_SUFFIXES else name.suffix


def stream_lines(stream: IO[bytes], name: object, encoding: str = "UTF-8") -> Iterator[str]:
    """Yield each line as soon as it arrives, without its line end or a byte order mark. `encoding` extends ASCII."""
    with _unzipped(stream, name) as plain:
        for number, raw in enumerate(iter(partial(plain.readline, MAX_LINE_BYTES + 1), b""), 1):
            if number == 1:
                _check_first_line(raw, name)
            if len(raw) > MAX_LINE_BYTES and not raw.endswith(b"\n"):
                raise InputError(
                    f"{name}, line {number}: longer than the limit of {MAX_LINE_BYTES:,} bytes. "
                    "Put one sentence or paragraph on each line."
                )
            try:
                line = raw.decode(encoding)
            except UnicodeDecodeError as error:
                raise InputError(
                    f"{name}, line {number}: not valid {encoding} (byte 0x{raw[error.start]:02x} at position "
                    f"{error.start + 1}). Save the text as UTF-8: with iconv, or from Excel as CSV UTF-8."
                ) from None
            # Files joined with `cat` carry their byte order marks to later lines.
            if line := line.lstrip("\ufeff"):
                yield line.rstrip("\r\n")


def iter_lines(path: Path | str) -> Iterator[str]:
    """The lines of a file of any size; see `stream_lines`."""
    with _opened(path) as stream:
        yield from stream_lines(stream, path)


def read_lines(path: Path | str) -> list[str]:
    return list(iter_lines(path))


class WholeFile:
    """A file that its reader holds in memory whole. Compression hides its size, so it is measured first."""

    def __init__(self, stream: IO[bytes], name: object, limit: int) -> None:
        self._stream, self._name, self._limit = stream, name, limit

    def head(self) -> bytes:
        """Enough of the unzipped content to hold the first line."""
        return next(self._blocks(), b"")

    def lines(self, encoding: str = "UTF-8") -> Iterator[str]:
        if encoding == "UTF-16":
            return stream_lines(io.BytesIO(b"".join(utf16_as_utf8(self.blocks(), self._name))), self._name)
        for block in self._blocks():
            if len(block) > MAX_LINE_BYTES and b"\n" not in block:
                break  # `stream_lines` will name this line, which says more than the file's size
        self._stream.seek(0)
        return stream_lines(self._stream, self._name, encoding)

    def blocks(self) -> Iterator[bytes]:
        """The unzipped content, for formats that are binary or that declare their own encoding."""
        deque(self._blocks(), maxlen=0)
        return self._blocks()

    def _blocks(self) -> Iterator[bytes]:
        self._stream.seek(0)
        with _unzipped(self._stream, self._name) as plain:
            yield from _blocks_up_to(self._limit, plain, self._name)


@contextmanager
def open_whole(path: Path | str, limit: int | None = None) -> Iterator[WholeFile]:
    """`limit` is on the unzipped bytes; by default it is MAX_WHOLE_FILE_BYTES."""
    limit = limit or MAX_WHOLE_FILE_BYTES
    with _opened(path) as stream:
        if stream.seekable():
            yield WholeFile(stream, path, limit)
            return
        with TemporaryFile() as copy:  # a pipe can be read only once
            copy.writelines(_blocks_up_to(limit, stream, path))
            yield WholeFile(copy, path, limit)


def read_bytes(path: Path | str) -> bytes:
    """The unzipped content of a file of up to MAX_WHOLE_FILE_BYTES."""
    with open_whole(path) as file:
        return b"".join(file.blocks())


def utf16_as_utf8(blocks: Iterable[bytes], name: object) -> Iterator[bytes]:
    """For a file that starts with UTF-16's byte order mark."""
    try:
        yield from map(str.encode, codecs.iterdecode(blocks, "utf-16"))
    except UnicodeDecodeError as error:
        raise InputError(f"{name}: not valid UTF-16 ({error.reason}). It is damaged or cut short.") from None


def iter_blocks(path: Path | str) -> Iterator[bytes]:
    """Blocks of whole lines of valid UTF-8, for files too large to take line by line."""
    with _opened(path) as stream, _unzipped(stream, path) as plain:
        while block := plain.read(_BLOCK_BYTES):
            rest = plain.readline(MAX_LINE_BYTES + 1)
            block += rest
            if len(rest) > MAX_LINE_BYTES or b"\n" not in block or not is_utf8(block):
                deque(iter_lines(path), maxlen=0)  # raises the error that names the line
            if b"\0" in block:
                number = next((n for n, line in enumerate(iter_lines(path), 1) if "\0" in line), "unknown")
                raise InputError(f"{path}, line {number}: a NUL byte. The file is damaged or is not text.")
            yield block.removeprefix(codecs.BOM_UTF8)


def line_up(named_texts: Iterable[tuple[object, list[str]]]) -> None:
    """Refuse texts that do not correspond line for line, once the blank lines that editors leave are dropped.

    Only blank lines beyond the end of the shortest text go, and they go from the lists that are given.
    """
    texts = list(named_texts)
    count = min((len(text) for _, text in texts), default=0)
    for _, text in texts:
        if count and text[count - 1].strip() and not any(map(str.strip, text[count:])):
            del text[count:]
    check_counts({str(name): len(text) for name, text in texts})


def check_counts(counts: Mapping[str, int]) -> None:
    """Refuse texts, given as {name: number of lines}, that differ in length."""
    if len(set(counts.values())) > 1:
        listed = ", ".join(f"{name} has {count}" for name, count in counts.items())
        raise InputError(
            f"The numbers of lines differ: {listed}. The files must correspond line for line; empty lines count too."
        )


def _opened(path: Path | str) -> IO[bytes]:
    """The stream has no name, so that xopen goes by the content: browsers unzip a download and keep its `.gz`."""
    try:
        with Path(path).open("rb") as named:
            return os.fdopen(os.dup(named.fileno()), "rb")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


@contextmanager
def _unzipped(stream: Any, name: object) -> Iterator[Any]:
    buffered = stream if hasattr(stream, "peek") else io.BufferedReader(stream)
    plain = xopen(buffered, "rb", threads=0)
    try:
        yield plain
    except Exception as error:  # each decompressor has error classes of its own
        if plain is buffered or isinstance(error, InputError | MemoryError):
            raise
        raise InputError(f"{name}: the compressed data is damaged or cut short ({error}). Copy it again.") from None


def _blocks_up_to(limit: int, stream: IO[bytes], name: object) -> Iterator[bytes]:
    size = 0
    while block := stream.read(MAX_LINE_BYTES + 1):
        size += len(block)
        if size > limit:
            raise InputError(
                f"{name} holds more than {limit:,} bytes, the limit for a file of this kind. Cut it into smaller files."
            )
        yield block


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _check_first_line(raw: bytes, name: object) -> None:
    """Refuse two kinds of file that are valid UTF-8, yet would be read as nonsense."""
    if raw.count(0) > max(2, len(raw) // 4):
        raise InputError(f"{name}, line 1: this is UTF-16 or binary data. Save the text as UTF-8.")
    if not raw.endswith(b"\n") and b"\r" in raw.rstrip(b"\r"):
        raise InputError(f"{name}: its lines end in CR alone. Save it with LF or CRLF line ends.")
