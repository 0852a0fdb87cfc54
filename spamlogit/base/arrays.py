"""Names for the kinds of NumPy array that pass between modules."""

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Codes = NDArray[np.uint32]
Fingerprints = NDArray[np.uint64]


def constant(value: int) -> Codes:
    """NumPy makes an array of a scalar at every use, which shows when one line is scored."""
    return np.array(value, np.uint32)
