"""Which messages each fresh model trains on, and which it scores."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Fingerprints, Flags, Floats, Indices
from spamlogit.base.errors import SpamlogitError, counted, parameter


class Split(NamedTuple):
    known: Flags
    held: Flags

    @classmethod
    def around(cls, held: Flags) -> "Split":
        return cls(~held, held)

    def without_copies(self, campaigns: Fingerprints) -> "Split":
        """A near copy in another group or period must not give the answer away."""
        return Split(self.known & ~np.isin(campaigns, campaigns[self.held]), self.held)


def by_group(groups: Sequence[str], folds: int, seed: int) -> list[Split]:
    """The largest group first, each into the emptiest fold."""
    group_of, sizes = _numbered(groups, needed=folds, asked=parameter("cv", folds), seed=seed)
    fold_of, loads = np.empty(len(sizes), np.intp), [(0, fold) for fold in range(folds)]
    for group in (-sizes).argsort(kind="stable").tolist():
        load, fold_of[group] = loads[0]
        heapq.heapreplace(loads, (load + int(sizes[group]), int(fold_of[group])))
    return [Split.around(fold_of[group_of] == fold) for fold in range(folds)]


def group_hold_out(groups: Sequence[str], share: float, seed: int) -> Split:
    group_of, sizes = _numbered(groups, needed=2, asked=parameter("test_size"), seed=seed)
    last = np.abs(sizes.cumsum()[:-1] - share * len(groups)).argmin()
    return Split.around(group_of <= last)


def _numbered(
    groups: Sequence[str], *, needed: int, asked: str, seed: int
) -> tuple[Indices, Indices]:
    """Each message's group, numbered in an order that the seed sets, and each group's size."""
    names = sorted(set(groups))
    if len(names) < needed:
        raise SpamlogitError(
            f"{asked} needs {needed:,} groups, to keep each on one side, but "
            f"{parameter('group_by')} gives {counted(len(names), 'group')}"
        )
    numbers = dict(zip(names, np.random.default_rng(seed).permutation(len(names)), strict=True))
    group_of = np.array([numbers[name] for name in groups])
    return group_of, np.bincount(group_of)


def by_time(seconds: Floats, shares: Sequence[float]) -> list[Split]:
    """A period begins at each of those shares of the messages. Equal times stay together."""
    starts = period_starts(seconds, shares)
    if len(starts) < len(shares):
        raise SpamlogitError(
            f"{parameter('by_time')} needs {len(shares) + 1:,} periods, but the dates are too "
            f"much alike ({counted(len(np.unique(seconds)), 'distinct one')})"
        )
    ends = [*starts[1:], np.inf]
    return [
        Split(seconds < start, (seconds >= start) & (seconds < end))
        for start, end in zip(starts, ends, strict=True)
    ]


def period_starts(seconds: Floats, shares: Sequence[float]) -> list[float]:
    """After the first period. There are fewer if the times do not allow so many."""
    times, counts = np.unique(seconds, return_counts=True)
    before, first = counts.cumsum() - counts, 1
    starts: list[float] = []
    for share in shares[: len(times) - 1]:
        last = max(len(times) - (len(shares) - len(starts)), first)  # leaves a time for each
        first += int(np.abs(before[first : last + 1] - share * len(seconds)).argmin()) + 1
        starts.append(float(times[first - 1]))
    return starts
