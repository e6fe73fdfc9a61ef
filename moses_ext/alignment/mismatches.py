"""Finds sentence pairs whose sides do not belong together, by the words that they fail to translate.

The corpus's links give each common word its usual translations, and its pairs show how reliably one of them turns up.
A pair's evidence is the log of how much likelier its hits and misses are in a translation than in an unrelated
sentence. A rare word says next to nothing, so short pairs and small corpora have too little evidence to be doubted.
"""

import numpy as np
from numpy.typing import NDArray

from moses_ext.alignment.counting import LinkCounts, link_counts
from moses_ext.alignment.links import Alignment
from moses_ext.text.numbered import NumberedText
from moses_ext.util.parallel import thread_map
from moses_ext.util.ragged import counted, row_blocks, rows_of_values, view_rows

Mask = NDArray[np.bool_]

_TRANSLATIONS = 4
_FEWEST_LINKS = 3
# The floor lets a rare name that both sides have speak for its pair, and the ceiling allows for free translations.
_RELIABILITY = (0.01, 0.9)
_PRIOR_MISSES = 2
_DOUBTED_BELOW = -5.0
_NO_WORD = -1


def mismatched(source: NumberedText, target: NumberedText, alignment: Alignment, threads: int | None = 1) -> Mask:
    """For each pair, whether it is plainly misaligned."""
    return evidence(source, target, alignment, threads) < _DOUBTED_BELOW


def evidence(
    source: NumberedText, target: NumberedText, alignment: Alignment, threads: int | None = 1
) -> NDArray[np.float64]:
    """For each pair, in nats: the mean of both directions."""
    sources, targets, counts = link_counts(source, target, alignment)
    directions = (
        (source, target, _translations(source, target, LinkCounts(sources, targets, counts))),
        (target, source, _translations(target, source, LinkCounts(targets, sources, counts))),
    )
    forward, backward = thread_map(lambda direction: _one_way(*direction), directions, threads)
    return (forward + backward) / 2


def _translations(given: NumberedText, other: NumberedText, linked: LinkCounts) -> NDArray[np.int64]:
    """[words of `given`, 1 + _TRANSLATIONS]: the word itself if `other` has it, then those most often linked to it."""
    table = np.full((len(given.words), 1 + _TRANSLATIONS), _NO_WORD)
    numbers = {word: number for number, word in enumerate(other.words)}
    table[:, 0] = [numbers.get(word, _NO_WORD) for word in given.words]

    words, translations, counts = linked
    usable = np.flatnonzero((counts >= _FEWEST_LINKS) & (translations != table[words, 0]))
    order = usable[np.lexsort((-counts[usable], words[usable]))]
    words, translations = words[order], translations[order]
    ranks = np.arange(len(words)) - np.searchsorted(words, words)
    is_kept = ranks < _TRANSLATIONS
    table[words[is_kept], 1 + ranks[is_kept]] = translations[is_kept]
    return table


def _one_way(given: NumberedText, other: NumberedText, translations: NDArray[np.int64]) -> NDArray[np.float64]:
    blocks = [(rows, *_hits(given, other, translations, rows)) for rows in row_blocks(len(given))]
    frequencies = np.append(other.counts() / len(other.tokens), 0)  # the last is for _NO_WORD
    rarities, lengths = 1 - frequencies[translations].sum(axis=1), np.diff(other.starts)

    misses, misses_by_chance = np.full((2, len(given.words)), float(_PRIOR_MISSES))
    for block, rows, words, is_hit in blocks:
        misses += np.bincount(words, ~is_hit, len(misses))
        misses_by_chance += np.bincount(words, rarities[words] ** lengths[block][rows], len(misses))
    reliabilities = np.clip(1 - misses / misses_by_chance, *_RELIABILITY)

    sums = np.zeros(len(given))
    for block, rows, words, is_hit in blocks:
        ratios = 1 - reliabilities[words]
        hit = words[is_hit]
        ratios[is_hit] += reliabilities[hit] / (1 - rarities[hit] ** lengths[block][rows[is_hit]])
        sums[block] = np.bincount(rows, np.log(ratios), block.stop - block.start)
    return sums


def _hits(
    given: NumberedText, other: NumberedText, translations: NDArray[np.int64], block: slice
) -> tuple[NDArray[np.int32], NDArray[np.int32], Mask]:
    """For each distinct word of each row in a block: its row there, the word, and whether a translation is there."""
    width = max(len(given.words), len(other.words)) + 1

    def keys(text: NumberedText) -> NDArray[np.int64]:
        words, starts = view_rows(text.tokens, text.starts, block)
        return counted([(rows_of_values(starts) * width + words)[words != 0]])[0]

    rows, words = np.divmod(keys(given), width)
    present, is_hit = keys(other), np.zeros(len(rows), bool)
    for column in translations.T:
        open_places = np.flatnonzero(~is_hit & (column[words] != _NO_WORD))
        wanted = rows[open_places] * width + column[words[open_places]]
        is_hit[open_places] = present.take(np.searchsorted(present, wanted), mode="clip") == wanted
    return rows.astype(np.int32), words.astype(np.int32), is_hit
