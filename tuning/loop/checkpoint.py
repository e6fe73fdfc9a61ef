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
# Part of every key, so that lists which were packed in another way are made again.
_LAYOUT_VERSION = 3


def fingerprint(*parts: object) -> str:
    """A digest of JSON values and arrays."""
    return hashlib.sha256(json.dumps(parts, default=lambda array: array.tolist()).encode()).hexdigest()


class Checkpoint:
    """A file per stage in `folder`; without one, nothing is kept. `run` stands for what shapes all stages."""

    def __init__(self, folder: Path | None, run: str) -> None:
        self._folder, self._run = folder, run

    def lists(self, stage: str, request: str, make: Callable[[], Sequence[NbestList]]) -> Sequence[NbestList]:
        """What `make` gives, unless this run stored it for the same `request` and the file is undamaged."""
        if self._folder is None:
            return make()
        path = self._folder / f"{_KIND}-{stage}.safetensors"
        key = fingerprint(_LAYOUT_VERSION, self._run, request)
        if path.exists():
            try:
                arrays, metadata = load_arrays(path, _KIND)
                if metadata.get("key") == key:
                    log.info("Resuming with the lists in %s.", path)
                    return _unpack(arrays)
            except TuningError:
                log.warning("%s cannot be read, so its lists are made again.", path)
        nbest_lists = make()
        if nbest_lists:
            save_arrays(path, _KIND, _pack(nbest_lists), {"key": key})
        return nbest_lists

    def clear(self) -> None:
        if self._folder is not None:
            for path in self._folder.glob(f"{_KIND}-*.safetensors"):
                path.unlink()


def _pack(nbest_lists: Sequence[NbestList]) -> dict[str, np.ndarray]:
    """Absent values need no marks of their own: they are the ones that are not finite.

    Features keep their order in memory. Sums follow it, and a few iterations blow their rounding up into other weights.
    """
    texts = [
        (nbest.hypotheses, nbest.names, sorted(nbest.sparse), np.isfortran(nbest.features)) for nbest in nbest_lists
    ]
    return {
        "text": np.frombuffer(json.dumps(texts, ensure_ascii=False).encode(), np.uint8),
        "features": np.concatenate([nbest.features.ravel("A") for nbest in nbest_lists]),
        "totals": np.concatenate([nbest.totals for nbest in nbest_lists]),
    }


def _unpack(arrays: dict[str, np.ndarray]) -> list[NbestList]:
    nbest_lists = []
    row = cell = 0
    for hypotheses, names, sparse, by_column in json.loads(arrays["text"].tobytes()):
        rows, columns = len(hypotheses), len(names)
        cells = arrays["features"][cell : cell + rows * columns]
        features = cells.reshape(rows, columns, order="F" if by_column else "C")
        totals = arrays["totals"][row : row + rows]
        nbest_lists.append(from_arrays(hypotheses, features, totals, tuple(names), frozenset(sparse)))
        row += rows
        cell += rows * columns
    return nbest_lists
