"""A sentence's candidates, once one of them has been taken."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from moses_ext.text.codec import Spelled
from moses_ext.translation.sources import CandidateList


@dataclass(frozen=True, eq=False)
class Selection:
    """A sentence's candidates, the score of each, and the one that was taken."""

    candidates: CandidateList
    scores: NDArray[np.float64]
    best: int
    terms: Callable[[Sequence[str]], Mapping[int, Spelled]] | None = None
    """How a glossary writes its terms among an entry's tokens."""
    allows: Callable[[Sequence[str]], bool] | None = None
    """Whether an entry's tokens have a glossary's terms."""

    def is_allowed(self, entry: int) -> bool:
        return not self.allows or self.allows(self.candidates.nbest.hypotheses[entry].split())

    def tokens(self) -> list[str]:
        return [word for word in self.candidates.nbest.hypotheses[self.best].split(" ") if word]

    def spelled(self) -> Mapping[int, Spelled]:
        """What a match or a glossary settles about writing the chosen entry."""
        spelled = dict(self.candidates.spelled(self.best))
        for position, word in self.terms(self.tokens()).items() if self.terms else ():
            if word.text or position not in spelled:
                spelled[position] = word
        return spelled
