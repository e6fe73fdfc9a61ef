"""The subword system as a source of candidates, with scores by which its entries and the decoder's compare."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from moses_ext.native._core import LanguageModel
from moses_ext.translation.features import language_model_scores
from moses_ext.translation.sources import CandidateList, Proposal
from moses_ext.translation.subword_system import JoinedList, SubwordSystem
from tuning import NbestList, Search, agreement, column_names

SUBWORD_MEANINGS = (
    "subword system's total, less its best",
    "agreement with the subword system's list",
    "agreement with the word system's list",
    "language model of subwords",
    "language model of words",
    "characters",
)
SUBWORD_NAMES = column_names("Subwords0", len(SUBWORD_MEANINGS))
SUBWORD_NBEST = 100


@dataclass(frozen=True)
class SubwordSource:
    """Only the first column is its own entries' alone. It gives the others for the whole list."""

    system: SubwordSystem
    search: Search
    word_model: LanguageModel | None
    names = SUBWORD_NAMES

    def propose(self, lists: Sequence[CandidateList]) -> Iterator[Proposal]:
        found = self.system.decode([candidates.table for candidates in lists], self.search, SUBWORD_NBEST)
        for candidates, own in zip(lists, found, strict=True):
            yield Proposal(self._scored(own, candidates.nbest), own.links, partial(_origins, len(own.nbest)))

    def _scored(self, own: JoinedList, others: NbestList) -> NbestList:
        hypotheses = list(dict.fromkeys([*own.nbest.hypotheses, *others.hypotheses]))
        totals = np.full(len(hypotheses), np.nan)
        totals[: len(own.nbest)] = own.nbest.totals - own.nbest.totals.max()
        columns: list[ArrayLike] = [
            totals,
            agreement(hypotheses, own.nbest),
            agreement(hypotheses, others),
            list(map(self.system.log_probability, hypotheses)),
            language_model_scores(self.word_model, hypotheses),
            [len(hypothesis.replace(" ", "")) for hypothesis in hypotheses],
        ]
        features = np.column_stack(columns)
        return NbestList(hypotheses, features, np.zeros(len(hypotheses)), self.names, absent=np.isnan(features))


def _origins(own_entries: int, row: int) -> list[str]:
    return ["subword system"] if row < own_entries else []
