"""Stratified splits that keep the copies of a message together."""

from typing import NamedTuple

import numpy as np

from spamlogit.arrays import Fingerprints, Flags, Indices
from spamlogit.features.fingerprints import scramble


class Duplicates(NamedTuple):
    copies: int  # messages that repeat an earlier one
    conflicts: int  # distinct messages that carry both labels


class Groups:
    """Messages grouped by fingerprint, in an order that the seed sets and the file does not."""

    def __init__(self, fingerprints: Fingerprints, is_spam: Flags, seed: int) -> None:
        shuffled = scramble(fingerprints ^ scramble(np.array([seed], np.uint64)))
        _, self._group_of, self._sizes = np.unique(
            shuffled, return_inverse=True, return_counts=True
        )
        spam = np.bincount(self._group_of, weights=is_spam)
        self._is_spam = 2 * spam >= self._sizes
        self.spam_count = int(self._is_spam.sum())
        self.ham_count = len(self._sizes) - self.spam_count
        self.smaller_class = min(self.spam_count, self.ham_count)
        conflicts = int(((spam > 0) & (spam < self._sizes)).sum())
        self.duplicates = Duplicates(len(is_spam) - len(self._sizes), conflicts)

    def folds(self, count: int) -> Indices:
        """The fold of each message. Each class is dealt round, large groups first."""
        fold_of = np.empty(len(self._sizes), np.intp)
        fold_of[np.lexsort((-self._sizes, self._is_spam))] = np.arange(len(fold_of)) % count
        return fold_of[self._group_of]

    def hold_out(self, share: float) -> Flags:
        """Marks about this share of each class: one group at least, and never all."""
        held = np.zeros(len(self._sizes), bool)
        for members in self._is_spam.nonzero()[0], (~self._is_spam).nonzero()[0]:
            running = self._sizes[members].cumsum()
            nearest = np.abs(running[:-1] - share * running[-1]).argmin()
            held[members[: nearest + 1]] = True
        return held[self._group_of]
