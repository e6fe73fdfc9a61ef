"""What a scorer's network sees of a list: its features as they are, or relative to the list."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import numpy as np

from tuning.errors import TuningError
from tuning.mbr import MBR_SIZE, expected_gains, pairwise_bleu
from tuning.nbest import NbestList

MAX_SPARSE_FEATURES = 500
# Sharpness of the posterior behind each consensus input, in units of the list's own spread of totals.
_CONSENSUS_SCALES = np.array([0.0, 2.0, 5.0])
DERIVED = ("(total)", "(length)", "(consensus flat)", "(consensus soft)", "(consensus sharp)")


@dataclass(frozen=True)
class Inputs:
    """The columns of a network's input, in order.

    First come `names`, then `sparse`. If `relative`, those are centred within the list, and there follow
    DERIVED, then the list's context, which is the same for all its entries: the log of its mean length,
    and the mean per word of each of `names`.
    """

    names: tuple[str, ...]
    sparse: tuple[str, ...] = ()
    relative: bool = False

    @classmethod
    def of(cls, lists: Sequence[NbestList], relative: bool) -> "Inputs":
        """Inputs for the features of `lists`, keeping the sparse ones that occur in the most lists."""
        first = lists[0]

        def everywhere(name: str) -> bool:
            return all(name in other.names and other.columns((name,)).all() for other in lists)

        names = tuple(name for name in first.names if name not in first.sparse or everywhere(name))
        counts = Counter(name for other in lists for name in other.sparse if name not in names)
        sparse = sorted(counts, key=lambda name: (-counts[name], name))[:MAX_SPARSE_FEATURES]
        return cls(names, tuple(sparse), relative)

    @cached_property
    def features(self) -> tuple[str, ...]:
        return self.names + self.sparse

    @property
    def varying(self) -> tuple[str, ...]:
        """The names of the columns before the context."""
        return self.features + (DERIVED if self.relative else ())

    @property
    def width(self) -> int:
        return len(self.varying) + (1 + len(self.names) if self.relative else 0)

    def check(self, nbest_list: NbestList) -> None:
        if nbest_list.names == self.names:
            return
        found = set(nbest_list.names)
        # Like Moses, give weight 0 to a sparse feature that training never saw.
        unknown = found - set(self.features) - (nbest_list.sparse if self.sparse else set())
        if differing := unknown | (set(self.names) - found):
            raise TuningError(
                f"The scorer's features are [{' '.join(self.names)}], but the list's are "
                f"[{' '.join(nbest_list.names)}]; they differ in {' '.join(sorted(differing))}. "
                "Use lists of one system, with the same extra features."
            )

    def values(self, nbest_list: NbestList, similarity: np.ndarray | None = None) -> np.ndarray:
        """[n, width]. Depends on nothing but this list. `similarity` is its `pairwise_bleu`, if at hand."""
        self.check(nbest_list)
        features = nbest_list.columns(self.features)
        if not self.relative:
            return features
        lengths = np.array([len(hypothesis.split()) for hypothesis in nbest_list.hypotheses])
        totals = nbest_list.totals - nbest_list.totals.max()
        consensus = _consensus(pairwise_bleu(nbest_list.hypotheses) if similarity is None else similarity, totals)
        means = np.ascontiguousarray(features).mean(axis=0, dtype=np.float64)
        words = lengths.mean() + 1
        context = np.append(np.log(words), means[: len(self.names)] / words)
        centred = [features - means, totals, lengths - lengths.mean(), consensus - consensus.mean(axis=0)]
        return np.column_stack([*centred, np.tile(context, (len(totals), 1))]).astype(np.float32)


def _consensus(similarity: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Each entry's expected BLEU+1 against the head of its own list."""
    head = totals[:MBR_SIZE]
    spread = max(head.max() - median(head.tolist()), 1e-6)
    return expected_gains(similarity, head, _CONSENSUS_SCALES / spread)
