"""Folders of memory-mapped arrays and word lists."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def save_arrays(folder: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)


def save_end_to_end(folder: Path, name: str, pieces: Sequence[NDArray[Any]]) -> None:
    """As one array, without joining the flat `pieces` in memory."""
    folder.mkdir(parents=True, exist_ok=True)
    header = np.lib.format.header_data_from_array_1_0(pieces[0]) | {"shape": (sum(map(len, pieces)),)}
    with (folder / f"{name}.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        file.writelines(piece.data for piece in pieces)


def load_arrays(folder: Path) -> Arrays:
    """Memory-mapped, by name. Hidden files, such as those that macOS adds to a copy, are passed over."""
    return {path.stem: map_array(path) for path in folder.glob("[!.]*.npy")}


def map_array(path: Path) -> NDArray[Any]:
    try:
        return np.asarray(np.load(path, mmap_mode="r"))
    except SystemError:  # numpy parses the header with `ast`, which early CPython 3.11 lets two threads upset
        return np.asarray(np.load(path, mmap_mode="r"))


def save_words(path: Path, words: Iterable[str]) -> None:
    path.write_bytes("\n".join(words).encode())


def load_words(path: Path) -> list[str]:
    return path.read_bytes().decode().split("\n")
