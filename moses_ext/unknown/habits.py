"""What the corpus's translators did with its rare words, which are the most like those that it lacks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from moses_ext.unknown.shapes import Casing, script_of

Closeness = Callable[[NDArray[np.int32]], NDArray[np.floating]]
"""Of a sentence to the training sentences with these rows."""

# A shape that the corpus hardly shows is treated as the other words of its kind are.
_PRIOR_WORDS = 5
# The mining misses some transliterations, and a reader can read one where a foreign script is of no use.
_COPIES_PER_TRANSLITERATION = 3
# Beyond this ratio between the two, no context turns the choice.
_SETTLED_RATIO = 30


class Fate(IntEnum):
    """Models store these numbers."""

    COPIED = 0
    TRANSLITERATED = 1
    TRANSLATED = 2


class Shares(NamedTuple):
    """Of each fate. They add up to 1."""

    copied: float
    transliterated: float
    translated: float

    @property
    def favour_transliterating(self) -> bool:
        return self.transliterated * _COPIES_PER_TRANSLITERATION > self.copied

    @property
    def are_divided(self) -> bool:
        """Whether some kinds of text may copy such a word, and others transliterate it."""
        return min(self.copied, self.transliterated) * _SETTLED_RATIO > max(self.copied, self.transliterated)


@dataclass(frozen=True, eq=False)
class Habits:
    kinds: Sequence[str]
    """Scripts, with a hyphen after the name for words that have one."""
    examples: NDArray[np.int32]
    """rare words x (the number of its kind, its casing, its fate, its training sentence)."""

    @classmethod
    def learn(cls, rare_words: Iterable[tuple[str, Casing, Fate, int]]) -> "Habits":
        kinds: dict[str, int] = {}
        examples = [(kinds.setdefault(_kind(token), len(kinds)), *facts) for token, *facts in rare_words]
        return cls(list(kinds), np.array(examples, np.int32).reshape(-1, 4))

    def shares(self, token: str, casing: Casing, closeness: Closeness | None = None) -> Shares:
        """Among the rare words of this kind and casing. Without evidence a word is copied.

        With `closeness`, a word counts in proportion to its sentence's exp(closeness).
        """
        shares = np.array([1.0, 0.0, 0.0])
        for examples in self._by_shape.get(_kind(token), {}).get(casing, ()):
            *_, fates, rows = examples.T
            weights = np.ones(len(rows))
            if closeness is not None and len(rows):
                logs = closeness(rows)
                weights = np.exp(logs - logs.max(), dtype=float)
                weights /= weights.mean()
            shares = (np.bincount(fates, weights, len(Fate)) + _PRIOR_WORDS * shares) / (len(rows) + _PRIOR_WORDS)
        return Shares(*shares.tolist())

    @cached_property
    def _by_shape(self) -> dict[str, dict[Casing, tuple[NDArray[np.int32], NDArray[np.int32]]]]:
        """The examples of the kind, and those of them with the casing."""
        by_shape = {}
        for number, kind in enumerate(self.kinds):
            of_kind = self.examples[self.examples[:, 0] == number]
            by_shape[kind] = {casing: (of_kind, of_kind[of_kind[:, 1] == casing]) for casing in Casing}
        return by_shape


def _kind(token: str) -> str:
    return script_of(token) + ("-" if "-" in token else "")
