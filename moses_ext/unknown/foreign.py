"""Words of the source's script in the target text. Some belong there, as names do, and others are a corpus's noise."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from moses_ext.native._core import Candidates
from moses_ext.text.numbered import NumberedText
from moses_ext.unknown.shapes import is_word, script_of
from moses_ext.util.arrays import map_array, save_arrays

_NAME = "foreign_words"
# A script is foreign to the target if its share of the source's words is this many times larger.
_FOREIGN_FROM_RATIO = 4
_RARE_UP_TO = 5


@dataclass(frozen=True, eq=False)
class ForeignWords:
    counts: NDArray[np.int32]
    """For each target word, how often it occurs if it is foreign, and else 0. Empty if no word is."""

    @classmethod
    def learn(cls, source: NumberedText, target: NumberedText) -> "ForeignWords":
        source_shares, target_shares = _script_shares(source), _script_shares(target)
        scripts = {
            name for name, share in source_shares.items() if share > _FOREIGN_FROM_RATIO * target_shares.get(name, 0)
        }
        is_foreign = np.array([is_word(word) and script_of(word) in scripts for word in target.words])
        counts = np.bincount(target.tokens) * is_foreign if is_foreign.any() else np.empty(0)
        return cls(counts.astype(np.int32))

    def save(self, folder: Path) -> None:
        save_arrays(folder, {_NAME: self.counts})

    @classmethod
    def load(cls, folder: Path) -> "ForeignWords":
        return cls(map_array(folder / f"{_NAME}.npy"))


class ForeignWordFilter:
    """A pair may write a foreign word only where the sentence gives a reason for it."""

    def __init__(self, foreign: ForeignWords, target_words: Sequence[str]) -> None:
        numbers = np.flatnonzero(foreign.counts).tolist()
        self._counts = foreign.counts
        self._numbers = {target_words[number]: number for number in numbers}
        self._is_foreign = np.zeros(len(target_words), np.int64)
        self._is_foreign[numbers] = 1

    def apply(self, pairs: Candidates, tokens: Sequence[str], written: Sequence[str]) -> Candidates:
        """`written` has the tokens as the line spelled them."""
        if not self._numbers:
            return pairs
        is_stray = self._is_foreign.copy()
        for token, word in zip(tokens, written or tokens, strict=True):
            is_stray[self._allowed_by(token, has_capital=word != word.lower())] = 0
        strays = pairs.target_sums(is_stray)
        return pairs.select(np.flatnonzero(strays == 0)) if strays.any() else pairs

    def _allowed_by(self, token: str, has_capital: bool) -> list[int]:
        """A name allows its parts too, as "APIs" does "API". A small word is copied if the corpus often has it so."""
        if has_capital and is_word(token):
            parts = (token[start:end] for end in range(len(token) + 1) for start in range(end))
            return [self._numbers[part] for part in parts if part in self._numbers]
        number = self._numbers.get(token)
        return [number] if number and self._counts[number] > _RARE_UP_TO else []


def _script_shares(text: NumberedText) -> dict[str, float]:
    counts = Counter[str]()
    for word, count in zip(text.words, np.bincount(text.tokens).tolist(), strict=True):
        counts[script_of(word)] += count
    del counts[""]
    total = counts.total()
    return {script: count / total for script, count in counts.items()}
