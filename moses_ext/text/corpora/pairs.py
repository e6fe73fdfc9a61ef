"""Sentence pairs, with the places that they were read from."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Pair(NamedTuple):
    source: str
    target: str
    number: int
    """Of its line or unit in the file, from 1."""


@dataclass(frozen=True)
class Places:
    """Where each pair of a file stands, for messages."""

    file: str
    counted: str
    """What the numbers count: "line" or "unit"."""
    numbers: Sequence[int]

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, row: int) -> str:
        return f"{self.file}, {self.counted} {self.numbers[row]}"


@dataclass(frozen=True)
class FilePairs:
    source: list[str]
    target: list[str]
    places: Places

    @classmethod
    def of(cls, pairs: Iterable[Pair], file: object, counted: str) -> "FilePairs":
        source, target, numbers = [], [], array("q")
        for pair in pairs:
            source.append(pair.source)
            target.append(pair.target)
            numbers.append(pair.number)
        return cls(source, target, Places(str(file), counted, numbers))
