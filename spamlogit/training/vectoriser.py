"""What training needs of a vectoriser."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from spamlogit.base.arrays import Fingerprints, Flags, Floats, Reals
from spamlogit.base.progress import Progress, no_progress
from spamlogit.mail.sections import Text
from spamlogit.model.scorer import Scorer
from spamlogit.solver.matrix import Matrix
from spamlogit.solver.row_block import BlockStore
from spamlogit.training.openings import Openings


class Resources(NamedTuple):
    """Where and how the work is done. None of it changes the result."""

    jobs: int | None = None
    progress: Progress = no_progress
    store: BlockStore | None = None  # or else on this machine


class Corpus(NamedTuple):
    texts: Sequence[Text]  # they may lie on disk, so go through them in order
    lengths: NDArray[np.uint16]  # as far as each is scored as a whole
    is_spam: Flags
    weights: Floats | None = None  # 1 for a label that a person gave, and less for a weaker one


class Vectorised(NamedTuple):
    matrix: Matrix  # a row for every message, fitted on or not
    used: Flags  # which of the vectoriser's features are its columns
    make_scorer: Callable[[Floats], Scorer]  # from the solver's coefficients
    openings: Openings | None = None  # these have the matrix's last rows
    offsets: Reals | None = None  # for each row of the matrix, what it inherits from a start


class Vectoriser(Protocol):
    fingerprints: Fingerprints
    start_is_right: Flags | None  # (messages,) where the fits have a start

    def fit(self, rows: Flags, jobs: int | None) -> Vectorised:
        """Learns from the marked rows alone."""
