"""Names for the kinds of NumPy array that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Reals = NDArray[np.floating[Any]]  # in single or double precision
Parts = NDArray[np.signedinteger[Any]]  # the fold of each message
Indices = NDArray[np.intp]
Codes = NDArray[np.uint32]
Fingerprints = NDArray[np.uint64]


def constant(value: int) -> Codes:
    """NumPy makes an array of a scalar at every use, which shows when one line is scored."""
    return np.array(value, np.uint32)
