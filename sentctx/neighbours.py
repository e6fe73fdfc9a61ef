"""The largest entries of a row of similarities."""

import numpy as np

from sentctx.errors import ContextError


def nearest(similarity_row: np.ndarray, k: int) -> np.ndarray:
    """The ids of the `k` most similar sentences (all, if there are fewer): best first, ties by smaller id."""
    if k < 0:
        raise ContextError(f"Cannot find {k} neighbours. Ask for 0 or more.")
    k = min(k, len(similarity_row))
    if k == 0:
        return np.zeros(0, np.int64)
    # The k-th largest of a sample is a floor for that of the row, and leaves few entries to sort.
    sample = similarity_row[:: max(1, int((len(similarity_row) / k) ** 0.5) // 2)]
    floor = np.sort(sample)[-k]
    ids = np.flatnonzero(similarity_row > floor)
    if len(ids) < k:
        ids = np.concatenate((ids, np.flatnonzero(similarity_row == floor)[: k - len(ids)]))
    else:
        above = similarity_row[ids]
        ids = ids[above >= np.sort(above)[-k]]
    return ids[np.argsort(-similarity_row[ids], kind="stable")[:k]]
