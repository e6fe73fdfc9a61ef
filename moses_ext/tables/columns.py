"""The columns of a per-sentence table: their order, meanings, starting weights and groups."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tuning import column_names

COSINE, WEIGHTED = "cosine", "weighted"
CONTEXT_FEATURES = (COSINE, WEIGHTED)
TRANSLATION_MEANINGS = ("p(f|e)", "lexical p(f|e)", "p(e|f)", "lexical p(e|f)")
"""Moses's four scores, as the index gives them."""
INVERSE, FORWARD = TRANSLATION_MEANINGS.index("p(f|e)"), TRANSLATION_MEANINGS.index("p(e|f)")
RULE_TYPES = ("phrases", "hierarchical rules", "empty targets")

_TRANSLATION_WEIGHT, _CONTEXT_WEIGHT = 0.2, 0.05
# For a pair of a user's table that the corpus does not give: no likeness, and a small probability.
_FILL = {COSINE: 0.0, WEIGHTED: round(math.log(1e-5), 2)}


@dataclass(frozen=True)
class ContextColumn:
    position: int
    space: int
    """Which of the model's sentence spaces gives the cosines."""
    encoder: str
    feature: str

    @property
    def meaning(self) -> str:
        return f"{self.encoder} {self.feature}"


@dataclass(frozen=True)
class TableColumns:
    """Moses's four scores; each context feature under each encoder; one for each corpus; one for each rule type."""

    encoders: Sequence[str]
    context_features: Sequence[str]
    hierarchical: bool
    context_only: bool = False
    """For an attached system, whose own table has the other scores."""
    corpora: Sequence[str] = ()
    """The names of those that have a provenance score."""

    @property
    def translation(self) -> Sequence[str]:
        return () if self.context_only else TRANSLATION_MEANINGS

    @cached_property
    def context(self) -> list[ContextColumn]:
        columns: list[ContextColumn] = []
        for space, encoder in enumerate(self.encoders):
            for feature in self.context_features:
                columns.append(ContextColumn(len(self.translation) + len(columns), space, encoder, feature))
        return columns

    @property
    def rule_types(self) -> Sequence[str]:
        return RULE_TYPES if self.hierarchical and not self.context_only else ()

    def meanings(self) -> list[str]:
        """One for each column, in order."""
        provenance = [f"words from {name}" for name in self.corpora]
        return [*self.translation, *(column.meaning for column in self.context), *provenance, *self.rule_types]

    def initial_weights(self) -> list[float]:
        """Moses's usual weights and small ones for the context. An attached system starts as it was."""
        context_weight = 0.0 if self.context_only else _CONTEXT_WEIGHT
        return [
            *(_TRANSLATION_WEIGHT for _ in self.translation),
            *(context_weight for _ in self.context),
            *(0.0 for _ in self.corpora),
            *(0.0 for _ in self.rule_types),
        ]

    def fill(self) -> list[float]:
        """The context scores of a pair that the corpus lacks."""
        return [_FILL[column.feature] for column in self.context]

    def context_names(self, table: str) -> list[str]:
        """As n-best lists name these columns of the feature `table`."""
        names = column_names(table, len(self.meanings()))
        return [names[column.position] for column in self.context]

    def provenance_names(self, table: str) -> list[str]:
        names = column_names(table, len(self.meanings()))
        first = len(self.translation) + len(self.context)
        return list(names[first : first + len(self.corpora)])

    def rule_type_names(self, table: str) -> list[str]:
        names = column_names(table, len(self.meanings()))
        return list(names[len(names) - len(self.rule_types) :])

    def weights_without_context(self, weights: Sequence[float]) -> list[float]:
        """With all sentences equally like the input, a weighted score is p(e|f), which therefore gets its weight."""
        inherited = sum(weights[column.position] for column in self.context if column.feature == WEIGHTED)
        dropped = {column.position for column in self.context}
        kept = [weight for position, weight in enumerate(weights) if position not in dropped]
        kept[FORWARD] += inherited
        return kept
