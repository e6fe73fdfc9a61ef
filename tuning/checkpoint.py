"""Keeps what is costly to make again: decoded lists, and their extra features.

Training repeats exactly, so a run that starts over asks for the same lists, finds them here, and goes on
from where it was killed to the same result.
"""

import hashlib
import json
import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from tuning.errors import TuningError
from tuning.nbest import NbestList, from_arrays
from tuning.storage import load_arrays, save_arrays

log = logging.getLogger("tuning")
_KIND = "checkpoint"


def fingerprint(*parts: object) -> str:
    """A digest of JSON values and arrays."""
    return hashlib.sha256(json.dumps(parts, default=lambda array: array.tolist()).encode()).hexdigest()


class Checkpoint:
    def __init__(self, folder: Path | None, run: str) -> None:
        self._folder, self._run = folder, run

    def lists(self, stage: str, request: str, make: Callable[[], Sequence[NbestList]]) -> Sequence[NbestList]:
        """What `make` gives, unless this run stored it for the same `request`."""
        if self._folder is None:
            return make()
        path, key = self._folder / f"{_KIND}-{stage}.safetensors", fingerprint(self._run, request)
        if path.exists():
            try:
                arrays, metadata = load_arrays(path, _KIND)
                if metadata.get("key") == key:
                    log.info("Resuming with the lists in %s.", path)
                    return _unpack(arrays)
            except TuningError:
                log.warning("%s cannot be read, so its lists are made again.", path)
        lists = make()
        if lists:
            save_arrays(path, _KIND, _pack(lists), {"key": key})
        return lists

    def clear(self) -> None:
        for path in self._folder.glob(f"{_KIND}-*.safetensors") if self._folder else ():
            path.unlink()


def _pack(lists: Sequence[NbestList]) -> dict[str, np.ndarray]:
    text = json.dumps([(own.hypotheses, own.names, sorted(own.sparse)) for own in lists], ensure_ascii=False)
    return {
        "text": np.frombuffer(text.encode(), np.uint8),
        "features": np.concatenate([own.features.ravel() for own in lists]),
        "totals": np.concatenate([own.totals for own in lists]),
    }


def _unpack(arrays: dict[str, np.ndarray]) -> list[NbestList]:
    lists, row, cell = [], 0, 0
    for hypotheses, names, sparse in json.loads(arrays["text"].tobytes()):
        rows, columns = len(hypotheses), len(names)
        features = arrays["features"][cell : cell + rows * columns].reshape(rows, columns)
        totals = arrays["totals"][row : row + rows]
        lists.append(from_arrays(hypotheses, features, totals, tuple(names), frozenset(sparse)))
        row, cell = row + rows, cell + rows * columns
    return lists
