"""Near matches as a source of candidates, each repaired with words from the decoder's best entries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from moses_ext.memory.link_cleaning import with_cleaned_links
from moses_ext.memory.matches import Match, best_matches
from moses_ext.memory.origins import Standing
from moses_ext.memory.pairs import AlignedPair
from moses_ext.memory.repair import Piece, Repairer
from moses_ext.model.opening import Model
from moses_ext.tables.sentence import SentenceTable
from moses_ext.translation.binding import Binding, positions_to_retranslate
from moses_ext.translation.features import language_model_scores, lexicon_scores, overlap_with
from moses_ext.translation.kept_words import is_written_alike, spelled_as_stored
from moses_ext.translation.source_names import MEMORY_NAMES
from moses_ext.translation.sources import CandidateList, Claim, Proposal
from tuning import NbestList

_MATCHES, _DONORS = 2, 8
# These two were fitted to held-out strings of German, Russian and Japanese catalogues.
_DONOR_RANK_WEIGHT = 3.0
_TRUSTED_RATE = 0.75


class _Repair(NamedTuple):
    pieces: Sequence[Piece]
    match: Match
    donor: int

    @property
    def kept_share(self) -> float:
        return sum(piece.kept_from is not None for piece in self.pieces) / len(self.pieces)

    @property
    def agreement(self) -> float:
        new = [piece.agreement for piece in self.pieces if piece.kept_from is None]
        return sum(new) / max(len(new), 1)

    def links(self) -> list[tuple[int, int]]:
        return [(given, written) for written, piece in enumerate(self.pieces) for given in piece.sources]


@dataclass(frozen=True)
class MemorySource:
    """It gives its columns for the whole list of a sentence that has a match."""

    model: Model
    is_on: bool = True
    names = MEMORY_NAMES

    def propose(self, lists: Sequence[CandidateList]) -> Iterator[Proposal | None]:
        return (self.proposal(candidates) if self.is_on else None for candidates in lists)

    def proposal(self, candidates: CandidateList) -> Proposal | None:
        table = candidates.table
        matches = best_matches(self.model.pairs, table.tokens, _MATCHES)
        if matches and matches[0].rate == 1:
            del matches[1:]
        by_text = self._repairs(candidates, matches)
        if not by_text:
            return None
        by_text = {text: repair for text, repair in by_text.items() if repair.match.is_close} or by_text
        repairs, hypotheses = list(by_text.values()), list(dict.fromkeys([*by_text, *candidates.nbest.hypotheses]))
        features, likeliest = self._features(table, matches[0], repairs, hypotheses)
        return Proposal(
            NbestList(hypotheses, features, np.zeros(len(hypotheses)), self.names),
            links=lambda row: repairs[row].links(),
            origins=lambda row: [_description(repairs[row].match)] if row < len(repairs) else [],
            spelled=lambda row: spelled_as_stored(self.model, table, *repairs[row][:2]) if row < len(repairs) else {},
            claim=self._claim(table, repairs[likeliest].match, hypotheses[likeliest]),
            donors={text: repair.donor for text, repair in by_text.items()},
        )

    def _repairs(self, candidates: CandidateList, matches: Sequence[Match]) -> dict[str, _Repair]:
        """By their text."""
        if not matches:
            return {}
        table, entries, index = candidates.table, candidates.nbest.hypotheses, self.model.index

        @cache
        def donor(entry: int) -> AlignedPair:
            pair = AlignedPair(table.tokens, entries[entry].split(" "), candidates.links(entry) or [])
            return with_cleaned_links(pair, index)

        repairs: dict[str, _Repair] = {}
        for match in matches:
            distrusted = positions_to_retranslate(table.constraints, match.pair.target)
            repairer = Repairer(table.tokens, with_cleaned_links(match.pair, index), distrusted)
            donors = _DONORS if match.rate < 1 or distrusted else 1
            for entry in filter(candidates.is_decoders, range(donors)):
                for pieces in repairer.repairs(donor(entry)):
                    repairs.setdefault(" ".join(piece.token for piece in pieces), _Repair(pieces, match, entry))
        is_allowed = self._binding.check_of_content(candidates)
        return {text: repair for text, repair in repairs.items() if is_allowed(text.split(" "), repair.links)}

    @cached_property
    def _binding(self) -> Binding:
        return Binding.of_content(self.model)

    def _features(
        self, table: SentenceTable, best: Match, repairs: Sequence[_Repair], hypotheses: Sequence[str]
    ) -> tuple[NDArray[np.float64], int]:
        """With the row of the likeliest repair. The repairs are the first of `hypotheses`."""
        fluency = language_model_scores(self.model.language_model, hypotheses)
        adequacy = lexicon_scores(self.model.index, table.tokens, hypotheses)
        of_repairs, merits = np.zeros((len(hypotheses), 7)), []
        for row, repair in enumerate(repairs):
            match, agreement = repair.match, repair.agreement
            of_repairs[row] = (
                1,
                match.rate,
                match.letter_rate,
                match.rate == 1,
                repair.kept_share,
                match is best,
                agreement,
            )
            doubt = _DONOR_RANK_WEIGHT * np.log1p(repair.donor)
            merits.append((match is best) + agreement + fluency[row] + adequacy[row, 1] - doubt)
        likeliest = int(np.argmax(merits))
        as_likeliest = np.zeros(len(hypotheses))
        as_likeliest[likeliest] = repairs[likeliest].match.letter_rate ** 4  # it matters only for a close match
        overlap = overlap_with([" ".join(best.pair.target)], [best.rate], hypotheses)
        columns: list[ArrayLike] = [of_repairs, as_likeliest, overlap, fluency, adequacy]
        return np.column_stack(columns), likeliest

    def _claim(self, table: SentenceTable, match: Match, hypothesis: str) -> Claim | None:
        if match.origin.file.standing is Standing.CORPUS or match.letter_rate < _TRUSTED_RATE:
            return None
        return Claim(hypothesis, is_binding=match.rate == 1 and is_written_alike(self.model, table, match))


def _description(match: Match) -> str:
    kind = "stored pair" if match.rate == 1 else f"repair of a {match.letter_rate:.0%} match"
    return f"{kind} ({match.origin})" if match.origin.file.name else kind
