"""What can be chosen about a neural model. Reading this does not import torch."""

import math
from dataclasses import dataclass
from typing import Literal

from moses_ext.errors import InputError

Direction = Literal["forward", "r2l", "inverse"]
DIRECTIONS: tuple[Direction, ...] = ("forward", "r2l", "inverse")
FEATURE_NAMES = {"forward": "NeuralForward", "r2l": "NeuralR2L", "inverse": "NeuralInverse"}


@dataclass(frozen=True)
class NeuralSettings:
    """Training ends after `epochs` or `minutes`, whichever comes first, or when held-out loss stops falling.

    `minutes` is wall time, so it makes the weights depend on the clock. A field that is None follows from the corpus
    and the budget. See docs/neural.md for each.
    """

    direction: Direction = "forward"
    minutes: float | None = None
    epochs: int | None = 7
    device: str = "auto"
    seed: int = 1
    width: int | None = 192
    subwords: int | None = 10_000
    batch_tokens: int | None = 2000
    learning_rate: float = 0.007
    dropout: float | None = 0.15
    patience: int | None = 3
    members: int = 1
    examples: bool = True
    subword_dropout: float | None = 0.0

    def __post_init__(self) -> None:
        if self.direction not in DIRECTIONS:
            raise InputError(f"'{self.direction}' is not a neural direction: choose from {', '.join(DIRECTIONS)}")
        for name in ("minutes", "epochs", "width", "subwords", "batch_tokens", "learning_rate", "patience", "members"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"the neural setting {name} is {value}: give a number above 0")
        if self.width and self.width % 2:
            raise InputError(f"the neural setting width is {self.width}: give an even number")
        for name in ("dropout", "subword_dropout"):
            value = getattr(self, name)
            if value is not None and not 0 <= value < 1:
                raise InputError(f"the neural setting {name} is {value}: give at least 0 and less than 1")
        if self.seed < 0:
            raise InputError(f"the seed is {self.seed}: give 0 or more")
