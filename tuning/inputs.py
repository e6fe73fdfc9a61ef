"""What a scorer's network sees of a list: its features as they are, or relative to the list."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tuning.errors import TuningError
from tuning.mbr import MBR_SIZE, expected_gains, head_gains, spread_of
from tuning.metrics.base import Metric
from tuning.native._ngrams import count_tokens
from tuning.nbest import NbestList
from tuning.reliability import RELIABILITY_NAMES, Reliability

MAX_SPARSE_FEATURES = 500
# Sharpness of the posterior behind each consensus input, in units of the list's own spread of totals.
_CONSENSUS_SCALES = np.array([0.0, 2.0, 5.0])
TOTAL = "(total)"
DERIVED = (TOTAL, "(length)", "(consensus flat)", "(consensus soft)", "(consensus sharp)")


@dataclass(frozen=True)
class Inputs:
    """The columns of a network's input, in order.

    First come `names`, then `sparse`. If `relative`, those are centred within the list, and DERIVED follow,
    with RELIABILITY_NAMES after them if there is a `reliability`.
    Then comes a column for each group of `absences`: the share of the group that the entry lacks. A group
    holds features, and perhaps TOTAL, that the same training entries lacked; there are about as many as sources.
    If `relative`, the list's context comes last, and is the same for all its entries: the log of its mean
    length, and the mean per word of each of `names`.

    An absent value counts as the mean of the list's entries that have one.
    """

    names: tuple[str, ...]
    sparse: tuple[str, ...] = ()
    relative: bool = False
    absences: tuple[tuple[str, ...], ...] = ()
    reliability: Reliability | None = None

    @classmethod
    def of(cls, lists: Sequence[NbestList], relative: bool) -> "Inputs":
        """Inputs for the features of `lists`, keeping the sparse ones that occur in the most lists."""
        first = lists[0]

        def everywhere(name: str) -> bool:
            return all(name in other.names and other.columns((name,)).all() for other in lists)

        dense = [name for name in first.names if name not in first.sparse or everywhere(name)]
        optional = _optional_names(lists)
        names = tuple(name for name in dict.fromkeys(dense + optional) if name != TOTAL)
        counts = Counter(name for other in lists for name in other.sparse if name not in names)
        sparse = sorted(counts, key=lambda name: (-counts[name], name))[:MAX_SPARSE_FEATURES]
        return cls(names, tuple(sparse), relative, _absent_together(lists, optional))

    @cached_property
    def features(self) -> tuple[str, ...]:
        return self.names + self.sparse

    @cached_property
    def optional(self) -> frozenset[str]:
        """What an entry, or a whole list, may lack."""
        return frozenset(name for group in self.absences for name in group)

    @property
    def varying(self) -> tuple[str, ...]:
        """The names of the columns before the context."""
        derived = DERIVED if self.relative else ()
        reliable = RELIABILITY_NAMES if self.reliability else ()
        return self.features + derived + reliable + tuple(absence_name(group) for group in self.absences)

    @property
    def columns(self) -> tuple[str, ...]:
        context = ("(mean length)", *map(mean_name, self.names)) if self.relative else ()
        return self.varying + context

    @property
    def width(self) -> int:
        return len(self.columns)

    def check(self, nbest_list: NbestList) -> None:
        """Raise TuningError unless the list has these features."""
        if nbest_list.names == self.names:
            return
        given = set(nbest_list.names)
        unknown = given - set(self.features)
        if self.sparse:
            # Like Moses, give weight 0 to a sparse feature that training never saw.
            unknown -= nbest_list.sparse
        missing = set(self.names) - given - self.optional
        if unknown or missing:
            raise TuningError(
                f"The scorer's features are [{' '.join(self.names)}], but the list's are "
                f"[{' '.join(nbest_list.names)}]; they differ in {' '.join(sorted(unknown | missing))}. "
                "Use lists of one system, with the same extra features."
            )

    def values(self, nbest_list: NbestList, metric: Metric, gains: np.ndarray | None = None) -> np.ndarray:
        """[n, width]. Depends on nothing but this list. `gains` are its `head_gains`, if they are at hand."""
        self.check(nbest_list)
        features = nbest_list.columns(self.features)
        if nbest_list.absent is not None:
            features = with_neutral_values(features)
        lacking = [_lacks(nbest_list, group).mean(axis=1, dtype=np.float32) for group in self.absences]
        if not self.relative:
            return np.column_stack([features, *lacking]) if lacking else features
        lengths = np.array(count_tokens(nbest_list.hypotheses))
        totals = with_neutral_values(nbest_list.totals)
        totals = totals - totals.max()
        if gains is None:
            gains = head_gains(nbest_list.hypotheses, metric)
        consensus = _consensus(gains, totals)
        means = np.ascontiguousarray(features).mean(axis=0, dtype=np.float64)
        words = lengths.mean() + 1
        context = np.append(np.log(words), means[: len(self.names)] / words)
        centred = [features - means, totals, lengths - lengths.mean(), consensus - consensus.mean(axis=0)]
        if self.reliability:
            reliable = self.reliability.values(nbest_list.hypotheses)
            centred.append(reliable - reliable.mean(axis=0))
        return np.column_stack([*centred, *lacking, np.tile(context, (len(totals), 1))]).astype(np.float32)


def mean_name(feature: str) -> str:
    """The name of the context input that holds a feature's mean per word."""
    return f"(mean {feature})"


def absence_name(group: Sequence[str]) -> str:
    """The name of the input that flags a group of `Inputs.absences`."""
    return f"(lacks {group[0]})"


def with_neutral_values(values: np.ndarray) -> np.ndarray:
    """values[n] or [n, k], with its column's mean for each absent one. A column that all entries lack is level at 0."""
    present = np.isfinite(values)
    if present.all():
        return values
    means = values.sum(axis=0, where=present, dtype=np.float64) / np.maximum(present.sum(axis=0), 1)
    return np.where(present, values, means).astype(values.dtype)


def _lacks(nbest_list: NbestList, names: Sequence[str]) -> np.ndarray:
    """bool[n, len(names)]. A source with nothing for a sentence adds no columns, so every entry lacks those."""
    columns = dict(zip(nbest_list.names, nbest_list.features.T, strict=True))
    columns[TOTAL] = nbest_list.totals
    nowhere = np.full(len(nbest_list), np.nan)
    return ~np.isfinite(np.column_stack([columns.get(name, nowhere) for name in names]))


def _optional_names(lists: Sequence[NbestList]) -> list[str]:
    """The dense features, and TOTAL, that some entry is marked as lacking."""
    names = []
    for nbest_list in lists:
        if nbest_list.absent_totals is not None:
            names.append(TOTAL)
        if nbest_list.absent is not None:
            marked = [nbest_list.names[column] for column in np.flatnonzero(nbest_list.absent.any(axis=0))]
            names += [name for name in marked if name not in nbest_list.sparse]
    return list(dict.fromkeys(names))


def _absent_together(lists: Sequence[NbestList], names: Sequence[str]) -> tuple[tuple[str, ...], ...]:
    """`names`, grouped by the entries that lack them."""
    if not names:
        return ()
    lacking = np.concatenate([_lacks(nbest_list, names) for nbest_list in lists])
    groups: dict[bytes, list[str]] = {}
    for name, column in zip(names, lacking.T, strict=True):
        groups.setdefault(column.tobytes(), []).append(name)
    return tuple(tuple(group) for group in groups.values())


def _consensus(gains: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Each entry's expected gain against the head of its own list."""
    head = totals[:MBR_SIZE]
    return expected_gains(gains, head, _CONSENSUS_SCALES / spread_of(head))
