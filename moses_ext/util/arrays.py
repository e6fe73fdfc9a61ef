"""Folders of memory-mapped arrays and word lists."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def save_arrays(folder: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)


def append_to_array(path: Path, piece: NDArray[Any]) -> None:
    """Start or lengthen a flat array on the disk. numpy's header leaves room for its length to grow."""
    if not path.exists():
        np.save(path, piece, allow_pickle=False)
        return
    header = np.lib.format.header_data_from_array_1_0(piece) | {"shape": (len(map_array(path)) + len(piece),)}
    with path.open("r+b") as file:
        np.lib.format.write_array_header_1_0(file, header)
        file.seek(0, os.SEEK_END)
        file.write(piece.data)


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
