"""How the source side of a corpus was capitalised, which its tokens no longer show."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from moses_ext.text.numbered import NumberedText
from moses_ext.unknown.shapes import Casing, casing_of
from moses_ext.util.arrays import load_arrays, save_arrays

# Names alone give a capital to about an eighth of the words of news; with its nouns, German has a third.
_MOST_CAPITALS_OF_NAMES = 0.22
_SAMPLED_SENTENCES = 5000


@dataclass(frozen=True, eq=False)
class Casings:
    first: NDArray[np.uint8]
    """For each word of the corpus, its casing where it first occurs."""
    inner_words: NDArray[np.int64]
    """How many words after a small one were small, and how many had a capital."""

    @classmethod
    def of_no_text(cls) -> "Casings":
        return cls(np.zeros(1, np.uint8), np.zeros(2, np.int64))

    def extended(self, source: NumberedText, written: Sequence[Sequence[str]]) -> "Casings":
        """`written` has the words of the last sentences of `source`, which are new."""
        rows, positions = (places[len(self.first) :].tolist() for places in first_places(source))
        old_rows = len(source) - len(written)
        # A word that is new among the old rows is of a back-translated sentence, which has no capitals.
        added = [
            casing_of(written[row - old_rows], position) if row >= old_rows else Casing.SMALL
            for row, position in zip(rows, positions, strict=True)
        ]
        step = len(written) // _SAMPLED_SENTENCES + 1
        inner = [
            word[0].isupper()
            for words in written[::step]
            for before, word in pairwise(words)
            if before.islower() and word[0].isalpha()
        ]
        counts = step * np.bincount(np.array(inner, int), minlength=2)
        return Casings(np.append(self.first, np.array(added, np.uint8)), self.inner_words + counts)

    def __getitem__(self, word: int) -> Casing:
        return Casing(self.first[word])

    @property
    def capitalises_nouns(self) -> bool:
        """Whether capitals are too common to mark a name."""
        return bool(self.inner_words[1] > _MOST_CAPITALS_OF_NAMES * self.inner_words.sum())

    def save(self, folder: Path) -> None:
        save_arrays(folder, {"casings": self.first, "inner_words": self.inner_words})

    @classmethod
    def load(cls, folder: Path) -> "Casings":
        arrays = load_arrays(folder)
        return cls(arrays["casings"], arrays["inner_words"])


def first_places(text: NumberedText) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each word, the sentence in which it first occurs and its position there."""
    # Words are numbered as they appear, so each new one raises the largest number so far.
    places = np.searchsorted(np.maximum.accumulate(text.tokens), np.arange(len(text.words)))
    rows = np.searchsorted(text.starts, places, "right") - 1
    return rows, places - text.starts[rows]
