"""Checksums of files, and fingerprints of what a result was made from."""

import hashlib
import json
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
from xxhash import xxh3_64, xxh3_128_hexdigest


def file_checksum(path: Path) -> str:
    """XXH3 with 64 bits, as `xxhsum -H3` gives it. It finds accidents, and is no guard against forgery."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_64).hexdigest()


def fingerprint(*values: object) -> str:
    """A digest of JSON values, arrays and dataclasses of those, which is the same in every process."""
    return xxh3_128_hexdigest(json.dumps(values, sort_keys=True, default=_as_json).encode())


def _as_json(value: object) -> object:
    if isinstance(value, np.ndarray):
        return [str(value.dtype), value.shape, xxh3_128_hexdigest(np.ascontiguousarray(value).ravel().data)]
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    raise TypeError(f"{type(value).__name__} has no fingerprint")
