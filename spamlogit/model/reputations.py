"""What the lessons on a sender's earlier messages say of the next one.

It is counted and not fitted, so that a user can know it. A rescue passes. Three reports block,
unless honest people may share that key, or anyone can type it: then they only raise the score.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamlogit.base.arrays import Fingerprints, Floats, Indices
from spamlogit.model.score import Terms
from spamlogit.senders.clues import Clues, Identities, Identity, Weight

# One for each lesson on a message that has a sender. `blame.py` explains the last three.
SENDER = np.dtype(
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
IP = np.dtype([("is_ip_shared", "?")])  # when it was reported
SENDER_RECORD = np.dtype(SENDER.descr + IP.descr)
SenderRecords = NDArray[np.void]

# The log-odds that an identity gets for so many lessons in a row. The last stands for any more.
BLOCKED = 20.0  # more than any words make up for
FOR_REPORTS = 0.0, 1.5, 3.0, BLOCKED
ON_A_KIND = 3.0  # for three on a proven sender, and as much again as they lacked of the threshold
FOR_A_RESCUED_ADDRESS = -5.0  # and as much again as its last message was past the threshold
FOR_RESCUES = 0.0, -1.0, -2.0, -4.0  # of a site or an IP, which a spammer may borrow
# Reports take a message this far past the threshold at most: to Junk, and not to a rejection.
JUNKED = 5.0
# What anyone can type takes a text to this far below the threshold, or else only this much higher.
LEEWAY, NUDGE = 0.75, 1.0
SURELY_HAM = -2.0  # log-odds


class Reputation(NamedTuple):
    """What the lessons on one identity come to."""

    label: str
    weight: float
    may_decide: bool


def most_raise(text: float, *, edge: float) -> float:
    """Returns the most that is added for what anyone can type. `edge` is the threshold's."""
    return max(edge - LEEWAY - text, NUDGE)


class Ceiling(NamedTuple):
    """Lessons on any message may raise a mail to here, and no further."""

    log_odds: float
    reason: str


def ceiling_for(clues: Clues, reputations: Sequence[Reputation], *, edge: float) -> Ceiling:
    """Phishing has the words of a real notice, and differs only in who sends it.

    So what is learnt from it must not block a sender who is who it says, and whom nobody reported.
    """
    if clues.is_who_it_says and not any(each.weight > 0 for each in reputations):
        return Ceiling(SURELY_HAM, "reports on other mail spare a proven sender")
    return Ceiling(edge + JUNKED if clues.is_of_mail else math.inf, "reports alone reject no mail")


def as_reasons(
    reputations: Sequence[Reputation], *, text: float, header: float, edge: float
) -> list[tuple[str, float]]:
    """Returns their weights, with the reports cut down to what they may do to that message.

    `text` is its text's term, and `header` the sum of its sender's and its relations'.
    """
    reported = sum(max(each.weight, 0) for each in reputations)
    rescued = sum(min(each.weight, 0) for each in reputations)
    room = edge + JUNKED - (text + header + rescued)
    if not any(each.may_decide and each.weight > 0 for each in reputations):
        room = min(room, most_raise(text, edge=edge) - max(header, 0))
    share = min(max(room, 0) / reported, 1) if reported else 0
    found = ((label, weight * share if weight > 0 else weight) for label, weight, _ in reputations)
    return [(label, weight) for label, weight in found if weight]


class Reputations:
    def __init__(self, records: SenderRecords) -> None:
        self.records = records  # oldest first

    def reasons(
        self,
        senders: Sequence[Clues | None],
        terms: Terms,
        *,
        edge: float,
        untaught: Callable[[list[int]], Floats],
    ) -> list[list[tuple[str, float]]]:
        """Returns the reasons of this term, for each row of the other terms.

        `untaught` gives the log-odds that some rows have without any lesson. No ceiling cuts those.
        """
        reasons: list[list[tuple[str, float]]] = [[] for _ in senders]
        by_sender: dict[int, list[Reputation]] = {}  # the views of one mail have the same sender
        headers, totals = terms.sender + terms.relations, terms.trained
        exceeded: dict[int, Ceiling] = {}
        for row, clues in enumerate(senders):
            if clues is None:
                continue
            if (reputations := by_sender.get(id(clues))) is None:
                reputations = by_sender[id(clues)] = self.of(clues)
            if reputations:
                text, header = float(terms.text[row]), float(headers[row])
                reasons[row] = as_reasons(reputations, text=text, header=header, edge=edge)
            if totals[row] > (ceiling := ceiling_for(clues, reputations, edge=edge)).log_odds:
                exceeded[row] = ceiling
        before = untaught(list(exceeded)).tolist() if exceeded else []
        for (row, ceiling), was in zip(exceeded.items(), before, strict=True):
            if (cut := max(was, ceiling.log_odds) - float(totals[row])) < 0:
                reasons[row].append((ceiling.reason, cut))
        return reasons

    def of(self, clues: Clues) -> list[Reputation]:
        """Returns that of each identity that has lessons."""
        address, *others = clues.identities
        found = [
            _reputation_of(identity, lessons, is_address=identity is address)
            for identity in (address, *others)
            if len(lessons := self._lessons_on(identity))
        ]
        if found and found[0].label == address.label and found[0].weight < 0:
            return [each for each in found if each.weight < 0]  # whoever else shares their IP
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


def _reputation_of(identity: Identity, lessons: SenderRecords, *, is_address: bool) -> Reputation:
    is_spam, distances = lessons["is_spam"], lessons["distance"]  # both (lessons,)
    others = np.flatnonzero(is_spam != is_spam[-1])
    in_a_row = len(is_spam) - 1 - int(others[-1]) if len(others) else len(is_spam)
    if is_spam[-1]:
        weight = _for_count(FOR_REPORTS, in_a_row)
    elif is_address:
        weight = FOR_A_RESCUED_ADDRESS - max(float(distances[-1]), 0)
    else:
        weight = _for_count(FOR_RESCUES, in_a_row)
    if weight == BLOCKED and identity.weight is Weight.ON_ITS_KIND:
        weight = ON_A_KIND + min(max(-float(distances[-in_a_row:].min()), 0), BLOCKED)
    # Ham shows that honest people share an IP, and two reports do not yet show that none do.
    is_shared = len(others) or lessons["is_ip_shared"][-1]
    is_one_persons = is_address or (weight == BLOCKED and not is_shared)
    return Reputation(
        identity.label, weight, identity.weight is not Weight.RAISES and is_one_persons
    )


def _for_count(by_count: tuple[float, ...], count: int) -> float:
    return by_count[min(count, len(by_count) - 1)]
