"""Which sentence pairs are fit to train on: the rules of Moses's clean-corpus-n.perl."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from moses_ext.text.limits import MAX_TOKEN_CHARS, MAX_TRAINING_TOKENS

log = logging.getLogger("moses_ext")
_MAX_RATIO = 9


def clean(
    source: Sequence[Sequence[str]],
    target: Sequence[Sequence[str]],
    place_of: Callable[[int], str],
    max_tokens: int = MAX_TRAINING_TOKENS,
) -> NDArray[np.bool_]:
    """For each pair, whether it is kept. Logs how many were skipped for each reason, and where the first stands."""
    faults = [_fault(*pair, max_tokens) for pair in zip(source, target, strict=True)]
    for fault, count in Counter(filter(None, faults)).items():
        log.info(
            "Skipped %d of %d pairs with %s (first: %s)",
            count,
            len(faults),
            fault,
            place_of(faults.index(fault)),
        )
    return np.array([fault is None for fault in faults], dtype=bool)


def _fault(source: Sequence[str], target: Sequence[str], max_tokens: int) -> str | None:
    shorter, longer = sorted((len(source), len(target)))
    if not shorter:
        return "an empty side"
    if longer > max_tokens:
        return f"more than {max_tokens} words"
    if longer > _MAX_RATIO * shorter:
        return f"one side over {_MAX_RATIO} times as long as the other"
    if max(*map(len, source), *map(len, target)) > MAX_TOKEN_CHARS:
        return f"a word of more than {MAX_TOKEN_CHARS:,} characters"
    return None
