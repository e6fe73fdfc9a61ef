"""Which corpus each pair belongs to: one that the user gave, or a group that was found in a single one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from moses_ext.model.draft import Draft
from moses_ext.tables.provenance import PROVENANCE, Labels, load_labels
from moses_ext.util.progress import log

BACK_TRANSLATED = "back-translated"
WHOLE, _OTHERS = "corpus", "the smaller corpora"
# Each costs a weight, and a development set can set only so many.
_MOST_CORPORA = 8


@dataclass(frozen=True, eq=False)
class Subcorpora:
    names: Sequence[str]
    labels: Labels
    """For each row, the place of its corpus in `names`."""

    @classmethod
    def single(cls, rows: int) -> "Subcorpora":
        return cls([WHOLE], np.zeros(rows, np.uint8))

    @classmethod
    def in_order(cls, names: Sequence[str], sizes: Sequence[int]) -> "Subcorpora":
        """For corpora that follow each other. Of too many, the smallest count as one."""
        if len(names) <= _MOST_CORPORA:
            return cls(names, np.repeat(np.arange(len(names), dtype=np.uint8), sizes))
        largest = np.sort(np.argsort(np.negative(sizes), kind="stable")[: _MOST_CORPORA - 1])
        labels = np.full(len(names), len(largest), np.uint8)
        labels[largest] = np.arange(len(largest))
        log.info("The %d smallest of the %d corpora are trusted alike.", len(names) - len(largest), len(names))
        return cls([*(names[number] for number in largest), _OTHERS], np.repeat(labels, sizes))

    @property
    def human_names(self) -> list[str]:
        return [name for name in self.names if name != BACK_TRANSLATED]

    def rows_of(self, name: str) -> NDArray[np.bool_]:
        return np.equal(self.labels, self.names.index(name))

    def select(self, rows: NDArray[np.intp]) -> "Subcorpora":
        """A corpus that is left without a row goes."""
        used, labels = np.unique(self.labels[rows], return_inverse=True)
        return Subcorpora([self.names[label] for label in used], labels.astype(np.uint8))

    def followed_by(self, name: str, rows: int) -> "Subcorpora":
        """With more rows, of a new corpus or of one of these."""
        if not rows:
            return self
        names = list(dict.fromkeys([*self.names, name]))
        return Subcorpora(names, np.append(self.labels, np.full(rows, names.index(name), np.uint8)))


def subcorpora_of(draft: Draft, rows: int) -> Subcorpora:
    """As the draft has stored them for its index, which has `rows` pairs."""
    if PROVENANCE not in draft.manifest.parts:
        return Subcorpora.single(rows)
    return Subcorpora(draft.manifest.corpora, load_labels(draft.path(PROVENANCE)))
