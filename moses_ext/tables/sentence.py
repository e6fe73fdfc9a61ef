"""One table per input sentence: its pairs from the corpus index, with the source-context scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from moses_ext.index.lookup import MAX_CHART_SPAN, CorpusIndex
from moses_ext.native._core import Candidates
from sentctx import Origins, largest_cosine, nearest, weighted_log_probability

if TYPE_CHECKING:
    from sentctx import SentenceSpace

CONTEXT_FEATURES = ("cosine", "weighted")
RULE_TYPES = ("phrases", "hierarchical rules", "empty targets")
_NEIGHBOURS = 10
# In a large corpus, a frequent pair is judged by a sample of its origins and by those most like the input.
_SAMPLED_ORIGINS, _KEPT_ORIGINS = 64, 32


@dataclass(frozen=True, eq=False)
class SentenceTable:
    tokens: Sequence[str]
    pairs: Candidates | None = None
    """None for a plain Moses system, whose tables are all in files."""
    neighbours: Sequence[tuple[NDArray[np.int64], NDArray[np.float32]]] = ()
    """Per encoder, the training sentences most like this one, and their cosines."""


@dataclass(frozen=True)
class TableMaker:
    """A pair's scores: Moses's four; each feature under each encoder; and for rules, a count for each type."""

    index: CorpusIndex
    spaces: Sequence["SentenceSpace"]
    features: Sequence[str]
    max_span: int = MAX_CHART_SPAN
    context_only: bool = False
    """For an attached system, whose own table has the other scores."""

    def context_columns(self) -> list[str]:
        return [f"{space.kind} {feature}" for space in self.spaces for feature in self.features]

    def tables(self, sentences: Sequence[Sequence[str]]) -> list[SentenceTable]:
        """A block of a few dozen sentences costs less than each alone, and gives the same tables."""
        blocks = [space.similarities(sentences) for space in self.spaces]
        return [self._table(tokens, [block[i] for block in blocks]) for i, tokens in enumerate(sentences)]

    def _table(self, tokens: Sequence[str], similarities: list[NDArray[np.float32]]) -> SentenceTable:
        pairs = self.index.lookup(tokens, self.max_span)
        columns: list[NDArray[np.float32]] = []
        if self.spaces:
            origins = self._origins(pairs, similarities)
            columns += [
                largest_cosine(row, origins)
                if feature == "cosine"
                else weighted_log_probability(row, origins, space.sharpness)
                for space, row in zip(self.spaces, similarities, strict=True)
                for feature in self.features
            ]
        if self.index.extraction.hierarchical and not self.context_only:
            types = pairs.rule_types()
            columns += [(types == number).astype(np.float32) for number in range(len(RULE_TYPES))]
        if columns:
            pairs = pairs.with_columns(np.column_stack(columns), not self.context_only)
        closest = [nearest(row, _NEIGHBOURS) for row in similarities]
        return SentenceTable(tokens, pairs, [(ids, row[ids]) for ids, row in zip(closest, similarities, strict=True)])

    def _origins(self, pairs: Candidates, similarities: list[NDArray[np.float32]]) -> Origins:
        if not self.index.extraction.estimates(len(self.index)):
            return Origins(*pairs.origins())
        kept = np.unique([nearest(row, _KEPT_ORIGINS) for row in similarities]).astype(np.uint32)
        return Origins(*pairs.sampled_origins(_SAMPLED_ORIGINS, kept))
