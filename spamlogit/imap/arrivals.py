"""Why a mail has turned up in a watched folder. To IMAP, every way there is a new UID."""

from collections.abc import Container
from dataclasses import dataclass
from enum import Enum, auto

from spamlogit.base import times
from spamlogit.imap.connection import Sighting
from spamlogit.journal.mailbox import Mail, Place


class Arrival(Enum):
    DELIVERED = auto()  # it is judged
    RESCUED = auto()  # it teaches ham
    PUT_THERE = auto()  # by the user, from elsewhere; or it was there before. It is left alone


@dataclass(frozen=True, kw_only=True)
class Circumstances:
    in_junk: Container[tuple[str | None, int | None]]  # each mail there, by its folder and UID
    has_junk_lost_unseen_mail: bool  # one came and went between two passes
    is_renumbered: bool  # the folder, so that all its mail seems new
    first_run: int
    newest_arrival: int  # of those seen in the inbox so far


def arrival_of(sighting: Sighting, known: Mail | None, now: Circumstances) -> Arrival:
    if known is None:
        return Arrival.PUT_THERE if _has_been_around(sighting, now) else Arrival.DELIVERED
    # A spam can be delivered twice, and that must not pass for a rescue.
    is_same_delivery = sighting.arrived == known.arrived
    if known.place is Place.JUNK and (known.junk_folder, known.junk_uid) not in now.in_junk:
        return Arrival.RESCUED
    if known.place is Place.RESCUED or now.is_renumbered:
        return Arrival.PUT_THERE
    if not is_same_delivery:
        return Arrival.DELIVERED
    # It has been copied from Junk, and may yet be deleted there; or it is back from the trash.
    return Arrival.PUT_THERE if known.place is Place.KEPT else Arrival.RESCUED


def _has_been_around(sighting: Sighting, now: Circumstances) -> bool:
    if now.is_renumbered and sighting.arrived < now.newest_arrival:
        return True
    is_old = sighting.arrived < now.first_run - times.DAY  # the server's clock is not ours
    return sighting.is_read and (is_old or now.has_junk_lost_unseen_mail)
