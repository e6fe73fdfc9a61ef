"""The sentence pairs of a corpus, scanned."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from moses_ext.text.batches import map_lines
from moses_ext.text.learned.accelerators import accelerators_of_pair
from moses_ext.text.learned.lines import Line
from moses_ext.text.learned.scanning import Scanner, clean


class Pair(NamedTuple):
    source: Line
    target: Line
    appends_accelerator: bool | None
    """Whether the target has its accelerator in brackets after the text; None if it has none."""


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

    def scan_all(self, sources: Sequence[str], targets: Sequence[str], threads: int | None) -> list[Pair]:
        return map_lines(self.scan, list(zip(sources, targets, strict=True)), "Tokenising", threads)
