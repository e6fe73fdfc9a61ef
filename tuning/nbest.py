"""One sentence's n-best list, and its text in Moses's format."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isfinite

import numpy as np
from numpy.typing import ArrayLike

from tuning.errors import TuningError

# How an n-best file spells a value that an entry lacks.
ABSENT = "absent"


@dataclass(frozen=True, eq=False)
class NbestList:
    """A sentence's candidate translations: the decoder's, best first, then those of any other source.

    `hypotheses` are tokens joined by spaces. `features` is float32[n, F], unweighted, with a column per
    name. `totals` are the decoder's scores, which may include terms that no column shows. `sparse` names
    the columns that other lists may lack.

    `absent`, bool[n, F], marks the features that an entry lacks, and `absent_totals`, bool[n], the entries
    without a total. Each is None if nothing is marked. Whatever was given for it, a marked feature reads
    NaN and a marked total minus infinity, so that neither passes for a good score.
    """

    hypotheses: list[str]
    features: np.ndarray
    totals: np.ndarray
    names: tuple[str, ...]
    sparse: frozenset[str] = frozenset()
    absent: np.ndarray | None = None
    absent_totals: np.ndarray | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "features", np.asarray(self.features, np.float32))
        object.__setattr__(self, "totals", np.asarray(self.totals, np.float64))
        object.__setattr__(self, "names", tuple(self.names))
        if self.features.shape != (len(self), len(self.names)) or self.totals.shape != (len(self),):
            raise TuningError(
                f"A list of {len(self)} hypotheses and {len(self.names)} feature names has features of shape "
                f"{self.features.shape} and totals of shape {self.totals.shape}."
            )
        if not self.hypotheses:
            raise TuningError("An n-best list needs at least one entry; its text may be empty.")
        if len(set(self.names)) < len(self.names):
            raise TuningError(f"Two features share a name among {' '.join(self.names)}. Rename one.")
        object.__setattr__(self, "absent", _marks(self.absent, self.features.shape))
        object.__setattr__(self, "absent_totals", _marks(self.absent_totals, self.totals.shape))
        self._check_finite()
        if self.absent is not None:
            object.__setattr__(self, "features", np.where(self.absent, np.nan, self.features))
        if self.absent_totals is not None:
            object.__setattr__(self, "totals", np.where(self.absent_totals, -np.inf, self.totals))

    def _check_finite(self) -> None:
        sound_features, sound_totals = np.isfinite(self.features), np.isfinite(self.totals)
        if self.absent is not None:
            sound_features |= self.absent
        if self.absent_totals is not None:
            sound_totals |= self.absent_totals
        if not sound_features.all():
            name = self.names[sound_features.all(axis=0).argmin()]
            raise TuningError(f"Feature {name} is not a finite number in the list of {self.hypotheses[0]!r}.")
        if not sound_totals.all():
            raise TuningError(f"The total is not a finite number in the list of {self.hypotheses[0]!r}.")

    def __len__(self) -> int:
        return len(self.hypotheses)

    def with_features(self, names: Sequence[str], values: ArrayLike) -> "NbestList":
        """This list with further columns, values[n, len(names)]. The totals stay as they are."""
        columns = np.asarray(values, np.float32)
        if columns.shape[:1] != (len(self),) or columns.size != len(self) * len(names):
            raise TuningError(
                f"{' '.join(names)}: expected {len(self)} x {len(names)} values, got shape {columns.shape}."
            )
        features = np.column_stack([self.features, columns])
        absent = None if self.absent is None else np.pad(self.absent, [(0, 0), (0, len(names))])
        return replace(self, features=features, names=(*self.names, *names), absent=absent)

    def take(self, indices: Sequence[int] | np.ndarray) -> "NbestList":
        """The entries at `indices`, in that order."""
        rows = np.asarray(indices, np.intp)
        hypotheses = [self.hypotheses[row] for row in rows]
        return from_arrays(hypotheses, self.features[rows], self.totals[rows], self.names, self.sparse)

    def columns(self, names: tuple[str, ...]) -> np.ndarray:
        """float32[n, len(names)]. An absent value is NaN; a column that is not in this list is 0, as if sparse."""
        if names == self.names:
            return self.features
        position = {name: column for column, name in enumerate(self.names)}
        padded = np.column_stack([self.features, np.zeros(len(self), np.float32)])
        return padded[:, [position.get(name, -1) for name in names]]

    def joined(self, other: "NbestList") -> "NbestList":
        """This list's entries and columns, followed by those that only `other`, another source's list, has.

        A hypothesis of both gets the values of both; where both give a value, this list's stands. What neither
        gives is absent. The totals of `other` are on another scale, so its new entries have none.
        """
        other_row: dict[str, int] = {}
        for row, hypothesis in enumerate(other.hypotheses):
            other_row.setdefault(hypothesis, row)
        present = set(self.hypotheses)
        hypotheses = [*self.hypotheses, *(hypothesis for hypothesis in other_row if hypothesis not in present)]
        names = tuple(dict.fromkeys(self.names + other.names))

        features = np.full((len(hypotheses), len(names)), np.nan, np.float32)
        rows = [row for row, hypothesis in enumerate(hypotheses) if hypothesis in other_row]
        columns = [names.index(name) for name in other.names]
        features[np.ix_(rows, columns)] = other.features[[other_row[hypotheses[row]] for row in rows]]
        np.copyto(features[: len(self), : len(self.names)], self.features, where=~np.isnan(self.features))

        totals = np.full(len(hypotheses), -np.inf)
        totals[: len(self)] = self.totals
        return from_arrays(hypotheses, features, totals, names, self.sparse | other.sparse)


def _marks(given: np.ndarray | None, shape: tuple[int, ...]) -> np.ndarray | None:
    if given is None:
        return None
    marks = np.asarray(given, bool)
    if marks.shape != shape:
        raise TuningError(f"Values of shape {shape} have marks of absence of shape {marks.shape}.")
    return marks if marks.any() else None


def from_arrays(
    hypotheses: list[str], features: np.ndarray, totals: np.ndarray, names: tuple[str, ...], sparse: frozenset[str]
) -> NbestList:
    """A list from arrays that were already checked, in which whatever is not finite is absent."""
    return NbestList(hypotheses, features, totals, names, sparse, ~np.isfinite(features), ~np.isfinite(totals))


def rows_with_totals(nbest_list: NbestList) -> np.ndarray:
    """The entries that the decoder's ranking covers; there must be one."""
    rows = np.flatnonzero(np.isfinite(nbest_list.totals))
    if not len(rows):
        raise TuningError(
            f"No entry has a total in the list of {nbest_list.hypotheses[0]!r}. Join it to the decoder's list."
        )
    return rows


def column_names(feature: str, count: int) -> tuple[str, ...]:
    """`LM0` for a feature with one value; `TranslationModel0_0`, `TranslationModel0_1`... for several."""
    return (feature,) if count == 1 else tuple(f"{feature}_{index}" for index in range(count))


def feature_labels(names: Sequence[str]) -> list[str | None]:
    """Undo `column_names`: a feature's name at its first column, None at its others."""
    labels: list[str | None] = []
    while len(labels) < len(names):
        start = len(labels)
        stem, count = names[start].removesuffix("_0"), 0
        while start + count < len(names) and names[start + count] == f"{stem}_{count}":
            count += 1
        if count > 1:
            labels += [stem] + [None] * (count - 1)
        else:
            labels.append(names[start])
    return labels


def format_nbest(id: int, nbest_list: NbestList, fields: Sequence[str] | None = None) -> str:
    """The list as phrase-based Moses prints it. `fields` adds a last field to each entry.

    An absent value is written `absent`, which `read_nbest` reads back.
    """
    prefixes = [f"{label}= " if label else "" for label in feature_labels(nbest_list.names)]
    template = " ".join(prefix.replace("%", "%%") + "%g" for prefix in prefixes)
    is_sparse = [name in nbest_list.sparse for name in nbest_list.names]
    regular = not nbest_list.sparse and nbest_list.absent is None
    # Adding 0 turns -0 into 0.
    rows, totals = (nbest_list.features + 0).tolist(), (nbest_list.totals + 0).tolist()
    lines = []
    for entry, (hypothesis, row, total) in enumerate(zip(nbest_list.hypotheses, rows, totals, strict=True)):
        if regular:
            values = template % tuple(row)
        else:
            cells = zip(prefixes, row, is_sparse, strict=True)
            values = " ".join(prefix + _spelled(value) for prefix, value, sparse in cells if value != 0 or not sparse)
        text = f"{hypothesis} " if hypothesis else ""
        last_field = "" if fields is None else f" ||| {fields[entry]}"
        lines.append(f"{id} ||| {text} ||| {values} ||| {_spelled(total)}{last_field}\n")
    return "".join(lines)


def _spelled(value: float) -> str:
    return f"{value:g}" if isfinite(value) else ABSENT
