"""Word links for a translation that was not put together from a table's pairs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

_WEAKEST_LINK = 0.05


def links_by_strength(
    source: Sequence[str], tokens: Sequence[str], strengths: NDArray[np.float32]
) -> list[tuple[int, int]]:
    """(source token, token), from `strengths` [tokens, source tokens] of up to about 1.

    Tokens that both sides have are paired one to one, so that two numbers never get the same source.
    """
    linked = {written: int(row.argmax()) for written, row in enumerate(strengths) if row.max() >= _WEAKEST_LINK}
    for token in set(source) & set(tokens):
        given = [place for place, word in enumerate(source) if word == token]
        written = [place for place, word in enumerate(tokens) if word == token]
        rows, columns = linear_sum_assignment(strengths[np.ix_(written, given)], maximize=True)
        linked |= {written[row]: given[column] for row, column in zip(rows, columns, strict=True)}
    return sorted((given, written) for written, given in linked.items())
