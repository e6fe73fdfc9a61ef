"""Where a sentence's candidate translations come from: the decoder first, then any further source."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np

from moses_ext.decoders.base import Decoder, DerivedList
from moses_ext.decoders.derivations import Links, Step
from moses_ext.tables.sentence import SentenceTable
from moses_ext.text.codec import Spelled
from tuning import NbestList, Search


class Claim(NamedTuple):
    """An entry that is taken where no scorer is fit to judge."""

    hypothesis: str
    is_binding: bool
    """Then it is taken in any case."""


@dataclass(frozen=True, eq=False)
class Proposal:
    """What a further source has for one sentence."""

    nbest: NbestList
    links: Callable[[int], Links] | None = None
    """Those of an entry that this source was the first to give, if it knows them."""
    origins: Callable[[int], Sequence[str]] = lambda row: ()
    """What gave an entry, in words for a reader. Empty for one that is only repeated."""
    spelled: Callable[[int], Mapping[int, Spelled]] | None = None
    """How some of an entry's words are to be written."""
    claim: Claim | None = None
    donors: Mapping[str, int] = field(default_factory=dict)
    """For a new entry that was made from one of the list: that one's row, whose total and features it takes."""


@dataclass(frozen=True, eq=False)
class CandidateList:
    """A sentence with its candidates. The decoder's entries come first, and keep their places as others join."""

    table: SentenceTable
    nbest: NbestList
    _decoded: DerivedList | None = None
    _proposals: tuple[Proposal, ...] = ()

    def derivation(self, entry: int) -> list[Step] | None:
        """None for an entry of a further source, and for one that Moses made from a user's own tables."""
        decoded = self._origin(entry)
        return decoded.derivation(entry) if decoded else None

    def links(self, entry: int) -> Links | None:
        """(position in the sentence, position in the entry) for each word link; None if its source gives none."""
        if decoded := self._origin(entry):
            return sorted(decoded.links(entry))
        hypothesis = self.nbest.hypotheses[entry]
        for proposal in self._proposals:
            if hypothesis in proposal.nbest.hypotheses:
                row = proposal.nbest.hypotheses.index(hypothesis)
                return sorted(proposal.links(row)) if proposal.links else None
        return None

    def origins(self, entry: int) -> list[str]:
        """All that gave the entry, in words for a reader."""
        origins = ["decoder"] if self.is_decoders(entry) else []
        hypothesis = self.nbest.hypotheses[entry]
        for proposal in self._proposals:
            if hypothesis in proposal.nbest.hypotheses:
                origins += proposal.origins(proposal.nbest.hypotheses.index(hypothesis))
        return origins

    def spelled(self, entry: int) -> Mapping[int, Spelled]:
        hypothesis = self.nbest.hypotheses[entry]
        for proposal in self._proposals:
            if proposal.spelled and hypothesis in proposal.nbest.hypotheses:
                return proposal.spelled(proposal.nbest.hypotheses.index(hypothesis))
        return {}

    @property
    def claim(self) -> Claim | None:
        return next((proposal.claim for proposal in self._proposals if proposal.claim), None)

    def is_decoders(self, entry: int) -> bool:
        return self._origin(entry) is not None

    def joined(self, proposal: Proposal) -> "CandidateList":
        nbest, present = self.nbest, set(self.nbest.hypotheses)
        if heirs := {text: row for text, row in proposal.donors.items() if text not in present}:
            nbest = replace(nbest.take([*range(len(nbest)), *heirs.values()]), hypotheses=[*nbest.hypotheses, *heirs])
        return replace(self, nbest=nbest.joined(proposal.nbest), _proposals=(*self._proposals, proposal))

    def _origin(self, entry: int) -> DerivedList | None:
        return self._decoded if self._decoded and entry < len(self._decoded.nbest) else None


class CandidateSource(Protocol):
    """Gives entries beyond the decoder's. The scorer learns how far to trust them."""

    @property
    def names(self) -> Sequence[str]:
        """Its own features. Entries that it did not give have them marked as absent."""
        ...

    def propose(self, lists: Sequence[CandidateList]) -> Iterable[Proposal | None]:
        """For each sentence of a block, entries with the columns `names`; None if it has none.

        It may be guided by the candidates so far, and may repeat them to give them values. It is called from
        several threads.
        """
        ...


def decode(decoder: Decoder, tables: Sequence[SentenceTable], search: Search, nbest: int) -> list[CandidateList]:
    lists = decoder.derive(tables, search, nbest)
    return [CandidateList(table, decoded.nbest, decoded) for table, decoded in zip(tables, lists, strict=True)]


def with_entries_of(source: CandidateSource, lists: Sequence[CandidateList]) -> list[CandidateList]:
    return [
        candidates.joined(proposal or _only_absent_columns(candidates.nbest, tuple(source.names)))
        for candidates, proposal in zip(lists, source.propose(lists), strict=True)
    ]


def _only_absent_columns(nbest: NbestList, names: tuple[str, ...]) -> Proposal:
    """Adds no entry when it is joined, but gives the list the same columns as every other."""
    shape = (1, len(names))
    return Proposal(NbestList(nbest.hypotheses[:1], np.zeros(shape), np.zeros(1), names, absent=np.ones(shape, bool)))
