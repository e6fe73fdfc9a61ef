from collections.abc import Sequence
from enum import Enum

import numpy as np
from numpy.typing import NDArray

def split_tokens(text: str) -> list[str]:
    """Tokens are parted by spaces, tabs and line ends alone: a no-break space is inside one, as to the decoder."""

def count_tokens(texts: Sequence[str]) -> list[int]:
    """The length of each text's `split_tokens`."""

def pairwise_bleu(hypotheses: Sequence[str], references: Sequence[str]) -> NDArray[np.float32]:
    """[hypotheses, references]: BLEU+1, from 0 to 1, against each reference by itself."""

def pairwise_chrf(hypotheses: Sequence[str], references: Sequence[str], word_orders: int) -> NDArray[np.float32]:
    """[hypotheses, references]: sentence chrF, from 0 to 1. Two `word_orders` make it chrF++."""

def chrf_counts(hypotheses: Sequence[str], references: Sequence[str], word_orders: int) -> NDArray[np.float32]:
    """[hypotheses, references, 3, 6 + word_orders]: the hypothesis's n-grams, the reference's, and their matches."""

def weighted_sums(inputs: NDArray[np.float64], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """`inputs @ weights.T`, added in one order whatever the thread count and the other rows."""

class PatternKind(Enum):
    """Tokens; pairs of them, with the text's edges; and runs of four characters, across the blanks."""

    WORDS = 0
    PAIRS = 1
    LETTERS = 2

def find_patterns(
    texts: Sequence[str], kind: PatternKind
) -> tuple[NDArray[np.uint64], NDArray[np.uint32], NDArray[np.uint32]]:
    """The patterns' distinct keys, then rows and columns: text `rows[i]` holds `keys[columns[i]]`, once or more."""
