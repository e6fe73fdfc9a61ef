"""Files of arrays with versioned JSON metadata, written so that a kill leaves the last good one."""

import json
import os
import uuid
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from tuning.errors import TuningError

FORMAT_VERSION = 2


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


def save_arrays(path: Path, kind: str, arrays: dict[str, np.ndarray], metadata: dict[str, Any]) -> None:
    header = json.dumps({"format_version": FORMAT_VERSION, **metadata})
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    write_bytes(path, save(contiguous, metadata={kind: header}))


def load_arrays(path: Path, kind: str) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    if not path.is_file():
        raise TuningError(f"{path}: there is no such {kind} file.")
    try:
        with safe_open(path, framework="numpy") as file:
            metadata = json.loads((file.metadata() or {})[kind])
            arrays = {name: file.get_tensor(name) for name in list(file.keys())}
        newer = metadata["format_version"] > FORMAT_VERSION
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise TuningError(f"{path} is not a {kind} file, or is damaged. Make it again.") from error
    if newer:
        raise TuningError(
            f"{path} has format version {metadata['format_version']}, but this release reads up to "
            f"{FORMAT_VERSION}. Upgrade moses-ext."
        )
    return arrays, metadata
