"""A stored space is a folder of JSON and .npy files, written whole or not at all."""

import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from sentctx.errors import ContextError

FORMAT = 3  # format 2 had no clustered vectors, and format 1 recorded neither its stemmer nor the terms of its words


def temporary_name(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")


def flush_to_disk(path: Path) -> None:
    with path.open("rb") as written:
        os.fsync(written.fileno())


@contextmanager
def building(folder: Path) -> Iterator[Path]:
    """Yield a temporary folder, and rename it to `folder` if the block succeeds."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ContextError(f"{folder} is in use. Name a new or empty folder.")
    folder = folder.resolve()
    temporary = temporary_name(folder)
    temporary.mkdir()
    try:
        yield temporary
        for path in filter(Path.is_file, temporary.rglob("*")):
            flush_to_disk(path)
        temporary.replace(folder)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


def damaged(path: Path, cause: object) -> ContextError:
    return ContextError(f"{path} is missing or damaged ({cause}). Restore it, or train the model again.")


def write_json(path: Path, **fields: Any) -> None:
    path.write_text(json.dumps({"format": FORMAT, **fields}, ensure_ascii=False), encoding="utf-8")


class StoredFields:
    """The fields of a JSON file. Asking for one that is not there reports the file as damaged."""

    def __init__(self, path: Path, fields: dict[str, Any]) -> None:
        self._path, self._fields = path, fields

    def __getitem__(self, name: str) -> Any:
        if name not in self._fields:
            raise damaged(self._path, f"it has no {name!r}")
        return self._fields[name]


def read_json(path: Path) -> StoredFields:
    """What `write_json` wrote, in this format or an earlier one."""
    try:
        fields = json.loads(path.read_bytes())
        is_too_new = fields["format"] > FORMAT
    except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
        raise damaged(path, error) from None
    if is_too_new:
        raise ContextError(f"{path} has format {fields['format']}; this release reads up to {FORMAT}. Upgrade it.")
    return StoredFields(path, fields)


def map_array(path: Path, *shape: int | None) -> np.ndarray:
    """Memory-map an array of the given shape, in which None stands for any length."""
    try:
        array = np.asarray(_map(path))
    except (FileNotFoundError, ValueError, EOFError) as error:
        raise damaged(path, error) from None
    lengths_match = all(wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=False))
    if array.ndim != len(shape) or not lengths_match:
        raise damaged(path, f"shape {array.shape}, expected {shape}")
    return array


def _map(path: Path) -> np.memmap:
    try:
        return np.load(path, mmap_mode="r")
    except SystemError:  # numpy parses the header with `ast`, which early CPython 3.11 lets two threads upset
        return np.load(path, mmap_mode="r")


def write_rows(path: Path, blocks: Iterable[np.ndarray], rows: int) -> None:
    """Write float32 blocks as one matrix of `rows` rows, holding only one block in memory."""
    with path.open("wb") as file:
        for block in blocks:
            if file.tell() == 0:
                header = {"descr": "<f4", "fortran_order": False, "shape": (rows, block.shape[1])}
                np.lib.format.write_array_header_1_0(file, header)
            file.write(np.ascontiguousarray(block, dtype="<f4").data)
