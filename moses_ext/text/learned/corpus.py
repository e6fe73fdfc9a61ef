"""The sentence pairs of a corpus, scanned."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from moses_ext.text.batches import map_batches
from moses_ext.text.learned.accelerators import accelerators_of_pair
from moses_ext.text.learned.lines import Line
from moses_ext.text.learned.matching import matches
from moses_ext.text.learned.scanned import ScannedParts, ScannedText
from moses_ext.text.learned.scanning import Scanner, clean
from moses_ext.util.heap import without_cycle_collection
from moses_ext.util.ragged import Integers, row_numbers, starts_of, take_rows

_ACCELERATOR_VOTES = {True: 1, None: 0, False: -1}


class Pair(NamedTuple):
    source: Line
    target: Line
    appends_accelerator: bool | None
    """Whether the target has its accelerator in brackets after the text; None if it has none."""


@dataclass(frozen=True, eq=False)
class ScannedPairs:
    source: ScannedText
    target: ScannedText
    appended_accelerators: NDArray[np.int8]
    """1 where the target has one in brackets after the text, and -1 where it has one inside a word."""
    matches: NDArray[np.int32]
    """Rows of (source, target) position: the numbers and literals that both sides of a pair have."""
    match_starts: Integers

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> "ScannedPairs":
        matched = [matches(pair.source, pair.target) for pair in pairs]
        return cls(
            ScannedText.of(pair.source for pair in pairs),
            ScannedText.of(pair.target for pair in pairs),
            np.array([_ACCELERATOR_VOTES[pair.appends_accelerator] for pair in pairs], np.int8),
            np.array([link for links in matched for link in links], np.int32).reshape(-1, 2),
            starts_of(list(map(len, matched))),
        )

    @classmethod
    def joined(cls, parts: Iterable["ScannedPairs"]) -> "ScannedPairs":
        source, target = ScannedParts(), ScannedParts()
        columns = [(np.empty(0, np.int8), np.empty((0, 2), np.int32), np.empty(0, np.int64))]
        for part in parts:
            source.add(part.source)
            target.add(part.target)
            columns.append((part.appended_accelerators, part.matches, np.diff(part.match_starts)))
        accelerators, matched, match_counts = map(np.concatenate, zip(*columns, strict=True))
        return cls(source.joined(), target.joined(), accelerators, matched, starts_of(match_counts))

    def __len__(self) -> int:
        return len(self.source)

    def select(self, rows: ArrayLike) -> "ScannedPairs":
        """The pairs that indices or a mask pick."""
        sides = self.source.select(rows), self.target.select(rows)
        accelerators = self.appended_accelerators[row_numbers(rows)]
        return ScannedPairs(*sides, accelerators, *take_rows(self.matches, self.match_starts, rows))

    def matched_places(self) -> tuple[Integers, Integers]:
        """Those of `matches`, in `source` and in `target`."""
        counts = np.diff(self.match_starts)
        in_source = np.repeat(self.source.starts[:-1], counts) + self.matches[:, 0]
        return in_source, np.repeat(self.target.starts[:-1], counts) + self.matches[:, 1]


@dataclass(frozen=True)
class PairScanner:
    source: Scanner
    target: Scanner

    def scan(self, pair: tuple[str, str]) -> Pair:
        source, target = clean(pair[0]), clean(pair[1])
        given, written = accelerators_of_pair(source, target)
        return Pair(
            self.source.scan(given.plain_line if given else source),
            self.target.scan(written.plain_line if written else target),
            not written.marked_word if written else None,
        )

    def scan_all(self, sources: Sequence[str], targets: Sequence[str], threads: int | None) -> ScannedPairs:
        lines = list(zip(sources, targets, strict=True))
        return ScannedPairs.joined(map_batches(self._scan_batch, lines, "Tokenising", threads))

    def _scan_batch(self, lines: Sequence[tuple[str, str]]) -> ScannedPairs:
        with without_cycle_collection():
            return ScannedPairs.of(list(map(self.scan, lines)))
