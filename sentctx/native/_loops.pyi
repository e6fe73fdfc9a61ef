import numpy as np
from numpy.typing import NDArray

def coded_cosines(
    query: NDArray[np.float32], codes: NDArray[np.int8], scales: NDArray[np.float32], ids: NDArray[np.uint32]
) -> NDArray[np.float32]:
    """The exact products of a query of small whole numbers with the rows `ids`, times their scales, from -1 to 1."""

def take(values: NDArray[np.float32], ids: NDArray[np.uint32]) -> NDArray[np.float32]: ...
def largest_places(values: NDArray[np.floating], count: int) -> NDArray[np.int64]:
    """Best first, and the earlier of equal ones first."""

def run_maxima(values: NDArray[np.float32], starts: NDArray[np.int64]) -> NDArray[np.float32]:
    """Run i is `values[starts[i]:starts[i + 1]]`, and is not empty."""

def run_sums(values: NDArray[np.floating], starts: NDArray[np.int64]) -> NDArray[np.floating]:
    """Of the same type as `values`, float32 or float64."""
