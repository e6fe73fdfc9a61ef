"""Mends a near match's translation: what translates the differing words goes, and a donor's words take its place.

The donor is any translation of the new sentence with word links, such as one of the decoder's.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import Postfix

from moses_ext.memory.matches import shared_places
from moses_ext.memory.pairs import AlignedPair

_LONGEST_ENDING = 2


class Piece(NamedTuple):
    """A word of a repaired translation."""

    token: str
    sources: Sequence[int]
    """The positions that it translates in the new sentence."""
    kept_from: int | None
    """Its position in the match's translation; None for a word of the donor."""
    agreement: int = 0
    """How many of its last letters it shares with a word that it replaces, as a sign that its form fits there."""


class _Side:
    """A translation, of which the words that go with `changed` source positions are in play."""

    def __init__(self, pair: AlignedPair) -> None:
        self.pair = pair
        self.targets_of: dict[int, list[int]] = defaultdict(list)
        self.sources_of: dict[int, list[int]] = defaultdict(list)
        for given, written in pair.links:
            self.targets_of[given].append(written)
            self.sources_of[written].append(given)

    def bound_to(self, changed: Collection[int]) -> set[int]:
        """The source positions that share a word with these, as the parts of a compound do."""
        return {other for given in changed for written in self.targets_of[given] for other in self.sources_of[written]}

    def runs(self, changed: Collection[int]) -> list[range]:
        """The stretches that translate `changed`. They take in the unlinked words between two that do."""
        runs: list[range] = []
        for place in sorted({written for given in changed for written in self.targets_of[given]}):
            if runs and not any(self.sources_of[between] for between in range(runs[-1].stop, place)):
                runs[-1] = range(runs[-1].start, place + 1)
            else:
                runs.append(range(place, place + 1))
        return runs

    def sources(self, places: Iterable[int]) -> list[int]:
        return [given for written in places for given in self.sources_of[written]]


class Repairer:
    def __init__(self, tokens: Sequence[str], match: AlignedPair, distrusted: Collection[int] = ()) -> None:
        """The match's translation of the positions `distrusted` is replaced too."""
        self._length, self._stored = len(tokens), _Side(match)
        twins = shared_places(tokens, match.source)
        self._twins = {new: stored for new, stored in twins.items() if new not in distrusted}

    def repairs(self, donor: AlignedPair) -> Iterator[list[Piece]]:
        """A word that replaces none follows its left neighbour in one, and precedes its right one in another."""
        given = _Side(donor)
        twins = self._separable_twins(given)
        originals = {stored: new for new, stored in twins.items()}
        changed, changed_in_match = self._changed(twins)
        holes = self._stored.runs(changed_in_match)
        removed = {place for hole in holes for place in hole}
        kept = {
            place: Piece(token, [originals[stored] for stored in self._stored.sources_of[place]], place)
            for place, token in enumerate(self._stored.pair.target)
            if place not in removed
        }
        if not any(piece.sources for piece in kept.values()):
            return
        runs = given.runs(changed)
        filled = self._holes_for(runs, holes, given, twins)
        for leans_left in (True, False) if len(filled) < len(runs) else (True,):
            inserted = defaultdict(list)
            for run in runs:
                place = filled[run].start if run in filled else self._beside_neighbour(run, given, twins, leans_left)
                replaced = [self._stored.pair.target[at] for at in filled.get(run, ())]
                for at in run:
                    agreement = max((_shared_ending(donor.target[at], old) for old in replaced), default=0)
                    inserted[place].append(Piece(donor.target[at], given.sources_of[at], None, agreement))
            pieces = []
            for place in range(len(self._stored.pair.target) + 1):
                pieces += inserted[place]
                if place in kept:
                    pieces.append(kept[place])
            yield pieces

    def _changed(self, twins: dict[int, int]) -> tuple[set[int], set[int]]:
        """The positions without a twin, in the new sentence and in the match."""
        return set(range(self._length)) - set(twins), set(range(len(self._stored.pair.source))) - set(twins.values())

    def _separable_twins(self, donor: _Side) -> dict[int, int]:
        """The words of both sentences whose translation owes nothing to a changed word."""
        twins = self._twins
        while True:
            changed, changed_in_match = self._changed(twins)
            bound, bound_in_match = donor.bound_to(changed), self._stored.bound_to(changed_in_match)
            free = {new: stored for new, stored in twins.items() if new not in bound and stored not in bound_in_match}
            if len(free) == len(twins):
                return twins
            twins = free

    def _holes_for(
        self, runs: Sequence[range], holes: Sequence[range], donor: _Side, twins: dict[int, int]
    ) -> dict[range, range]:
        """A run fills a hole that the same difference left, and the first free one if there are several."""
        # A difference is known by how many twins stand before it.
        stored_twins = set(twins.values())
        differences = list(accumulate(place in twins for place in range(self._length)))
        in_match = list(accumulate(place in stored_twins for place in range(len(self._stored.pair.source))))
        causes = {hole: {in_match[place] for place in self._stored.sources(hole)} for hole in holes}
        filled: dict[range, range] = {}
        for run in runs:
            own = {differences[place] for place in donor.sources(run)}
            if fitting := [hole for hole in holes if own & causes[hole]]:
                filled[run] = next((hole for hole in fitting if hole not in filled.values()), fitting[-1])
        return filled

    def _beside_neighbour(self, run: range, donor: _Side, twins: dict[int, int], leans_left: bool) -> int:
        """The place in the match's translation beside the twin of the donor's nearest word that has one."""
        for neighbour in range(run.start - 1, -1, -1) if leans_left else range(run.stop, len(donor.pair.target)):
            stored = [twins[given] for given in donor.sources_of[neighbour] if given in twins]
            if places := [written for given in stored for written in self._stored.targets_of[given]]:
                return max(places) + 1 if leans_left else min(places)
        return 0 if leans_left else len(self._stored.pair.target)


def _shared_ending(word: str, replaced: str) -> int:
    """The old word itself shows nothing: it may be the very one that has to go."""
    return 0 if word == replaced else min(Postfix.similarity(word, replaced), _LONGEST_ENDING)
