"""The labels most likely to be wrong."""

from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Fingerprints, Flags, Floats
from spamlogit.base.progress import Progress
from spamlogit.features.fingerprints import BLANK
from spamlogit.mail.sections import as_it_came
from spamlogit.model.formats import NEWEST
from spamlogit.sources.dataset import Dataset
from spamlogit.training.second_opinions import held_out_probabilities
from spamlogit.training.vectoriser import Resources


class Suspect(NamedTuple):
    row: int
    source: str
    text: str
    label: str
    probability: float  # of spam, from a model that saw neither it nor a copy
    conflict: bool  # a copy of it has the other label


def find_suspects(
    dataset: Dataset, *, seed: int, jobs: int | None, progress: Progress
) -> list[Suspect]:
    """Returns them worst first."""
    texts, is_spam = NEWEST.texts(dataset.messages), dataset.is_spam
    probabilities, fingerprints = held_out_probabilities(
        texts, is_spam, Resources(jobs, progress), seed=seed
    )
    belief = np.where(is_spam, probabilities, 1 - probabilities)
    has_conflict = np.isin(fingerprints, fingerprints[is_spam]) & np.isin(
        fingerprints, fingerprints[~is_spam]
    )
    has_conflict &= fingerprints != BLANK
    rows = _worth_a_look(belief, has_conflict, fingerprints).nonzero()[0]
    return [
        Suspect(
            row,
            source=dataset.source(row),
            text=as_it_came(dataset.messages[row], texts[row]),
            label="spam" if is_spam[row] else "ham",
            probability=float(probabilities[row]),
            conflict=bool(has_conflict[row]),
        )
        for row in rows[belief[rows].argsort(kind="stable")].tolist()
    ]


def _worth_a_look(belief: Floats, has_conflict: Flags, fingerprints: Fingerprints) -> Flags:
    """Of a conflict's believed copies, one is enough to show it."""
    wanted = belief < 0.5
    believed = (has_conflict & ~wanted).nonzero()[0]
    wanted[believed[np.unique(fingerprints[believed], return_index=True)[1]]] = True
    return wanted
