"""What the lessons on a sender's earlier messages say of the next one.

It is counted and not fitted, so that a user can know it: three reports block, and a rescue passes.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from spamlogit.base.arrays import Fingerprints, Indices
from spamlogit.senders.clues import Clues, Identities, Identity

# One for each lesson on a message that has a sender. `blame.py` explains the last three fields.
SENDER_RECORD = np.dtype(
    [
        ("key", "<u8"),
        ("identities", "<u8", len(Identities._fields)),
        ("is_spam", "?"),
        ("distance", "<f4"),  # of the message's log-odds from the threshold, before any lesson
        ("fingerprint", "<u8"),
        ("is_innocent", "?"),
        ("is_excused", "?"),
    ]
)
SenderRecords = NDArray[np.void]

# The log-odds that an identity gets for so many lessons in a row. The last stands for any more.
BLOCKED = 20.0  # more than any words make up for
FOR_REPORTS = 0.0, 1.5, 3.0, BLOCKED
FOR_A_RESCUED_ADDRESS = -5.0  # and as much again as its last message was past the threshold
FOR_RESCUES = 0.0, -1.0, -2.0, -4.0  # of a site or an IP, which a spammer may borrow
# A rescue shows that honest people may share a site or an IP, so it then takes more reports.
MORE_REPORTS_FOR_A_RESCUE = 3


class Reputations:
    def __init__(self, records: SenderRecords) -> None:
        self.records = records  # oldest first

    def of(self, clues: Clues) -> list[tuple[str, float]]:
        """Returns the label and log-odds of each identity that has lessons."""
        address, *others = clues.identities
        found = [
            (identity.label, _log_odds(lessons, is_address=identity is address))
            for identity in (address, *others)
            if len(lessons := self._lessons_on(identity))
        ]
        if dict(found).get(address.label, 0) < 0:
            found = [pair for pair in found if pair[1] < 0]  # whoever else shares their IP
        return found

    def _lessons_on(self, identity: Identity) -> SenderRecords:
        """Returns them oldest first."""
        if not identity.value:
            return self.records[:0]
        (ascending, order), wanted = self._by_identity, np.uint64(identity.hash)
        places = order[ascending.searchsorted(wanted) : ascending.searchsorted(wanted, "right")]
        return self.records[places // len(Identities._fields)]

    @cached_property
    def _by_identity(self) -> tuple[Fingerprints, Indices]:
        """All their hashes in ascending order, and where each stood."""
        hashes = self.records["identities"].ravel()
        order = hashes.argsort(kind="stable")
        return hashes[order], order


def _log_odds(lessons: SenderRecords, *, is_address: bool) -> float:
    is_spam = lessons["is_spam"]
    others = np.flatnonzero(is_spam != is_spam[-1])
    in_a_row = len(is_spam) - 1 - int(others[-1]) if len(others) else len(is_spam)
    if is_address and not is_spam[-1]:
        return FOR_A_RESCUED_ADDRESS - max(float(lessons["distance"][-1]), 0)
    if not is_spam[-1]:
        return _for_count(FOR_RESCUES, in_a_row)
    excused = 0 if is_address else MORE_REPORTS_FOR_A_RESCUE * len(others)
    return _for_count(FOR_REPORTS, max(in_a_row - excused, 0))


def _for_count(by_count: tuple[float, ...], count: int) -> float:
    return by_count[min(count, len(by_count) - 1)]
