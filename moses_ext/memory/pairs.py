"""All of a model's training pairs by row: those of its large index, and then the recent additions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from moses_ext.index.lookup import CorpusIndex
from moses_ext.memory.origins import UNRECORDED, Origin, OriginList
from moses_ext.memory.recent import Additions
from moses_ext.memory.segments import Segments
from sentctx import SentenceSpace


class AlignedPair(NamedTuple):
    source: Sequence[str]
    target: Sequence[str]
    links: Sequence[Sequence[int]]


@dataclass(frozen=True)
class TrainingPairs:
    index: CorpusIndex
    spaces: Sequence[SentenceSpace]
    segments: Segments | None
    origins: OriginList | None
    additions: Additions

    def __len__(self) -> int:
        return len(self.index) + len(self.additions.recent.pairs)

    def __getitem__(self, row: int) -> AlignedPair:
        index = self.index
        if row < len(index):
            return AlignedPair(index.source[row], index.target[row], index.alignment[row].tolist())
        pair = self.additions.recent.pairs[row - len(index)]
        return AlignedPair(pair.source, pair.target, pair.links)

    def target(self, row: int) -> Sequence[str]:
        return self.index.target[row] if row < len(self.index) else self[row].target

    def written(self, row: int) -> tuple[str, str] | None:
        """None for a model that keeps only tokens."""
        if not self.segments:
            return None
        if row < len(self.index):
            return self.segments[row]
        return self.additions.recent.pairs[row - len(self.index)].written

    def origin(self, row: int) -> Origin:
        if row >= len(self.index):
            return self.additions.recent.pairs[row - len(self.index)].origin
        return self.origins[row] if self.origins else Origin(UNRECORDED, 0)

    def near(self, tokens: Sequence[str], least_rate: float, most: int) -> list[tuple[int, int]]:
        """As `CorpusIndex.near`, with up to `most` from each index."""
        found = self.index.near(tokens, least_rate, most)
        if recent := self.additions.recent.index:
            found += [(len(self.index) + row, edits) for row, edits in recent.near(tokens, least_rate, most)]
        return found

    def similarities(self, space: int, sentences: Sequence[Sequence[str]]) -> NDArray[np.float32]:
        """[sentences, rows] of cosines."""
        return self.additions.recent.similarities(self.spaces, space, sentences)
