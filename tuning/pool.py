"""Many lists as flat arrays, and the pool that gathers the distinct entries of several runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tuning.bleu import LENGTH, WIDTH, References, bleu
from tuning.errors import TuningError
from tuning.nbest import NbestList

# Moses adds this much to the total, but to no column, for each unknown word.
HIDDEN_PENALTY = 100.0


@dataclass(frozen=True, eq=False)
class Lists:
    """Lists laid end to end: inputs float32[N, F], BLEU statistics float32[N, WIDTH], and their sizes."""

    inputs: np.ndarray
    statistics: np.ndarray
    sizes: np.ndarray

    @classmethod
    def stack(cls, inputs: Sequence[np.ndarray], statistics: Sequence[np.ndarray]) -> "Lists":
        return cls(np.concatenate(inputs), np.concatenate(statistics), np.array([len(x) for x in inputs]))

    @classmethod
    def join(cls, parts: Sequence["Lists"]) -> "Lists":
        arrays = zip(*[(part.inputs, part.statistics, part.sizes) for part in parts], strict=True)
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, arrays))

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def owners(self) -> np.ndarray:
        """The list of each row."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        return np.split(values, self.starts[1:])

    def where(self, chosen: np.ndarray) -> "Lists":
        """The lists for which `chosen` is true."""
        if chosen.all():
            return self
        rows = chosen[self.owners]
        return Lists(self.inputs[rows], self.statistics[rows], self.sizes[chosen])

    def keep(self, rows: np.ndarray) -> "Lists":
        """The entries for which `rows` is true; every list must keep one."""
        return Lists(self.inputs[rows], self.statistics[rows], np.add.reduceat(rows.astype(int), self.starts))

    def top(self, scores: np.ndarray, count: int) -> "Lists":
        """The `count` entries of each list with the highest scores."""
        return self.keep(np.concatenate([(-own).argsort().argsort() < count for own in self.split(scores)]))

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Repeat each list's value for all its rows."""
        return np.repeat(values, self.sizes, axis=0)

    def best(self, scores: np.ndarray) -> np.ndarray:
        """The row with the highest score in each list; the first wins a tie."""
        tops = np.flatnonzero(scores == self.spread(np.maximum.reduceat(scores, self.starts)))
        return tops[np.searchsorted(tops, self.starts)]

    def total(self, rows: np.ndarray) -> np.ndarray:
        """The corpus statistics of `rows`."""
        return self.statistics[rows].sum(axis=0, dtype=np.float64)

    def bleu(self, scores: np.ndarray) -> float:
        return float(bleu(self.total(self.best(scores))))

    def posterior(self, scores: np.ndarray) -> np.ndarray:
        """The softmax of `scores` within each list."""
        # The floor keeps clear of subnormal floats, which are many times slower.
        shifted = np.maximum(scores - self.spread(np.maximum.reduceat(scores, self.starts)), -40)
        weights = np.exp(shifted)
        return weights / self.spread(np.add.reduceat(weights, self.starts))

    def centred(self, values: np.ndarray) -> np.ndarray:
        """values[N] or [N, k] minus their list's mean. What is constant in a list becomes exactly 0."""
        shifted = values - self.spread(values[self.starts])
        means = (np.add.reduceat(shifted, self.starts).T / self.sizes).T
        return shifted - self.spread(means.astype(shifted.dtype))

    def deviations(self, values: np.ndarray) -> np.ndarray:
        """The standard deviation of each column of values[N, k] in a typical list in which it varies.

        It is a median, since a few lists hold entries with huge penalties; 0 if the column never varies.
        """
        squares = np.add.reduceat(np.square(self.centred(values), dtype=np.float64), self.starts)
        per_list = np.sqrt(squares / self.sizes[:, None]).T
        return np.array([np.median(own[own > 1e-9]) if (own > 1e-9).any() else 0.0 for own in per_list])

    def deviation(self, scores: np.ndarray) -> float:
        return float(self.deviations(scores[:, None])[0])

    def length_direction(self, allowed: np.ndarray) -> np.ndarray:
        """Weights on the one allowed input that best tells an entry's length; zeros if none does."""
        inputs, lengths = self.centred(self.inputs), self.centred(self.statistics[:, LENGTH])
        squares = np.einsum("nf,nf->f", inputs, inputs, dtype=np.float64) + 1e-12
        products = np.einsum("nf,n->f", inputs, lengths, dtype=np.float64) * allowed
        explained = products**2 / squares / (float(lengths @ lengths) + 1e-12)
        direction = np.zeros(len(squares))
        if explained.max(initial=0) > 0.9:
            column = explained.argmax()
            direction[column] = products[column] / squares[column]
        return direction


class Judge:
    """BLEU statistics against a set's references, computed once for each distinct hypothesis."""

    def __init__(self, references: Sequence[Sequence[str]]) -> None:
        if not references:
            raise TuningError("There are no sentences to tune on. Give a development set that is not empty.")
        self._references = [References(own) for own in references]
        self._rows: list[dict[str, int]] = [{} for _ in references]
        self._statistics = [np.empty((0, WIDTH), np.float32) for _ in references]

    def __call__(self, lists: Sequence[NbestList]) -> list[np.ndarray]:
        if len(lists) != len(self._references):
            raise TuningError(
                f"There are {len(lists)} n-best lists for {len(self._references)} references. "
                "Give the references of the text that was decoded."
            )
        return [self._judge(sentence, own.hypotheses) for sentence, own in enumerate(lists)]

    def _judge(self, sentence: int, hypotheses: list[str]) -> np.ndarray:
        rows = self._rows[sentence]
        if new := [hypothesis for hypothesis in dict.fromkeys(hypotheses) if hypothesis not in rows]:
            rows.update(zip(new, range(len(rows), len(rows) + len(new)), strict=True))
            added = self._references[sentence].statistics(new)
            self._statistics[sentence] = np.concatenate([self._statistics[sentence], added])
        return self._statistics[sentence][[rows[hypothesis] for hypothesis in hypotheses]]


def merge(*runs: Lists) -> Lists:
    """Join each sentence's lists, dropping entries that repeat another's inputs and statistics."""
    width = runs[0].inputs.shape[1]
    merged = []
    for parts in zip(*[run.split(np.hstack([run.inputs, run.statistics])) for run in runs], strict=True):
        rows = np.concatenate(parts)
        keys = rows.view(np.dtype((np.void, rows.shape[1] * rows.itemsize))).ravel()
        merged.append(rows[np.sort(np.unique(keys, return_index=True)[1])])
    return Lists.stack([rows[:, :width] for rows in merged], [rows[:, width:] for rows in merged])
