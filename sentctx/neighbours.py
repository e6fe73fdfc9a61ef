"""One sentence's similarities with a corpus, and the largest of them."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sentctx.errors import ContextError


class Similarities(Protocol):
    """Of one sentence with those of a corpus. They need not all have been computed."""

    def take(self, ids: np.ndarray) -> np.ndarray:
        """The cosines with these sentences, as float32."""

    def nearest(self, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The ids and cosines of the `k` nearest sentences, best first."""


@dataclass(frozen=True)
class SimilarityRow:
    """`Similarities` that have all been computed."""

    cosines: np.ndarray

    def take(self, ids: np.ndarray) -> np.ndarray:
        return self.cosines.take(ids)

    def nearest(self, k: int) -> tuple[np.ndarray, np.ndarray]:
        ids = nearest(self.cosines, k)
        return ids, self.cosines[ids]


def nearest(similarity_row: np.ndarray, k: int) -> np.ndarray:
    """The ids of the `k` most similar sentences (all, if there are fewer): best first, ties by smaller id."""
    if k < 0:
        raise ContextError(f"Cannot find {k} neighbours. Ask for 0 or more.")
    k = min(k, len(similarity_row))
    if k == 0:
        return np.zeros(0, np.int64)
    # The k-th largest of a sample is a floor for that of the row, and leaves few entries to sort.
    sample = similarity_row[:: max(1, int((len(similarity_row) / k) ** 0.5) // 2)]
    floor = np.sort(sample)[-k]
    ids = np.flatnonzero(similarity_row > floor)
    if len(ids) < k:
        ids = np.concatenate((ids, np.flatnonzero(similarity_row == floor)[: k - len(ids)]))
    else:
        above = similarity_row[ids]
        ids = ids[above >= np.sort(above)[-k]]
    return ids[np.argsort(-similarity_row[ids], kind="stable")[:k]]
