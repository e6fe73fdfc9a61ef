"""The training pairs whose source is nearly a sentence, by edit distance."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import LCSseq, Levenshtein

from moses_ext.memory.origins import Origin, Standing
from moses_ext.memory.pairs import AlignedPair, TrainingPairs
from moses_ext.memory.templates import plain_form

_LEAST_RATE = 0.5
_SHORTLISTED = 12
_CLOSE_RATE = 0.8  # Chosen on held-out strings of German, Russian and Japanese catalogues.


class Match(NamedTuple):
    row: int
    rate: float
    """1 less the words that differ, over the longer sentence's. Numbers and literals count as equal."""
    letter_rate: float
    """The same for the letters of their tokens."""
    pair: AlignedPair
    origin: Origin

    @property
    def is_close(self) -> bool:
        """Whether it is a memory's, and so near that farther matches do not count."""
        return self.origin.file.standing is not Standing.CORPUS and self.letter_rate >= _CLOSE_RATE


def best_matches(pairs: TrainingPairs, tokens: Sequence[str], most: int) -> list[Match]:
    """With different sources, the nearest first."""
    by_source: dict[tuple[str, ...], list[Match]] = defaultdict(list)
    text = " ".join(tokens)
    for row, edits in pairs.near(tokens, _LEAST_RATE, _SHORTLISTED):
        pair = pairs[row]
        rate = 1 - edits / max(len(tokens), len(pair.source))
        letter_rate = Levenshtein.normalized_similarity(text, " ".join(pair.source))
        by_source[tuple(pair.source)].append(Match(row, rate, letter_rate, pair, pairs.origin(row)))
    matches = map(_prevailing, by_source.values())
    return sorted(matches, key=lambda match: (match.rate + match.letter_rate, match.row), reverse=True)[:most]


def is_stored_or_nearly(pairs: TrainingPairs, tokens: Sequence[str]) -> bool:
    return pairs.index.has_sentence(tokens) or any(match.is_close for match in best_matches(pairs, tokens, 1))


def _prevailing(matches: Sequence[Match]) -> Match:
    """Of those with one source: the latest correction, else one with the commonest translation."""
    targets = [match.pair.target for match in matches]

    def claim(match: Match) -> tuple[int, int, int]:
        standing = match.origin.file.standing
        return standing, 0 if standing is Standing.CORRECTION else targets.count(match.pair.target), match.row

    return max(matches, key=claim)


def shared_places(one: Sequence[str], other: Sequence[str]) -> dict[int, int]:
    """Where the words or letters of a longest common subsequence stand in `one`, and where in `other`."""
    blocks = LCSseq.editops(one, other).as_matching_blocks()
    return {block.a + offset: block.b + offset for block in blocks for offset in range(block.size)}


def match_rate(text: str, stored: str) -> float:
    """As it is shown to people: 1 less the characters that differ, over the longer text's."""
    return Levenshtein.normalized_similarity(plain_form(text), plain_form(stored))
