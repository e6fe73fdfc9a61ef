"""All that the tuner asks of a metric."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Protocol

import numpy as np

from tuning.errors import TuningError


class References(Protocol):
    """One sentence's references, prepared for many hypotheses."""

    def statistics(self, hypotheses: Sequence[str]) -> np.ndarray:
        """float32[n, k]: sufficient statistics, none negative. Their sum over sentences is the corpus's."""
        ...


class Metric(ABC):
    """A measure of tokenised translations, where higher is better.

    Methods that take `statistics`, float[..., k], give a value for each row. A row may hold expected counts,
    which are not whole numbers.
    """

    name: str  # in lower case, as users type it and scorer files store it
    label: str  # as messages print it
    rewards_padding: ClassVar[bool] = False

    @abstractmethod
    def references(self, texts: Sequence[str]) -> References:
        """Prepare one sentence's references; there is at least one."""

    def sentence_statistics(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> np.ndarray:
        """float64[sentences, k], for a hypothesis of each sentence. `references[i]` holds those of sentence i."""
        pairs = zip(hypotheses, references, strict=True)
        return np.array([self.references(texts).statistics([hypothesis])[0] for hypothesis, texts in pairs], float)

    @abstractmethod
    def corpus_score(self, statistics: np.ndarray) -> np.ndarray:
        """From 0 to 100."""

    def within_length(self, ratio: float) -> "Metric":
        """This metric, with a `merit` that falls past that `length_ratio`. One that padding cannot raise stays."""
        return self

    def merit(self, statistics: np.ndarray) -> np.ndarray:
        """What tuning maximises: the corpus score, less any penalty that `within_length` has added."""
        return self.corpus_score(statistics)

    @abstractmethod
    def sentence_score(self, statistics: np.ndarray) -> np.ndarray:
        """From 0 to 100, smoothed enough to order the entries of one list."""

    @abstractmethod
    def smooth_log_score(self, statistics: np.ndarray, softness: float) -> tuple[np.ndarray, np.ndarray]:
        """The log of the merit but for a constant, [...], and its gradient, [..., k]; both always finite.

        If the score has a corner at some length ratio, it is rounded over about ± `softness`: another text's
        ratio will differ by that much, so a solution should not balance on the corner.
        """

    @abstractmethod
    def pairwise_gains(self, hypotheses: Sequence[str], references: Sequence[str]) -> np.ndarray:
        """A new float32[hypotheses, references] from 0 to 1, for MBR and consensus.

        Decoding threads call it side by side, so it should release the GIL.
        """

    @abstractmethod
    def lengths(self, statistics: np.ndarray) -> np.ndarray:
        """Of the hypotheses, in tokens."""

    @abstractmethod
    def reference_lengths(self, statistics: np.ndarray) -> np.ndarray:
        """In tokens."""

    def length_ratio(self, statistics: np.ndarray) -> float:
        """Of one row."""
        return float(self.lengths(statistics)) / max(float(self.reference_lengths(statistics)), 1)

    def __repr__(self) -> str:
        return self.label


def check_references(texts: Sequence[str]) -> None:
    if isinstance(texts, str) or not texts:
        raise TuningError("Give each sentence's references as a sequence of one or more strings.")
