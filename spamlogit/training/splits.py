"""Stratified splits that keep the copies of a message together."""

from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Fingerprints, Flags, Parts
from spamlogit.base.errors import SpamlogitError, counted, parameter
from spamlogit.features.fingerprints import scramble


def check_classes(is_spam: Flags) -> None:
    if not len(is_spam):
        raise SpamlogitError("there are no messages to train on")
    if is_spam.all() or not is_spam.any():
        raise SpamlogitError(
            f"only one class: every message is {'spam' if is_spam[0] else 'ham'}, and both spam "
            f"and ham are needed; add the other class, or check {parameter('labels')}"
        )


class Duplicates(NamedTuple):
    copies: int  # messages that repeat an earlier one
    conflicts: int  # distinct messages that carry both labels


class Groups:
    """Messages grouped by fingerprint, in an order that the seed sets and the file does not."""

    def __init__(self, fingerprints: Fingerprints, is_spam: Flags, seed: int) -> None:
        # In steps, and in 32 bits: `np.unique` would take 60 bytes a message.
        shuffled = scramble(fingerprints ^ scramble(np.array([seed], np.uint64)))
        order = shuffled.argsort()
        shuffled.sort()
        is_first = np.append(True, shuffled[1:] != shuffled[:-1])
        del shuffled
        self._group_of = np.empty(len(order), np.int32)
        self._group_of[order] = is_first.cumsum(dtype=np.int32) - 1
        spam_in_order = is_spam[order]
        del order
        starts = is_first.nonzero()[0]
        self._sizes = np.diff(starts.astype(np.int32), append=np.int32(len(is_spam)))
        spam = np.add.reduceat(spam_in_order, starts, dtype=np.int32)
        self._is_spam = 2 * spam >= self._sizes
        self.spam_count = int(self._is_spam.sum())
        self.ham_count = len(self._sizes) - self.spam_count
        self.smaller_class = min(self.spam_count, self.ham_count)
        conflicts = int(((spam > 0) & (spam < self._sizes)).sum())
        self.duplicates = Duplicates(len(is_spam) - len(self._sizes), conflicts)

    @property
    def caveat(self) -> str:
        """For a message that gives the counts of the classes, which conflicts make look wrong."""
        if not (conflicts := self.duplicates.conflicts):
            return ""
        return (
            f" (of {counted(conflicts, 'text')} with both labels, each counts for one class only)"
        )

    def check_labels_differ(self) -> None:
        if self.duplicates.conflicts == len(self._sizes) and not self.smaller_class:
            raise SpamlogitError(
                "every text is labelled both spam and ham, so nothing tells the classes apart; "
                f"check {parameter('texts')}, and that no file is given as both classes"
            )

    def folds(self, count: int) -> Parts:
        """The fold of each message. Each class is dealt round, large groups first."""
        fold_of = np.empty(len(self._sizes), np.int32)
        fold_of[np.lexsort((-self._sizes, self._is_spam))] = (
            np.arange(len(fold_of), dtype=np.int32) % count
        )
        return fold_of[self._group_of]

    def hold_out(self, share: float) -> Flags:
        """Marks about this share of each class: one group at least, and never all."""
        held = np.zeros(len(self._sizes), bool)
        for members in self._is_spam.nonzero()[0], (~self._is_spam).nonzero()[0]:
            goal = share * self._sizes[members].sum()
            # A campaign that is more than the whole share comes last, so that it is trained on.
            members = members[(self._sizes[members] > goal).argsort(kind="stable")]
            running = self._sizes[members].cumsum(dtype=np.int32)
            near = running[:-1][: running.searchsorted(int(goal)) + 2]
            nearest = np.abs(near - goal).argmin()
            held[members[: nearest + 1]] = True
        return held[self._group_of]
