"""How much to hold out: only as much as calibration needs, since each part costs a fit."""

import math
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Fingerprints, Flags, Indices, Parts
from spamlogit.training.splits import Groups
from spamlogit.training.vectoriser import Corpus

FOLDS = 5
# Enough is this many distinct messages of each class, and either so many messages or characters.
ENOUGH_IN_CLASS, ENOUGH_MESSAGES, ENOUGH_CHARS = 200, 5_000, 2_500_000
ENOUGH_BLOCKED_HAM = 30  # to set a threshold by
LARGEST_HOLD_OUT = 1 / 3  # a model of less than the rest would be unlike the final one
USUAL_SHARE, MOST_USUAL_MESSAGES = 0.1, 50_000


class Plan(NamedTuple):
    held: list[Flags]  # for each fit, the messages that it leaves out
    part_of: Parts  # each part is judged under the tuning that the others give
    campaigns: Fingerprints | None = None  # of the `held_rows`
    is_fair: bool = True  # or else near copies meet across the parts

    @property
    def held_rows(self) -> Indices:
        return np.concatenate([held.nonzero()[0] for held in self.held])

    @classmethod
    def of_folds(cls, fold_of: Parts, count: int) -> "Plan":
        return cls([fold_of == fold for fold in range(count)], fold_of)


def validation_plan(corpus: Corpus, groups: Groups, target_fpr: float | None) -> Plan:
    count = len(corpus.texts)
    share = max(
        min(USUAL_SHARE, MOST_USUAL_MESSAGES / count),
        ENOUGH_IN_CLASS / groups.smaller_class,
        min(ENOUGH_MESSAGES / count, ENOUGH_CHARS / int(corpus.lengths.sum())),
        ENOUGH_BLOCKED_HAM / target_fpr / groups.ham_count if target_fpr else 0,
    )
    fold_of = groups.folds(FOLDS).astype(np.int8)  # it stays in memory through the fits
    if share <= LARGEST_HOLD_OUT:
        return Plan([groups.hold_out(share)], fold_of)
    return Plan.of_folds(fold_of, math.ceil(min(share, 1) * FOLDS))
