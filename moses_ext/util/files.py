"""Writes that leave the last good file in place when a command is killed or the disk fills."""

import errno
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from moses_ext.errors import InputError
from moses_ext.util.ownership import belongs_to_model

StrPath = str | os.PathLike[str]

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name beside `path`, and rename it to `path` if the block succeeds."""
    _check_replaceable(path)
    # A link stays a link: the file that it points to is replaced.
    real = path.resolve() if path.is_symlink() else path
    real.parent.mkdir(parents=True, exist_ok=True)
    temporary = real.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        with naming_full_disk(path):
            yield temporary
            flush_to_disk(temporary)
            temporary.replace(real)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode())


def flush_to_disk(path: Path) -> None:
    with path.open("rb") as written:
        os.fsync(written.fileno())


@contextmanager
def naming_full_disk(path: Path) -> Iterator[None]:
    """A failed write does not say which file it was for."""
    try:
        yield
    except OSError as error:
        # numpy reports a short write without its cause: "8192 requested and 0 written".
        if error.errno in _NO_ROOM or (error.errno is None and " requested and " in str(error)):
            cause = (error.strerror or "No space left on device").split(". ")[0]
            raise OSError(error.errno or errno.ENOSPC, f"{cause}. Make room and try again", str(path)) from None
        raise


def check_output(path: Path, *inputs: Path) -> None:
    """Refuse, before the work starts, a file that cannot be written or that would replace an input or a model's."""
    _check_replaceable(path)
    if belongs_to_model(path):
        raise InputError(f"{path} belongs to a model. Name another file to write.")
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise InputError(f"{path} is one of the inputs. Name another file to write.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _check_replaceable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is {'a folder' if path.is_dir() else 'a pipe or a device'}. Name a file to write.")
