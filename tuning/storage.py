"""Files of arrays with versioned JSON metadata and a checksum, written so that a kill leaves the last good one."""

import hashlib
import json
import os
import uuid
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from tuning.errors import TuningError

FORMAT_VERSION = 3


def write_bytes(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _checksum(arrays: dict[str, np.ndarray], metadata: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(metadata, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(json.dumps([name, array.dtype.name, array.shape]).encode())
        digest.update(array.ravel().data)
    return digest.hexdigest()


def save_arrays(path: Path, kind: str, arrays: dict[str, np.ndarray], metadata: dict[str, Any]) -> None:
    """Write a safetensors file, which `load_arrays` opens only as the same `kind`."""
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    metadata = {"format_version": FORMAT_VERSION, **metadata}
    header = json.dumps({**metadata, "checksum": _checksum(arrays, metadata)})
    write_bytes(path, save(arrays, metadata={kind: header}))


def load_arrays(path: Path, kind: str) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The arrays and the metadata. A file that is missing, damaged or of a newer format raises TuningError."""
    if not path.is_file():
        raise TuningError(f"{path}: there is no such {kind} file.")
    try:
        with safe_open(path, framework="numpy") as file:
            metadata = json.loads((file.metadata() or {})[kind])
            arrays = {name: file.get_tensor(name) for name in list(file.keys())}
        version = int(metadata["format_version"])
    except (SafetensorError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise TuningError(f"{path} is not a {kind} file, or is damaged. Make it again.") from error
    if version > FORMAT_VERSION:
        raise TuningError(
            f"{path} has format version {version}, but this release reads up to {FORMAT_VERSION}. Upgrade moses-ext."
        )
    checksum = metadata.pop("checksum", None)
    predates_checksums = version == 1 and checksum is None
    if not predates_checksums and checksum != _checksum(arrays, metadata):
        raise TuningError(f"{path} is a damaged {kind} file: its checksum does not match. Make it again.")
    return arrays, metadata
