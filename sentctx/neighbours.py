"""One sentence's similarities with a corpus, and the largest of them."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sentctx.errors import ContextError
from sentctx.native import _loops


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
        return _loops.take(self.cosines, ids)

    def nearest(self, k: int) -> tuple[np.ndarray, np.ndarray]:
        ids = nearest(self.cosines, k)
        return ids, self.cosines[ids]


def nearest(similarity_row: np.ndarray, k: int) -> np.ndarray:
    """The ids of the `k` most similar sentences (all, if there are fewer): best first, ties by smaller id."""
    if k < 0:
        raise ContextError(f"Cannot find {k} neighbours. Ask for 0 or more.")
    return _loops.largest_places(similarity_row, k)
