"""What every encoder offers, and what it is given to train."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np

from sentctx.sparse import SparseRows
from sentctx.terms import Sentences

Track = Callable[..., Iterable[Any]]  # track(items, description, total=None) yields the items
Report = dict[str, Any]


def untracked(items: Iterable[Any], description: str, total: int | None = None) -> Iterable[Any]:
    return items


@dataclass(frozen=True)
class Training:
    language: str
    seed: int = 1
    device: str = "auto"
    checkpoints: Path | None = None
    paper: bool = False
    track: Track = untracked
    model_name: str = ""  # the NAME of st:NAME

    def random(self, *stream: int) -> np.random.Generator:
        """A generator that depends only on the seed and on `stream`."""
        return np.random.default_rng([self.seed % 2**64, *stream])


class Encoder(Protocol):
    """Turns sentences into vectors, of which only the direction counts."""

    @classmethod
    def train(cls, sentences: Sentences, training: Training) -> tuple[Self, Report]:
        """The encoder, and facts about its training that JSON can hold."""

    def encode(self, sentences: Sentences) -> np.ndarray | SparseRows:
        """One row per sentence, the same in any batch and on any thread; zero if nothing in it is known."""

    def save(self, folder: Path) -> None: ...

    @classmethod
    def load(cls, folder: Path) -> Self: ...
