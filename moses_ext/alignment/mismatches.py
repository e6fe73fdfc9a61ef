"""Finds sentence pairs whose sides do not belong together, by the words that they fail to translate.

The corpus's links give each common word its usual translations, and its pairs show how reliably one of them turns up.
A pair's evidence is the log of how much likelier its hits and misses are in a translation than in an unrelated
sentence. A rare word says next to nothing, so short pairs and small corpora have too little evidence to be doubted.
"""

import numpy as np
from numpy.typing import NDArray

from moses_ext.alignment.links import Alignment
from moses_ext.text.numbered import NumberedText

_TRANSLATIONS = 4
_FEWEST_LINKS = 3
# The floor lets a rare name that both sides have speak for its pair, and the ceiling allows for free translations.
_RELIABILITY = (0.01, 0.9)
_PRIOR_MISSES = 2
_DOUBTED_BELOW = -5.0
_ROWS_PER_BLOCK = 20_000
_NO_WORD = -1


def mismatched(source: NumberedText, target: NumberedText, alignment: Alignment) -> NDArray[np.bool_]:
    """For each pair, whether it is plainly misaligned."""
    return evidence(source, target, alignment) < _DOUBTED_BELOW


def evidence(source: NumberedText, target: NumberedText, alignment: Alignment) -> NDArray[np.float64]:
    """For each pair, in nats: the mean of both directions."""
    links_per_pair = np.diff(alignment.starts)
    source_words, target_words = (
        side.tokens[np.repeat(side.starts[:-1], links_per_pair) + alignment.links[:, column]]
        for column, side in enumerate((source, target))
    )
    forward = _one_way(source, target, _translations(source, target, source_words, target_words))
    backward = _one_way(target, source, _translations(target, source, target_words, source_words))
    return (forward + backward) / 2


def _translations(
    given: NumberedText, other: NumberedText, linked: NDArray[np.int32], linked_to: NDArray[np.int32]
) -> NDArray[np.int64]:
    """[words of `given`, 1 + _TRANSLATIONS]: the word itself if `other` has it, then those most often linked to it."""
    table = np.full((len(given.words), 1 + _TRANSLATIONS), _NO_WORD)
    numbers = {word: number for number, word in enumerate(other.words)}
    table[:, 0] = [numbers.get(word, _NO_WORD) for word in given.words]

    keys, counts = np.unique(linked.astype(np.int64) * len(other.words) + linked_to, return_counts=True)
    words, translations = np.divmod(keys, len(other.words))
    usable = np.flatnonzero((counts >= _FEWEST_LINKS) & (translations != table[words, 0]))
    order = usable[np.lexsort((-counts[usable], words[usable]))]
    words, translations = words[order], translations[order]
    ranks = np.arange(len(words)) - np.searchsorted(words, words)
    is_kept = ranks < _TRANSLATIONS
    table[words[is_kept], 1 + ranks[is_kept]] = translations[is_kept]
    return table


def _one_way(given: NumberedText, other: NumberedText, translations: NDArray[np.int64]) -> NDArray[np.float64]:
    blocks = [_hits(given, other, translations, first) for first in range(0, len(given), _ROWS_PER_BLOCK)]
    rows, words, is_hit = map(np.concatenate, zip(*blocks, strict=True))
    frequencies = np.append(np.bincount(other.tokens) / len(other.tokens), 0)  # the last is for _NO_WORD
    miss_by_chance = (1 - frequencies[translations].sum(axis=1))[words] ** np.diff(other.starts)[rows]

    misses = np.bincount(words, ~is_hit) + _PRIOR_MISSES
    misses_by_chance = np.bincount(words, miss_by_chance) + _PRIOR_MISSES
    reliability = np.clip(1 - misses / misses_by_chance, *_RELIABILITY)[words]
    ratios = 1 - reliability
    ratios[is_hit] += reliability[is_hit] / (1 - miss_by_chance[is_hit])
    return np.bincount(rows, np.log(ratios), len(given)).astype(np.float64, copy=False)


def _hits(
    given: NumberedText, other: NumberedText, translations: NDArray[np.int64], first_row: int
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.bool_]]:
    """For each distinct word of each row in a block: its row, the word, and whether a translation is there."""
    width = max(len(given.words), len(other.words)) + 1

    def keys(text: NumberedText) -> NDArray[np.int64]:
        starts = text.starts[first_row : first_row + _ROWS_PER_BLOCK + 1]
        rows = np.repeat(first_row + np.arange(len(starts) - 1), np.diff(starts))
        words = text.tokens[starts[0] : starts[-1]]
        return np.unique((rows * width + words)[words != 0])

    rows, words = np.divmod(keys(given), width)
    present, wanted = keys(other), rows[:, None] * width + translations[words]
    is_hit = (present.take(np.searchsorted(present, wanted), mode="clip") == wanted).any(axis=1)
    return rows.astype(np.int32), words.astype(np.int32), is_hit
