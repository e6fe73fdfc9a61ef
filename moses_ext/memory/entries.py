"""The pairs of memories, catalogues and corrections, exactly as they were written, also those unfit to train on."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from moses_ext.memory.origins import Origin, OriginList
from moses_ext.memory.segments import text_arrays, text_at
from moses_ext.memory.templates import template_key
from moses_ext.text.corpora.pairs import Wording
from moses_ext.util.arrays import load_arrays, save_arrays

MEMORY = "memory"
"""The role of the part."""
_TEXTS = ("source", "target", "context")
_NO_COUNT = -2


class Entry(NamedTuple):
    wording: Wording
    origin: Origin


class StoredEntries:
    """In the order in which they were given."""

    def __init__(self, folder: Path) -> None:
        self.arrays, self.origins = load_arrays(folder), OriginList.load(folder)

    def __getitem__(self, row: int) -> Entry:
        source, target, context = (text_at(self.arrays, column, row) for column in _TEXTS)
        count = int(self.arrays["counts"][row])
        return Entry(Wording(source, target, context, None if count == _NO_COUNT else count), self.origins[row])

    def with_key(self, key: int) -> list[Entry]:
        keys, wanted = self.arrays["sorted_keys"], np.uint64(key)
        rows = self.arrays["rows_by_key"][keys.searchsorted(wanted) : keys.searchsorted(wanted, "right")]
        return [self[row] for row in rows.tolist()]

    def plural_forms(self) -> Iterator[Entry]:
        return (self[row] for row in np.flatnonzero(self.arrays["counts"] != _NO_COUNT).tolist())


def save_entries(entries: Sequence[Entry], earlier: StoredEntries | None, folder: Path) -> None:
    wordings = [entry.wording for entry in entries]
    columns = {column: [getattr(wording, column) for wording in wordings] for column in _TEXTS}
    counts = np.array([_NO_COUNT if wording.things is None else wording.things for wording in wordings], np.int32)
    keys = np.array([template_key(wording.source) for wording in wordings], np.uint64)
    rows, origins = np.arange(len(entries)), OriginList.of(entry.origin for entry in entries)
    if earlier:
        counts = np.concatenate([earlier.arrays["counts"], counts])
        keys = np.concatenate([earlier.arrays["sorted_keys"], keys])
        rows = np.concatenate([earlier.arrays["rows_by_key"], rows + len(earlier.origins)])
        origins = OriginList.joined([earlier.origins, origins])
    order = np.argsort(keys, kind="stable")
    save_arrays(folder, text_arrays(columns, earlier.arrays if earlier else None))
    save_arrays(folder, {"counts": counts, "sorted_keys": keys[order], "rows_by_key": rows[order].astype(np.uint32)})
    origins.save(folder)
