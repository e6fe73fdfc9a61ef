"""A report before it has a format. Every string in it is plain text, which each format must escape."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

# Controls, line separators and direction overrides, which would break a row or turn the text around it.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Cell:
    text: str
    mark: str = ""
    """Of significance."""
    note: str = ""
    """Set smaller, such as an interval."""
    tone: str = ""
    """better, worse or empty."""
    language: str = ""
    against: str | None = None
    """Another sentence. A format that can will mark the words that it lacks."""


@dataclass(frozen=True)
class Table:
    """The columns from `first_number` on hold numbers. Where a page can fold a table away, `folded` asks for it."""

    title: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    first_number: int = 1
    folded: bool = False


@dataclass(frozen=True)
class Curve:
    """The dev score by iteration for each run of a system, and the iteration that each run kept."""

    name: str
    runs: Sequence[Sequence[float]]
    kept: Sequence[int]


@dataclass(frozen=True)
class Chart:
    """Drawn on the page only; a table beside it has the numbers."""

    title: str
    caption: str
    curves: Sequence[Curve]
    metric: str


@dataclass(frozen=True)
class Listing:
    title: str
    text: str
    folded: bool = False


Block = Table | Chart | Listing


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    title: str
    summary: str
    sections: Sequence[Section]


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def printable_lines(text: str) -> list[str]:
    return [printable(line) for line in text.removesuffix("\n").split("\n")]
