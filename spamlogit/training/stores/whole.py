"""A matrix that is in memory already, as one block."""

from typing import Any

import numpy as np

from spamlogit.solver.matrix import Matrix, column_lists
from spamlogit.solver.row_block import RowBlock
from spamlogit.training.stores.local import LocalStore


def matrix_of(sparse: Any) -> Matrix:
    """From one of SciPy's CSR matrices."""
    store = LocalStore()
    columns = column_lists(store.fill(RowBlock.of_sparse, [sparse], jobs=1))
    return Matrix(store, columns, np.array([sparse.shape[0]]), stored_columns=sparse.shape[1])
