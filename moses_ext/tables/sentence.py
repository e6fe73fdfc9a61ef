"""One table per input sentence: its pairs from the corpus index, with the source-context scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from moses_ext.index.lookup import CorpusIndex
from moses_ext.memory.recent import Additions, Recent
from moses_ext.native._core import Candidates
from moses_ext.tables.columns import COSINE, RULE_TYPES, TableColumns
from moses_ext.tables.provenance import Provenance
from moses_ext.text.constraints import Constrained, Constraints, Sentence
from sentctx import Origins, SentenceSpace, Similarities, SimilarityRow

if TYPE_CHECKING:
    from moses_ext.tables.conserving import ConservingFilter

_NEIGHBOURS = 10
# In a large corpus, a frequent pair is scored on a sample of its occurrences and on those most like the input.
_SAMPLED_OCCURRENCES, _NEAREST_OCCURRENCES = 64, 32


@dataclass(frozen=True, eq=False)
class SentenceTable:
    tokens: Sequence[str]
    pairs: Candidates | None = None
    """None for a plain Moses system, whose tables are all in files."""
    neighbours: Sequence[tuple[NDArray[np.int64], NDArray[np.float32]]] = ()
    """Per encoder, the training sentences most like this one, and their cosines."""
    constraints: Constraints = field(default_factory=Constraints)
    written: Sequence[str] = ()
    """Each token as the line spelled it, if that is known."""

    @classmethod
    def without_pairs(cls, sentence: Sentence) -> "SentenceTable":
        if isinstance(sentence, Constrained):
            return cls(sentence.tokens, constraints=sentence.constraints, written=sentence.written)
        return cls(sentence)


@dataclass(frozen=True)
class TableMaker:
    index: CorpusIndex
    spaces: Sequence[SentenceSpace]
    columns: TableColumns
    pair_filter: "ConservingFilter | None" = None
    provenance: Provenance | None = None
    additions: Additions = field(default_factory=Additions)
    _recent_filters: "WeakKeyDictionary[CorpusIndex, ConservingFilter]" = field(default_factory=WeakKeyDictionary)

    def tables(self, sentences: Sequence[Sentence]) -> list[SentenceTable]:
        """A table for each tokenised sentence. A block of a few dozen costs less than each alone, for equal tables."""
        bare = list(map(SentenceTable.without_pairs, sentences))
        tokens, recent = [table.tokens for table in bare], self.additions.recent
        matrices = [recent.similarities_of(self.spaces, number, tokens) for number in range(len(self.spaces))]
        return [self._filled(table, [matrix[row] for matrix in matrices], recent) for row, table in enumerate(bare)]

    def table(self, tokens: Sequence[str], cosines: Sequence[NDArray[np.float32]]) -> SentenceTable:
        """The table for these cosines with every training sentence, under each encoder."""
        return self._filled(SentenceTable(tokens), list(map(SimilarityRow, cosines)), self.additions.recent)

    def _filled(self, bare: SentenceTable, cosines: Sequence[Similarities], recent: Recent) -> SentenceTable:
        tokens = bare.tokens
        pairs = self._pairs(tokens, recent.index)
        added: list[NDArray[np.float32]] = []
        if self.spaces:
            added += self._context_scores(pairs, cosines)
        if self.provenance:
            added += list(self.provenance.scores(pairs, recent.pairs).T)
        if self.columns.rule_types:
            added += list(rule_type_counts(pairs).T)
        if added:
            pairs = pairs.with_columns(np.column_stack(added), keep_table_scores=not self.columns.context_only)
        neighbours = [row.nearest(_NEIGHBOURS) for row in cosines]
        return SentenceTable(tokens, pairs, neighbours, bare.constraints, bare.written)

    def _pairs(self, tokens: Sequence[str], recent: CorpusIndex | None) -> Candidates:
        """The recent additions give the source sides that the large index lacks (Bisazza et al. 2011)."""
        pairs = self.index.lookup(tokens)
        if self.pair_filter:
            weighed = self.pair_filter.weigh(tokens)
            pairs = self.pair_filter.apply(pairs, weighed)
        if not recent or not len(more := recent.lookup_beyond(pairs, tokens)):
            return pairs
        if self.pair_filter:
            if recent not in self._recent_filters:
                self._recent_filters[recent] = self.pair_filter.for_vocabulary(recent.target.words)
            more = self._recent_filters[recent].apply(more, weighed)
        return pairs.followed_by(more, len(self.index))

    def _context_scores(self, pairs: Candidates, similarities: Sequence[Similarities]) -> list[NDArray[np.float32]]:
        occurrences = self._occurrences(pairs, similarities)
        cosines = [row.take(occurrences.sentences) for row in similarities]
        return [
            occurrences.largest(cosines[column.space])
            if column.feature == COSINE
            else occurrences.log_shares(cosines[column.space], self.spaces[column.space].sharpness)
            for column in self.columns.context
        ]

    def _occurrences(self, pairs: Candidates, cosines: Sequence[Similarities]) -> Origins:
        if not self.index.is_compact:
            return Origins(*pairs.occurrences())
        always_kept = np.unique([row.nearest(_NEAREST_OCCURRENCES)[0] for row in cosines]).astype(np.uint32)
        return Origins(*pairs.sampled_occurrences(_SAMPLED_OCCURRENCES, always_kept))


def rule_type_counts(pairs: Candidates) -> NDArray[np.float32]:
    """[pairs, RULE_TYPES], with a 1 for each pair's type."""
    return np.eye(len(RULE_TYPES), dtype=np.float32)[pairs.rule_types()]
