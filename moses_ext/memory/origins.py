"""Where each pair came from, and how far that binds a translation."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from moses_ext.util.arrays import map_array, save_arrays

ORIGINS = "origins"
"""The role of the part that has one for each row of the index."""
_FILES = "files.json"


class Standing(IntEnum):
    CORPUS = 0
    """Line-aligned text, which may be noisy."""
    MEMORY = 1
    CORRECTION = 2


class File(NamedTuple):
    name: str
    counted: str
    """What its pairs' numbers count: "line" or "unit". Empty if they have none."""
    standing: Standing


class Origin(NamedTuple):
    file: File
    number: int

    def __str__(self) -> str:
        return f"{self.file.name}, {self.file.counted} {self.number}" if self.file.counted else self.file.name


UNRECORDED = File("", "", Standing.CORPUS)


@dataclass(frozen=True, eq=False)
class OriginList:
    files: Sequence[File]
    places: NDArray[np.uint32]
    """[pairs, 2]: the position of its file in `files`, and its number there."""

    @classmethod
    def of(cls, origins: Iterable[Origin]) -> "OriginList":
        positions: dict[File, int] = {}
        places = [(positions.setdefault(file, len(positions)), number) for file, number in origins]
        return cls(list(positions), np.array(places, np.uint32).reshape(-1, 2))

    @classmethod
    def of_file(cls, file: File, numbers: ArrayLike) -> "OriginList":
        column = np.asarray(numbers, np.uint32)
        return cls([file], np.column_stack([np.zeros_like(column), column]))

    @classmethod
    def joined(cls, parts: Iterable["OriginList"]) -> "OriginList":
        files: list[File] = []
        places = [np.empty((0, 2), np.uint32)]
        for part in parts:
            places.append(part.places + np.array([len(files), 0], np.uint32))
            files += part.files
        return cls(files, np.concatenate(places))

    @classmethod
    def load(cls, folder: Path) -> "OriginList":
        stored = json.loads((folder / _FILES).read_bytes())
        files = [File(name, counted, Standing(standing)) for name, counted, standing in stored]
        return cls(files, map_array(folder / "places.npy"))

    def save(self, folder: Path) -> None:
        save_arrays(folder, {"places": self.places})
        (folder / _FILES).write_text(json.dumps(self.files))

    def select(self, rows: ArrayLike) -> "OriginList":
        return OriginList(self.files, self.places[np.asarray(rows, np.intp)])

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, row: int) -> Origin:
        file, number = self.places[row].tolist()
        return Origin(self.files[file], number)
