"""One sentence's n-best list, and its text in Moses's format."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from tuning.errors import TuningError


@dataclass(frozen=True, eq=False)
class NbestList:
    """A sentence's candidate translations, best first.

    `hypotheses` are tokens joined by spaces. `features` is float32[n, F], unweighted, with a column per
    name. `totals` are the decoder's scores, which may include terms that no column shows. `sparse` names
    the columns that other lists may lack.
    """

    hypotheses: list[str]
    features: np.ndarray
    totals: np.ndarray
    names: tuple[str, ...]
    sparse: frozenset[str] = frozenset()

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
        if not (np.isfinite(self.features).all() and np.isfinite(self.totals).all()):
            finite = np.isfinite(self.features).all(axis=0)
            culprit = "The total" if finite.all() else f"Feature {self.names[finite.argmin()]}"
            raise TuningError(f"{culprit} is not a finite number in the list of {self.hypotheses[0]!r}.")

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
        return replace(self, features=features, names=(*self.names, *names))

    def take(self, indices: Sequence[int] | np.ndarray) -> "NbestList":
        """The entries at `indices`, in that order."""
        rows = np.asarray(indices, np.intp)
        hypotheses = [self.hypotheses[row] for row in rows]
        return replace(self, hypotheses=hypotheses, features=self.features[rows], totals=self.totals[rows])

    def columns(self, names: tuple[str, ...]) -> np.ndarray:
        """float32[n, len(names)]; a feature that this list lacks is 0."""
        if names == self.names:
            return self.features
        position = {name: column for column, name in enumerate(self.names)}
        padded = np.column_stack([self.features, np.zeros(len(self), np.float32)])
        return padded[:, [position.get(name, -1) for name in names]]


def column_names(feature: str, count: int) -> tuple[str, ...]:
    """`LM0` for a feature with one value; `TranslationModel0_0`, `TranslationModel0_1`... for several."""
    return (feature,) if count == 1 else tuple(f"{feature}_{index}" for index in range(count))


def feature_labels(names: Sequence[str]) -> list[str | None]:
    """Undo `column_names`: a feature's name at its first column, None at its others."""
    labels: list[str | None] = []
    while (start := len(labels)) < len(names):
        stem, count = names[start].removesuffix("_0"), 0
        while start + count < len(names) and names[start + count] == f"{stem}_{count}":
            count += 1
        labels += [stem, *[None] * (count - 1)] if count > 1 else [names[start]]
    return labels


def format_nbest(id: int, nbest_list: NbestList, fields: Sequence[str] | None = None) -> str:
    """The list as phrase-based Moses prints it. `fields` adds a last field to each entry."""
    labels = feature_labels(nbest_list.names)
    templates = [f"{label.replace('%', '%%')}= %g" if label else "%g" for label in labels]
    optional = [name in nbest_list.sparse for name in nbest_list.names]
    template = " ".join(templates)
    lines = []
    # Adding 0 turns -0 into 0.
    for entry, row in enumerate((nbest_list.features + 0).tolist()):
        if nbest_list.sparse:
            cells = zip(templates, row, optional, strict=True)
            values = " ".join(cell % value for cell, value, sparse in cells if value or not sparse)
        else:
            values = template % tuple(row)
        text = nbest_list.hypotheses[entry]
        last = f" ||| {fields[entry]}" if fields is not None else ""
        total = nbest_list.totals[entry] + 0
        lines.append(f"{id} ||| {text}{' ' if text else ''} ||| {values} ||| {total:g}{last}\n")
    return "".join(lines)
