"""The training pairs as they were written, in the order of the index."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from moses_ext.util.arrays import Arrays, load_arrays, save_arrays


class Segments:
    def __init__(self, folder: Path) -> None:
        self.arrays = load_arrays(folder)

    def __getitem__(self, row: int) -> tuple[str, str]:
        return text_at(self.arrays, "source", row), text_at(self.arrays, "target", row)


def save_segments(sides: tuple[Sequence[str], Sequence[str]], earlier: Segments | None, folder: Path) -> None:
    save_arrays(folder, text_arrays({"source": sides[0], "target": sides[1]}, earlier.arrays if earlier else None))


def text_arrays(columns: Mapping[str, Sequence[str]], earlier: Arrays | None) -> Arrays:
    """Each column, after any `earlier` rows, as one array of UTF-8 bytes and the place where each text starts."""
    arrays: Arrays = {}
    for name, texts in columns.items():
        before = earlier[name] if earlier else np.empty(0, np.uint8)
        starts = earlier[f"{name}_starts"] if earlier else np.zeros(1, np.int64)
        encoded = [text.encode() for text in texts]
        arrays[name] = np.concatenate([before, np.frombuffer(b"".join(encoded), np.uint8)])
        arrays[f"{name}_starts"] = np.append(starts, len(before) + np.cumsum(list(map(len, encoded)), dtype=np.int64))
    return arrays


def text_at(arrays: Arrays, column: str, row: int) -> str:
    start, end = arrays[f"{column}_starts"][row : row + 2]
    return arrays[column][start:end].tobytes().decode()
