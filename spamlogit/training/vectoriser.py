"""What training needs of a vectoriser."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from spamlogit.base.arrays import Fingerprints, Flags, Floats
from spamlogit.model.scorer import Scorer
from spamlogit.solver.matrix import Matrix


class Vectorised(NamedTuple):
    matrix: Matrix  # a row for every message, fitted on or not
    make_scorer: Callable[[Floats], Scorer]  # from the solver's coefficients


class Vectoriser(Protocol):
    fingerprints: Fingerprints

    def fit(self, is_spam: Flags, rows: Flags, jobs: int | None) -> Vectorised:
        """Learns from the marked rows alone."""
