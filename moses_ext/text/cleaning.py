"""Which sentence pairs are fit to train on: the rules of Moses's clean-corpus-n.perl."""

import logging
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from moses_ext.text.limits import MAX_TOKEN_CHARS, MAX_TRAINING_TOKENS
from moses_ext.text.numbered import NumberedText

log = logging.getLogger("moses_ext")
_MAX_RATIO = 9


def clean(
    source: Sequence[Sequence[str]],
    target: Sequence[Sequence[str]],
    place_of: Callable[[int], str],
    max_tokens: int = MAX_TRAINING_TOKENS,
) -> NDArray[np.bool_]:
    """For each pair, whether it is kept. Logs how many were skipped for each reason, and where the first stands."""
    sides = NumberedText.of(source), NumberedText.of(target)
    shorter, longer = np.sort([side.lengths for side in sides], axis=0)
    has_long_word = np.any([side.sentences_with(lambda word: len(word) > MAX_TOKEN_CHARS) for side in sides], axis=0)
    faults = {
        "an empty side": shorter == 0,
        f"more than {max_tokens} words": longer > max_tokens,
        f"one side over {_MAX_RATIO} times as long as the other": longer > _MAX_RATIO * shorter,
        f"a word of more than {MAX_TOKEN_CHARS:,} characters": has_long_word,
    }
    keep = np.ones(len(shorter), bool)
    for fault, has_it in faults.items():
        if len(rows := np.flatnonzero(has_it & keep)):
            log.info("Skipped %d of %d pairs with %s (first: %s)", len(rows), len(keep), fault, place_of(int(rows[0])))
        keep &= ~has_it
    return keep
