"""Finds damage in a stored corpus index that has no checksums, by what must hold between its arrays."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from moses_ext.index.lookup import MAX_PHRASE_LENGTH, TRANSLATION_SCORES, Extraction
from moses_ext.native import _core
from moses_ext.native.invariants import Rows, StoredArray, damaged, slices, stored_words

_MAX_SENTENCE_LENGTH = 255  # links are bytes
_MAX_GAPS = 2
_ORIENTATIONS = 3
_TARGET_GIVEN_SOURCE = 2  # among a pair's scores
_LOWEST_SCORE = -110  # Moses's floor of -100, and a discount
_ROUNDING = 1e-2
_LARGEST_COUNT = float(np.finfo(np.float32).max)
_SMALLEST_COUNT = float(np.finfo(np.float32).tiny)


@dataclass(frozen=True)
class _Side:
    """The source or the target text."""

    tokens: StoredArray
    starts: StoredArray
    words: int

    @property
    def sentences(self) -> int:
        return len(self.starts) - 1


def check_index(folder: Path) -> None:
    """Raise a ModelError that names the file, if the arrays do not fit together as `build_index` left them.

    It reads every array, in bounded memory. A word or a score that changed to another valid one can go unnoticed.
    """
    extraction = _check_facts(folder / "index.json")
    source, target = _check_side(folder, "source"), _check_side(folder, "target")
    target.starts.require_length(len(source.starts))
    _check_links(folder, source, target)
    _check_suffixes(StoredArray.open(folder / "suffixes.npy", np.uint32), source)
    _check_lexicon(folder, source.words, target.words)
    StoredArray.open(folder / "sentence_hashes.npy", np.uint64).require_ascending()

    target_hashes = StoredArray.open(folder / "target_hashes.npy", np.uint64)
    target_hashes.require_ascending()
    _check_counts(folder / "target_counts.npy", len(target_hashes))

    pair_starts = _check_frequent_pairs(folder / "frequent", source.words, target.words, extraction.hierarchical)
    _check_frequent_scores(folder / "frequent", pair_starts, extraction.hierarchical)
    _check_occurrences(folder / "frequent", int(pair_starts.values[-1]), source.sentences)


def _check_facts(path: Path) -> Extraction:
    try:
        facts = json.loads(path.read_bytes())
        extraction = Extraction(**facts["extraction"])
        discounts_are_valid = all(0 < discount <= 1 for discount in facts["discounts"])
    except (OSError, ValueError, KeyError, TypeError):
        raise damaged(path, "it cannot be read as an index's settings") from None
    if not discounts_are_valid:
        raise damaged(path, "a discount is out of range")
    return extraction


def _check_counts(path: Path, length: int) -> None:
    counts = StoredArray.open(path, np.float32)
    counts.require_length(length)
    counts.require_between(_SMALLEST_COUNT, _LARGEST_COUNT)


def _check_side(folder: Path, name: str) -> _Side:
    words = stored_words(folder / f"{name}_words.txt")
    tokens = StoredArray.open(folder / f"{name}.npy", np.int32)
    starts = StoredArray.open(folder / f"{name}_starts.npy", np.int64)
    starts.require_offsets(max(len(starts) - 1, 0), len(tokens))
    for rows in Rows.blocks(starts):
        starts.require(rows.lengths <= _MAX_SENTENCE_LENGTH + 1, "a sentence is too long")
        values = tokens.values[rows.span]
        tokens.require((values >= 0) & (values < len(words)), f"it has a word that {name}_words.txt lacks")
        ends_agree = np.array_equal(np.flatnonzero(values == 0) + 1, np.cumsum(rows.lengths))
        tokens.require(ends_agree, f"its sentences do not end where {starts.path.name} says")
    return _Side(tokens, starts, len(words))


def _check_links(folder: Path, source: _Side, target: _Side) -> None:
    links = StoredArray.open(folder / "links.npy", np.uint8, 2)
    starts = StoredArray.open(folder / "link_starts.npy", np.int64)
    starts.require_offsets(source.sentences, len(links), empty_rows=True)
    for rows in Rows.blocks(starts):
        for column, side in enumerate((source, target)):
            words = rows.spread(Rows.of(side.starts, rows.numbers).lengths - 1)
            inside = links.values[rows.span, column] < words
            links.require(inside, "a link lies outside the sentence that link_starts.npy gives it")

    # The masks follow from the links, so each is a check on the other.
    masks = StoredArray.open(folder / "phrase_masks.npy", np.uint16)
    masks.require_length(len(source.tokens))
    no_words = _core.Vocabulary([])
    for rows in Rows.blocks(source.starts):
        offsets = slice(rows.numbers.start, rows.numbers.stop + 1)
        arrays = {
            "source": source.tokens.values[rows.span],
            "source_starts": source.starts.values[offsets] - rows.span.start,
            "target": target.tokens.values,
            "target_starts": target.starts.values[offsets],
            "links": links.values,
            "link_starts": starts.values[offsets],
        }
        expected = _core.Corpus(arrays, no_words, no_words, False, False).phrase_masks()
        if not np.array_equal(masks.values[rows.span], expected):
            raise damaged(folder, "phrase_masks.npy does not agree with links.npy and link_starts.npy")


def _check_suffixes(suffixes: StoredArray, source: _Side) -> None:
    tokens = source.tokens.values
    suffixes.require_length(len(tokens) - source.sentences)
    suffixes.require_between(0, len(tokens) - 1)
    # Sorted positions of words, in the right number and with the right sum, pass for a permutation.
    sentence_ends = int(source.starts.values.sum()) - source.sentences
    expected_sum = len(tokens) * (len(tokens) - 1) // 2 - sentence_ends
    suffixes.require(int(suffixes.values.sum(dtype=np.uint64)) == expected_sum, "it does not list each word once")
    for block in slices(len(suffixes)):
        positions = suffixes.values[block.start : block.stop + 1]
        suffixes.require(tokens[positions] != 0, "it lists the end of a sentence")
        earlier, later = positions[:-1], positions[1:]
        for _ in range(MAX_PHRASE_LENGTH):
            earlier_words, later_words = tokens[earlier], tokens[later]
            suffixes.require(earlier_words <= later_words, "it does not sort the phrases of source.npy")
            undecided = (earlier_words == later_words) & (earlier_words != 0)
            earlier, later = earlier[undecided] + 1, later[undecided] + 1


def _check_lexicon(folder: Path, source_words: int, target_words: int) -> None:
    starts = StoredArray.open(folder / "lexicon_starts.npy", np.int64)
    targets = StoredArray.open(folder / "lexicon_targets.npy", np.int32)
    direct = StoredArray.open(folder / "target_given_source.npy", np.float32)
    inverse = StoredArray.open(folder / "source_given_target.npy", np.float32)
    starts.require_offsets(source_words, len(targets), empty_rows=True)
    targets.require_between(0, target_words - 1)
    for probabilities in (direct, inverse):
        probabilities.require_length(len(targets))
        probabilities.require_between(0, 1)

    inverse_sums, inverse_terms = np.zeros(target_words), np.zeros(target_words, np.int64)
    for rows in Rows.blocks(starts):
        words = targets.values[rows.span]
        targets.require(rows.each_ascends(words), "it does not sort the rows of lexicon_starts.npy")
        direct.require(_is_one(rows.sums(direct.values[rows.span]), rows.lengths), "its probabilities do not sum to 1")
        np.add.at(inverse_sums, words, inverse.values[rows.span].astype(np.float64))
        np.add.at(inverse_terms, words, 1)
    inverse.require(_is_one(inverse_sums, inverse_terms), "it does not sum to 1 for a word of lexicon_targets.npy")


def _is_one(sums: NDArray[np.float64], terms: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Each term was rounded to seven decimals, and a sum of no terms passes."""
    return np.asarray((terms == 0) | (np.abs(sums - 1) < _ROUNDING + 1e-7 * terms))


def _check_frequent_pairs(folder: Path, source_words: int, target_words: int, hierarchical: bool) -> StoredArray:
    """Returns where each source side's pairs start."""
    hashes = StoredArray.open(folder / "source_hashes.npy", np.uint64)
    sources = StoredArray.open(folder / "source_words.npy", np.int32)
    targets = StoredArray.open(folder / "target_words.npy", np.int32)
    links = StoredArray.open(folder / "links.npy", np.uint8, 2)
    pair_starts, source_starts, target_starts, link_starts = (
        StoredArray.open(folder / f"{name}_starts.npy", np.int64) for name in ("pair", "source", "target", "link")
    )
    pairs = max(len(target_starts) - 1, 0)
    hashes.require_ascending()
    source_starts.require_offsets(len(hashes), len(sources))
    target_starts.require_offsets(pairs, len(targets), empty_rows=True)
    pair_starts.require_offsets(len(hashes), pairs)
    link_starts.require_offsets(pairs, len(links), empty_rows=True)
    for symbols, words in ((sources, source_words), (targets, target_words)):
        symbols.require_between(-_MAX_GAPS if hierarchical else 1, words - 1)
        symbols.require(np.count_nonzero(symbols.values) == len(symbols), "it has the end of a sentence for a word")

    for groups in Rows.blocks(pair_starts):
        source_rows = Rows.of(source_starts, groups.numbers)
        target_rows, link_rows = Rows.of(target_starts, groups.span), Rows.of(link_starts, groups.span)
        target_starts.require(target_rows.lengths <= MAX_PHRASE_LENGTH, "a phrase is too long")
        for gap in range(-_MAX_GAPS, 0):
            in_sources = groups.spread(source_rows.sums(sources.values[source_rows.span] == gap))
            in_targets = target_rows.sums(targets.values[target_rows.span] == gap)
            targets.require(in_sources == in_targets, "a rule's gaps are not those of source_words.npy")
        for column, lengths in enumerate((groups.spread(source_rows.lengths), target_rows.lengths)):
            inside = links.values[link_rows.span, column] < link_rows.spread(lengths)
            links.require(inside, "a link lies outside the pair that link_starts.npy gives it")
        by_target_then_source = links.values[link_rows.span].view("<u2").ravel()
        links.require(
            link_rows.each_ascends(by_target_then_source), "it does not sort the links of a pair in link_starts.npy"
        )
    return pair_starts


def _check_frequent_scores(folder: Path, pair_starts: StoredArray, hierarchical: bool) -> None:
    pairs = int(pair_starts.values[-1])
    scores = StoredArray.open(folder / "scores.npy", np.float32, TRANSLATION_SCORES)
    scores.require_length(pairs)
    scores.require_between(_LOWEST_SCORE, _ROUNDING)
    for groups in Rows.blocks(pair_starts):
        mass = groups.sums(np.exp(scores.values[groups.span, _TARGET_GIVEN_SOURCE]))
        scores.require(mass < 1 + _ROUNDING, "a phrase's probabilities sum to more than 1")

    # A row for each direction of each pair.
    reordering = StoredArray.open(folder / "reordering.npy", np.float32, _ORIENTATIONS)
    reordering.require_length(0 if hierarchical else 2 * pairs)
    reordering.require_between(_LOWEST_SCORE, 0)
    for block in slices(len(reordering)):
        mass = np.exp(reordering.values[block]) @ np.ones(_ORIENTATIONS, np.float32)
        reordering.require(np.abs(mass - 1) < _ROUNDING, "its probabilities do not sum to 1")


def _check_occurrences(folder: Path, pairs: int, sentences: int) -> None:
    occurrences = StoredArray.open(folder / "origins.npy", np.uint32)
    starts = StoredArray.open(folder / "origin_starts.npy", np.int64)
    starts.require_offsets(pairs, len(occurrences))
    occurrences.require_between(0, sentences - 1)
    for rows in Rows.blocks(starts):
        is_sorted = rows.each_ascends(occurrences.values[rows.span])
        occurrences.require(is_sorted, "it does not sort the rows of origin_starts.npy")
    _check_counts(folder / "origin_counts.npy", len(occurrences))
