"""The training pairs as they were written, in the order of the index."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from moses_ext.util.arrays import Arrays, load_arrays, save_arrays

_SIDES = ("source", "target")


class Segments:
    """Each side is one array of UTF-8 bytes, with the place where each segment starts."""

    def __init__(self, folder: Path) -> None:
        self.arrays = load_arrays(folder)

    def __getitem__(self, row: int) -> tuple[str, str]:
        return self._text("source", row), self._text("target", row)

    def _text(self, side: str, row: int) -> str:
        start, end = self.arrays[f"{side}_starts"][row : row + 2]
        return self.arrays[side][start:end].tobytes().decode()


def save_segments(sides: tuple[Sequence[str], Sequence[str]], earlier: Segments | None, folder: Path) -> None:
    arrays: Arrays = {}
    for side, segments in zip(_SIDES, sides, strict=True):
        text = earlier.arrays[side] if earlier else np.empty(0, np.uint8)
        starts = earlier.arrays[f"{side}_starts"] if earlier else np.zeros(1, np.int64)
        encoded = [segment.encode() for segment in segments]
        arrays[side] = np.concatenate([text, np.frombuffer(b"".join(encoded), np.uint8)])
        arrays[f"{side}_starts"] = np.append(starts, len(text) + np.cumsum(list(map(len, encoded))))
    save_arrays(folder, arrays)
