"""Finds the transliterations among linked words, without any example (Sajjad et al. 2012).

A mixture is fitted by EM. In one component each source letter is written as a string of target letters, perhaps an
empty one. In the other the target word has nothing to do with the source. A pair is scored without its own counts,
or a rare letter would explain whatever it is linked to.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import median

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
WordPair = tuple[str, str]

_ROUNDS = 8
# Until the letters mean something, no pair is likelier a transliteration than another.
_UNWEIGHTED_ROUNDS = 2
_LONGEST_PIECE, _SHORT_WORD = 8, 4
# How many words a letter must have been seen in for its own pieces to count as much as any string.
_PRIOR_WORDS = 2.0
# For each letter of a piece beyond the usual length. Long pieces would else learn the target's morphemes by heart.
_LENGTH_PENALTY = 0.03
# Where nothing is a transliteration the two components are alike, and each pair is near a half.
_LEAST_POSTERIOR = 0.8
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


def lattice_size(pair: WordPair) -> int:
    """In proportion to the time and memory that the pair costs."""
    source_length, target_length = map(len, pair)
    return source_length * (_longest_piece(source_length, target_length) + 1) * (target_length + 1)


def mine(pairs: Sequence[WordPair]) -> dict[WordPair, list[str]]:
    """The pairs that are transliterations, each with its target cut into a piece for each source letter."""
    if not pairs:
        return {}
    by_lengths = defaultdict(list)
    for source, target in pairs:
        by_lengths[len(source), len(target)].append((source, target))
    background = _Background(pairs)
    usual_length = max(1, round(median(len(target) / len(source) for source, target in pairs)))
    lattices = [_Lattices(group, background, usual_length) for group in by_lengths.values()]
    unit_count, letter_count = _number(lattices)

    unit_counts, letter_counts, share = np.zeros(unit_count), np.zeros(letter_count), 0.5
    for finished in range(_ROUNDS):
        for group in lattices:
            group.expect(unit_counts, letter_counts, share if finished >= _UNWEIGHTED_ROUNDS else None)
        unit_counts, letter_counts = np.zeros(unit_count), np.zeros(letter_count)
        for group in lattices:
            np.add.at(unit_counts, group.units.ravel(), group.uses.ravel().astype(float))
            np.add.at(letter_counts, group.letters.ravel(), np.tile(group.posteriors, len(group.letters)))
        if finished >= _UNWEIGHTED_ROUNDS:
            share = (sum(group.posteriors.sum() for group in lattices) + 1) / (len(pairs) + 2)
    return {pair: pieces for group in lattices for pair, pieces in group.best_cuts(unit_counts, letter_counts)}


def _longest_piece(source_length: int, target_length: int) -> int:
    """A letter of an acronym, or a Han character, may take several syllables."""
    usual = math.ceil(target_length / source_length) + 2
    return min(target_length, _LONGEST_PIECE, _LONGEST_PIECE if source_length <= _SHORT_WORD else usual)


def _code_points(words: Sequence[str]) -> NDArray[np.uint32]:
    """letters x words, for words of one length."""
    return np.frombuffer("".join(words).encode("utf-32-le"), np.uint32).reshape(len(words), -1).T


class _Background:
    """A model of target words that have nothing to do with their source but their length: bigrams of letters."""

    def __init__(self, pairs: Sequence[WordPair]) -> None:
        self._source_lengths = Counter(len(source) for source, _ in pairs)
        text = _code_points(["".join(f" {target}" for _, target in pairs)])[:, 0]
        self._alphabet, letters = np.unique(text, return_inverse=True)
        size, is_letter = len(self._alphabet), text[1:] != ord(" ")
        before, after = letters[:-1][is_letter], letters[1:][is_letter]
        self._shares = np.bincount(after, minlength=size) / len(after)
        self._bigrams, self._bigram_counts = np.unique(before * size + after, return_counts=True)
        self._totals, self._followers = np.bincount(before), np.bincount(self._bigrams // size)

    def alone(self, targets: NDArray[np.uint32]) -> Floats:
        """The probability of each letter."""
        return self._shares[np.searchsorted(self._alphabet, targets)]

    def of_words(self, targets: NDArray[np.uint32], source_length: int) -> Floats:
        """Of all its targets that have one length and this `source_length`, each as if unseen (Witten-Bell)."""
        letters = np.searchsorted(self._alphabet, np.pad(targets, ((1, 0), (0, 0)), constant_values=ord(" ")))
        before, after = letters[:-1], letters[1:]
        seen = self._bigram_counts[np.searchsorted(self._bigrams, before * len(self._alphabet) + after)] - 1
        followers = self._followers[before]
        by_letter = (seen + followers * self._shares[after]) / (self._totals[before] - 1 + followers)
        return by_letter.prod(axis=0) * targets.shape[1] / self._source_lengths[source_length]


class _Lattices:
    """All ways to cut the targets of pairs that have the same two lengths.

    An arc writes a source letter as a piece of the target; that letter with that piece is a unit. Arrays of arcs
    are source position x length of the piece x its start x pair.
    """

    def __init__(self, pairs: Sequence[WordPair], background: _Background, usual_length: int) -> None:
        self.pairs = pairs
        sources, targets = (_code_points(side) for side in zip(*pairs, strict=True))
        self._lengths = range(_longest_piece(len(sources), len(targets)) + 1)
        self._places = len(targets) + 1
        self._penalties = _LENGTH_PENALTY ** np.maximum(np.array(self._lengths) - usual_length, 0)

        hashes = np.zeros((len(self._lengths), self._places, len(pairs)), np.uint64)
        self._priors = np.zeros(hashes.shape, np.float32)  # 0 for a piece that runs past the end
        self._priors[0] = 1 / len(self._lengths)
        alone = background.alone(targets)
        for length in self._lengths[1:]:
            starts = slice(self._places - length)
            hashes[length, starts] = (hashes[length - 1, starts] + targets[length - 1 :]) * _HASH_FACTOR
            self._priors[length, starts] = self._priors[length - 1, starts] * alone[length - 1 :]
        self.pieces: NDArray[np.integer] = hashes
        self.letters: NDArray[np.integer] = sources
        self.units = np.empty((len(sources), *hashes.shape), np.int32)
        self.uses = np.zeros(self.units.shape, np.float32)
        self.posteriors = np.zeros(len(pairs))
        self._unrelated = background.of_words(targets, len(sources))

    def expect(self, unit_counts: Floats, letter_counts: Floats, share: float | None) -> None:
        """Set how likely each pair is a transliteration, if a `share` of all are, and how often it uses each arc."""
        arcs = self._arcs(unit_counts, letter_counts)
        forward = np.zeros((len(arcs) + 1, self._places, len(self.pairs)))
        backward = np.zeros_like(forward)
        forward[0, 0] = backward[-1, -1] = 1
        for position in range(len(arcs)):
            for length in self._lengths:
                starts = slice(self._places - length)
                forward[position + 1, length:] += forward[position, starts] * arcs[position, length, starts]
        related = forward[-1, -1].copy()
        if share is None:
            self.posteriors = np.sign(related)
        else:
            self.posteriors = share * related / (share * related + (1 - share) * self._unrelated)
        forward *= self.posteriors / np.where(related > 0, related, 1)
        for position in reversed(range(len(arcs))):
            for length in self._lengths:
                starts = slice(self._places - length)
                onward = arcs[position, length, starts] * backward[position + 1, length:]
                backward[position, starts] += onward
                self.uses[position, length, starts] = forward[position, starts] * onward

    def best_cuts(self, unit_counts: Floats, letter_counts: Floats) -> list[tuple[WordPair, list[str]]]:
        """Of the transliterations, by Viterbi's algorithm."""
        rows = np.flatnonzero(self.posteriors > _LEAST_POSTERIOR)
        arcs = self._arcs(unit_counts, letter_counts)[..., rows]
        best = np.zeros((self._places, len(rows)))
        best[0] = 1
        chosen = []
        for letter_arcs in arcs:
            reached = np.zeros(letter_arcs.shape)
            for length in self._lengths:
                reached[length, length:] = (best * letter_arcs[length])[: self._places - length]
            best = reached.max(axis=0)
            chosen.append(reached.argmax(axis=0))
        ends = np.full(len(rows), self._places - 1)
        lengths = np.zeros((len(arcs), len(rows)), int)
        for position in reversed(range(len(arcs))):
            lengths[position] = chosen[position][ends, np.arange(len(rows))]
            ends -= lengths[position]
        cuts = []
        for row, piece_lengths in zip(rows.tolist(), lengths.T.tolist(), strict=True):
            pair = self.pairs[row]
            cuts.append((pair, [pair[1][start:end] for start, end in pairwise(accumulate(piece_lengths, initial=0))]))
        return cuts

    def _arcs(self, unit_counts: Floats, letter_counts: Floats) -> Floats:
        """p(piece | letter), from the counts of the other pairs."""
        arcs = unit_counts[self.units]
        arcs -= self.uses
        np.maximum(arcs, 0, out=arcs)
        arcs += _PRIOR_WORDS * self._priors
        totals = letter_counts[self.letters] - self.posteriors + _PRIOR_WORDS
        arcs *= self._penalties[:, None, None] / totals[:, None, None]
        return arcs


def _number(lattices: Sequence[_Lattices]) -> tuple[int, int]:
    """Number the letters and the units of all lattices alike. Returns how many units and letters there are."""
    alphabet = np.unique(np.concatenate([group.letters.ravel() for group in lattices]))
    keys = []
    for group in lattices:
        group.letters = np.searchsorted(alphabet, group.letters)
        keys.append((group.pieces + group.letters.astype(np.uint64)[:, None, None]).ravel())
    units, numbers = np.unique(np.concatenate(keys), return_inverse=True)
    for group, (start, end) in zip(lattices, pairwise(accumulate(map(len, keys), initial=0)), strict=True):
        group.units[...] = numbers[start:end].reshape(group.units.shape)
    return len(units), len(alphabet)
