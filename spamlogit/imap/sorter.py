"""One pass over the account: it learns from the user's moves, judges new mail, and moves spam.

Each step does its work first and notes that afterwards. After a kill the work is done again, which
is harmless, since learning twice is learning once.
"""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from spamlogit.base import times
from spamlogit.imap.arrivals import Arrival, Circumstances, arrival_of
from spamlogit.imap.connection import Connection, Declined, Opened, Sighting
from spamlogit.imap.folders import INBOX, Folders
from spamlogit.imap.moves import Mover
from spamlogit.journal import mailbox, people
from spamlogit.journal.journal import fact, set_fact
from spamlogit.journal.mailbox import Cursor, Mail, Move, Place
from spamlogit.report.mailbox import Event, Tally
from spamlogit.service.filter import Filter
from spamlogit.service.verdicts import Taught, Verdict

# How many of a folder's newest mails are looked at.
NEWEST_IN_INBOX, NEWEST_IN_JUNK, NEWEST_SENT, NEWEST_ELSEWHERE = 50_000, 10_000, 5_000, 2_000
NEWEST_WHEN_RENUMBERED = 1_000
TEACHER = "imap"
# The journal's facts.
FIRST_RUN, JUNK_FOLDER, NEWEST_ARRIVAL = "mailbox_first_run", "mailbox_junk", "mailbox_newest"


class _Junk(NamedTuple):
    """As a pass has found it."""

    folder: Opened
    uids: frozenset[int]
    arrivals: list[Sighting]
    is_renumbered: bool
    has_lost_unseen_mail: bool


@dataclass(kw_only=True)
class Sorter:
    connection: Connection
    spam_filter: Filter
    is_dry_run: bool
    tally: Tally
    tell: Callable[[Event], None]

    def __post_init__(self) -> None:
        self._journal = self.spam_filter.require_journal("`imap`").journal
        self._mover = Mover(self.connection, self._journal)
        self._weighed: set[Move] = set()  # whose mail this run has judged

    def sort(self, folders: Folders) -> Cursor:
        """Returns how far the inbox has been read."""
        self._folders, must_look_again = folders, True
        while must_look_again:
            with self._journal.reading() as db:
                self._cursors = mailbox.cursors(db)
            self._note_sent_mail()
            junk = self._look_at_junk()
            self._go_through_the_inbox(junk)
            has_junk_changed_meanwhile = self._look_for_rescues_elsewhere(junk)
            must_look_again = self._move_spam() or has_junk_changed_meanwhile
        return self._cursors[INBOX]

    def _note_sent_mail(self) -> None:
        for name in self._folders.sent:
            with contextlib.suppress(Declined):  # it may be someone else's, or just deleted
                folder = self.connection.open(name)
                since = self._cursors.get(name)
                uids = self.connection.newest_uids(folder, most=NEWEST_SENT, since=since)
                marks = {m for e in self.connection.sent_headers(uids) for m in e.sent_marks}
                if marks:
                    with self._journal.writing() as db:
                        people.note_sent(db, marks, user=None, time=times.now())
                self._advance({name: folder.past(uids)})

    def _look_at_junk(self) -> _Junk:
        folder = self.connection.open(self._folders.junk)
        uids = self.connection.newest_uids(folder, most=NEWEST_IN_JUNK)
        with self._journal.reading() as db:
            is_familiar = fact(db, JUNK_FOLDER) == folder.name
        if not is_familiar:
            self._take_stock_of_junk(folder, uids)
        since = self._cursors[folder.name]
        if since.validity != folder.cursor.validity:
            return _Junk(folder, frozenset(uids), self.connection.sightings(uids), True, False)
        new = [uid for uid in uids if uid >= since.next_uid]
        has_gap = len(new) < folder.cursor.next_uid - since.next_uid
        return _Junk(folder, frozenset(uids), self.connection.sightings(new), False, has_gap)

    def _take_stock_of_junk(self, folder: Opened, uids: list[int]) -> None:
        """What is in it at first sight teaches nothing."""
        there = [
            Mail(s.identity, Place.JUNK, s.arrived, s.uid) for s in self.connection.sightings(uids)
        ]
        self._cursors |= self._ends_of_ordinary_folders() | {folder.name: folder.past(uids)}
        with self._journal.writing() as db:
            mailbox.forget_junk(db)
            mailbox.set_mails(db, there)
            mailbox.set_cursors(db, self._cursors)
            set_fact(db, JUNK_FOLDER, folder.name)

    def _go_through_the_inbox(self, junk: _Junk) -> None:
        inbox, since = self.connection.open(INBOX), self._cursors[INBOX]
        is_renumbered = since.validity != inbox.cursor.validity
        most = NEWEST_WHEN_RENUMBERED if is_renumbered else NEWEST_IN_INBOX
        uids = self.connection.newest_uids(inbox, most=most, since=since)
        sightings = self.connection.sightings(uids)
        if is_renumbered:
            self._mover.renumber(sightings, junk_next_uid=junk.folder.cursor.next_uid)

        # One that is new in both is in the middle of a copy and a delete, nobody knows which way.
        known = self._known(junk.arrivals)
        unknown_in_junk = {s.identity for s in junk.arrivals} - known.keys()
        in_both = unknown_in_junk.intersection(s.identity for s in sightings)
        self._learn_from_junk(junk, known, besides=in_both)
        if junk.arrivals:
            self.connection.open(INBOX)
        self._mover.settle_begun(junk_next_uid=junk.folder.cursor.next_uid)

        sightings = [s for s in sightings if s.identity not in in_both]
        by_arrival = self._by_arrival(sightings, junk, is_renumbered=is_renumbered)
        self._teach(by_arrival[Arrival.RESCUED], Place.RESCUED)
        self._judge(by_arrival[Arrival.DELIVERED])
        if sightings:
            with self._journal.writing(is_durable=False) as db:
                newest = min(max(s.arrived for s in sightings), times.now())
                set_fact(db, NEWEST_ARRIVAL, max(fact(db, NEWEST_ARRIVAL), newest))
        self._advance({INBOX: inbox.past(uids)})

    def _learn_from_junk(self, junk: _Junk, known: dict[bytes, Mail], besides: set[bytes]) -> None:
        begun = [move for move in self._mover.due() if move.junk_uid_from is not None]
        no_lesson = besides.union(move.identity for move in begun)
        for mail in known.values():
            if mail.place is Place.JUNK or (junk.is_renumbered and mail.junk_uid is not None):
                no_lesson.add(mail.identity)
        if junked := [s for s in junk.arrivals if s.identity not in no_lesson]:
            self.connection.open(junk.folder.name)
            self._teach(junked, Place.JUNK)
        if rest := [s for s in junk.arrivals if s.identity in no_lesson]:
            with self._journal.writing() as db:
                mailbox.set_mails(db, [_in_junk(s, known.get(s.identity)) for s in rest])
                if junk.is_renumbered:
                    mailbox.set_moves(db, [move._replace(junk_uid_from=0) for move in begun])
        self._advance({junk.folder.name: junk.folder.past(junk.uids)})

    def _by_arrival(
        self, sightings: Sequence[Sighting], junk: _Junk, *, is_renumbered: bool
    ) -> dict[Arrival, list[Sighting]]:
        with self._journal.reading() as db:
            now = Circumstances(
                junk_uids=junk.uids,
                has_junk_lost_unseen_mail=junk.has_lost_unseen_mail,
                is_renumbered=is_renumbered,
                first_run=fact(db, FIRST_RUN),
                newest_arrival=fact(db, NEWEST_ARRIVAL),
            )
        known, by_arrival = self._known(sightings), {kind: list[Sighting]() for kind in Arrival}
        for sighting in sightings:
            by_arrival[arrival_of(sighting, known.get(sighting.identity), now)].append(sighting)
        return by_arrival

    def _teach(self, sightings: Sequence[Sighting], place: Place) -> None:
        """They are in the open folder, where the user has put them."""
        is_spam = place is Place.JUNK
        for batch in filter(None, self.connection.mails(sightings)):
            known = self._known([sighting for sighting, _ in batch])
            mails = [_moved(s, known.get(s.identity), place) for s, _ in batch]
            given = [Taught(raw, mail.verdict) for (_, raw), mail in zip(batch, mails, strict=True)]
            self.spam_filter.teach_all(given, [is_spam] * len(given), by=TEACHER)
            with self._journal.writing() as db:
                mailbox.set_mails(db, mails)
            self.tally.learned += len(given)
            self.tell(Event("learned", label="spam" if is_spam else "ham", mails=len(given)))

    def _judge(self, sightings: Sequence[Sighting]) -> None:
        for batch in self.connection.mails(sightings):
            for sighting, raw in batch:
                with self._journal.reading() as db:
                    id = mailbox.orphaned_verdict(db, sighting.identity, raw)
                if id is None:
                    (verdict,) = self.spam_filter.judge_all([raw])
                else:
                    verdict = self._unrecorded_verdict(raw)._replace(id=id)
                move = Move(sighting.uid, sighting.identity)
                with self._journal.writing(is_durable=False) as db:
                    mail = Mail(sighting.identity, Place.KEPT, sighting.arrived, None, verdict.id)
                    mailbox.set_mails(db, [mail])
                    mailbox.set_moves(db, [move] if verdict.is_spam else [])
                self.tally.judged += 1
                if verdict.is_spam:
                    self._note_spam(move, raw, verdict.id)

    def _look_for_rescues_elsewhere(self, junk: _Junk) -> bool:
        """Only when Junk has changed, since there may be many folders. True if it has again."""
        with self._journal.reading() as db:
            left = [m for m in mailbox.last_seen_in_junk(db) if m.junk_uid not in junk.uids]
        if not (left or junk.arrivals):
            return False
        # Even if none has left: a copy that is elsewhere already must not later pass for a rescue.
        ends = self._ends_of_ordinary_folders()
        sought = {mail.identity for mail in left if mail.place is Place.JUNK}
        for name in [name for name in ends if sought and ends[name] != self._cursors.get(name)]:
            with contextlib.suppress(Declined):
                folder, since = self.connection.open(name), self._cursors.get(name)
                uids = self.connection.newest_uids(folder, most=NEWEST_ELSEWHERE, since=since)
                found = [s for s in self.connection.sightings(uids) if s.identity in sought]
                self._teach(found, Place.RESCUED)
                sought -= {sighting.identity for sighting in found}
        with self._journal.writing() as db:
            now = mailbox.mails(db, (mail.identity for mail in left)).values()
            mailbox.set_mails(db, map(_out_of_junk, now))
        again = self.connection.newest_uids(
            self.connection.open(junk.folder.name), most=NEWEST_IN_JUNK
        )
        if junk.uids != set(again):
            return True
        self._advance(ends)
        return False

    def _move_spam(self) -> bool:
        """Whether it has moved any."""
        self._weigh_again([move for move in self._mover.due() if move not in self._weighed])
        if self.is_dry_run or not (due := self._mover.due()):
            return False
        before = self.tally.moved
        for mail in self._mover.carry_out(due, self._folders.junk):
            self.tally.moved += 1
            self.tell(Event("moved", verdict=mail.verdict, folder=self._folders.junk))
        self._weighed.intersection_update(self._mover.due())
        return self.tally.moved > before

    def _weigh_again(self, moves: Sequence[Move]) -> None:
        """Those that a dry run has left, since a lesson or a rule may have cleared them."""
        if not (moves := [move for move in moves if move.junk_uid_from is None]):
            return
        self.connection.open(INBOX)
        there = {sighting: move for move, sighting in self._mover.still_there(moves).items()}
        known = self._known(list(there))
        for batch in self.connection.mails(list(there)):
            for sighting, raw in batch:
                self.tally.judged += 1
                if self._unrecorded_verdict(raw).is_spam:
                    self._note_spam(there[sighting], raw, known[sighting.identity].verdict)
        self._mover.drop([move for move in moves if move not in self._weighed])

    def _unrecorded_verdict(self, raw: bytes) -> Verdict:
        (verdict,) = self.spam_filter.judge_all([raw], is_trial=True)
        return verdict

    def _note_spam(self, move: Move, raw: bytes, verdict: int | None) -> None:
        self._weighed.add(move)
        if self.is_dry_run:
            self.tally.would_move += 1
            self.tell(Event("would move", verdict=verdict, folder=self._folders.junk, raw=raw))

    def _ends_of_ordinary_folders(self) -> dict[str, Cursor]:
        ends = {}
        for name in self._folders.ordinary:
            with contextlib.suppress(Declined):
                ends[name] = self.connection.end_of(name)
        return ends

    def _known(self, sightings: Sequence[Sighting]) -> dict[bytes, Mail]:
        with self._journal.reading() as db:
            return mailbox.mails(db, (sighting.identity for sighting in sightings))

    def _advance(self, cursors: dict[str, Cursor]) -> None:
        if changed := {n: new for n, new in cursors.items() if new != self._cursors.get(n)}:
            with self._journal.writing(is_durable=False) as db:
                mailbox.set_cursors(db, changed)
            self._cursors |= changed


def _moved(sighting: Sighting, known: Mail | None, place: Place) -> Mail:
    mail = known or Mail(sighting.identity, place, sighting.arrived)
    junk_uid = sighting.uid if place is Place.JUNK else mail.junk_uid
    return mail._replace(place=place, arrived=sighting.arrived, junk_uid=junk_uid)


def _in_junk(sighting: Sighting, known: Mail | None) -> Mail:
    """One that was rescued by copying stays rescued."""
    mail = _moved(sighting, known, Place.JUNK)
    return mail._replace(place=Place.RESCUED) if known and known.place is Place.RESCUED else mail


def _out_of_junk(mail: Mail) -> Mail:
    place = Place.GONE if mail.place is Place.JUNK else mail.place
    return mail._replace(place=place, junk_uid=None)
