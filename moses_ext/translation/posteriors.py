"""A list's totals as weights that compare between systems, each of which has a scale of its own."""

import numpy as np
from numpy.typing import NDArray


def relative_weights(totals: NDArray[np.floating], sharpness: float) -> NDArray[np.floating]:
    """1 for the best total, and 0 for an absent one. `sharpness` is per distance from the best total to the median."""
    known = totals[np.isfinite(totals)]
    spread = max(known.max() - np.median(known), 1e-6)
    return np.exp(sharpness * (totals - known.max()) / spread)
