"""One pass over the account: it learns from the user's moves, judges new mail, and moves spam.

Each step does its work first and notes that afterwards. After a kill the work is done again, which
is harmless, since learning twice is learning once.
"""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from spamlogit.base import times
from spamlogit.imap.arrivals import Arrival, Circumstances, arrival_of
from spamlogit.imap.connection import Connection, Declined, Sighting
from spamlogit.imap.cursors import (
    ALSO_WATCHED,
    FIRST_RUN,
    JUNK_FOLDER,
    NEWEST_ARRIVAL,
    OTHER_JUNK,
    Cursors,
    names_in,
    set_names,
)
from spamlogit.imap.folders import INBOX, Folders
from spamlogit.imap.junk import Junk, has_changed, look_at_junk
from spamlogit.imap.lessons import TEACHER, Teacher, placed
from spamlogit.imap.marks import Marks
from spamlogit.imap.moves import Mover
from spamlogit.journal import lessons, mailbox, people, verdicts
from spamlogit.journal.errors import NoSuchEntry
from spamlogit.journal.journal import fact, set_fact
from spamlogit.journal.mailbox import Cursor, Mail, Move, Place
from spamlogit.report.mailbox import Event, Tally
from spamlogit.service.filter import Filter
from spamlogit.service.verdicts import Verdict

# How many of a folder's newest mails are looked at.
NEWEST_IN_INBOX, NEWEST_SENT, NEWEST_ELSEWHERE = 50_000, 5_000, 2_000
NEWEST_WHEN_RENUMBERED = 1_000
EMPTIED_FROM = 3  # mails that leave nothing behind in Junk have been thrown out, not rescued
LAST_CORRECTION = "mailbox_last_correction"  # a fact in the journal: the last lesson looked at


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
        self._teacher = Teacher(
            connection=self.connection,
            spam_filter=self.spam_filter,
            tally=self.tally,
            tell=self.tell,
        )
        self._marks = Marks(self.connection, self._journal, self._teacher)
        self._weighed: set[Move] = set()  # whose mail this run has judged

    def sort(self, folders: Folders) -> Cursor:
        """Returns how far the inbox has been read."""
        self._folders, must_look_again = folders, True
        while must_look_again:
            self._cursors = Cursors(self._journal)
            self._begin_to_watch()
            self._note_sent_mail()
            junk = look_at_junk(self.connection, self._journal, self._cursors, folders)
            self._go_through_the_watched(junk)
            has_junk_changed_meanwhile = self._look_for_rescues_elsewhere(junk)
            self._note_the_trash()
            has_brought_back = self._follow_corrections()
            must_look_again = self._move_spam() or has_brought_back or has_junk_changed_meanwhile
        return self._cursors[INBOX]

    def _begin_to_watch(self) -> None:
        """The mail that a folder has when it is first watched stays there."""
        with self._journal.reading() as db:
            before, now = names_in(db, ALSO_WATCHED), self._folders.watched[1:]
        if before != now:
            self._cursors.advance({n: self.connection.end_of(n) for n in now if n not in before})
            self._mover.drop([m for m in self._mover.due() if m.folder not in (INBOX, *now)])
            with self._journal.writing() as db:
                set_names(db, ALSO_WATCHED, now)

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
                self._cursors.advance({name: folder.past(uids)})

    def _note_the_trash(self) -> None:
        """So that a mail which the user brings back from there is not taken for a new one."""
        for name in self._folders.trash:
            with contextlib.suppress(Declined):
                folder, since = self.connection.open(name), self._cursors.get(name)
                uids = self.connection.newest_uids(folder, most=NEWEST_ELSEWHERE, since=since)
                if there := self.connection.sightings(uids):
                    with self._journal.writing(is_durable=False) as db:
                        mailbox.note_unless_known(db, [placed(s, None, None) for s in there])
                self._cursors.advance({name: folder.past(uids)})

    def _go_through_the_watched(self, junk: Junk) -> None:
        for folder in junk.opened:
            if folder.keywords:
                self.connection.open(folder.name)
            since = None if folder.name in junk.unfamiliar else self._cursors.get(folder.name)
            arrivals = [each for each in junk.arrivals if each.folder == folder.name]
            self._marks.follow(folder, since, arrivals)
        news = {name: self._new_in(name, junk) for name in self._folders.watched}

        # One that is new in both is in the middle of a copy and a delete, nobody knows which way.
        known = self._teacher.known(junk.arrivals)
        unknown_in_junk = {s.identity for s in junk.arrivals} - known.keys()
        in_both = unknown_in_junk & {s.identity for new, _ in news.values() for s in new}
        self._learn_from_junk(junk, known, besides=in_both)
        for name, (new, end) in news.items():
            self._mover.settle_begun(name, junk_next_uid=junk.next_uid)
            new = [sighting for sighting in new if sighting.identity not in in_both]
            self._take_in(new, junk, is_renumbered=self._cursors[name].validity != end.validity)
            self._cursors.advance({name: end})

    def _new_in(self, name: str, junk: Junk) -> tuple[list[Sighting], Cursor]:
        """Returns a watched folder's new mail, and the cursor past that."""
        folder, since = self.connection.open(name), self._cursors[name]
        is_renumbered = since.validity != folder.cursor.validity
        most = NEWEST_WHEN_RENUMBERED if is_renumbered else NEWEST_IN_INBOX
        uids = self.connection.newest_uids(folder, most=most, since=since)
        sightings = self.connection.sightings(uids)
        self._marks.follow(folder, since, sightings)
        if is_renumbered:
            self._mover.renumber(name, sightings, junk_next_uid=junk.next_uid)
        return sightings, folder.past(uids)

    def _take_in(self, sightings: Sequence[Sighting], junk: Junk, *, is_renumbered: bool) -> None:
        if not sightings:
            return
        with self._journal.reading() as db:
            now = Circumstances(
                in_junk=junk.spots,
                has_junk_lost_unseen_mail=junk.has_lost_unseen_mail,
                is_renumbered=is_renumbered,
                first_run=fact(db, FIRST_RUN),
                newest_arrival=fact(db, NEWEST_ARRIVAL),
            )
        known = self._teacher.known(sightings)
        by_arrival = {kind: list[Sighting]() for kind in Arrival}
        for sighting in sightings:
            by_arrival[arrival_of(sighting, known.get(sighting.identity), now)].append(sighting)
        self._teacher.rescued(by_arrival[Arrival.RESCUED])
        self._judge(by_arrival[Arrival.DELIVERED])
        with self._journal.writing(is_durable=False) as db:
            newest = min(max(s.arrived for s in sightings), times.now())
            set_fact(db, NEWEST_ARRIVAL, max(fact(db, NEWEST_ARRIVAL), newest))

    def _learn_from_junk(self, junk: Junk, known: dict[bytes, Mail], besides: set[bytes]) -> None:
        begun = [move for move in self._mover.due() if move.junk_uid_from is not None]
        no_lesson = besides.union(move.identity for move in begun)
        for sighting in junk.arrivals:
            if not _was_junked(sighting, known.get(sighting.identity), junk):
                no_lesson.add(sighting.identity)
        self._teacher.junked([s for s in junk.arrivals if s.identity not in no_lesson])
        if rest := [s for s in junk.arrivals if s.identity in no_lesson]:
            with self._journal.writing() as db:
                mailbox.set_mails(db, [_in_junk(s, known.get(s.identity)) for s in rest])
                if self._folders.junk in junk.renumbered:
                    mailbox.set_moves(db, [move._replace(junk_uid_from=0) for move in begun])
        self._cursors.advance(junk.ends)
        self._note_the_junk_folders()

    def _note_the_junk_folders(self) -> None:
        with self._journal.reading() as db:
            noted = fact(db, JUNK_FOLDER), names_in(db, OTHER_JUNK)
        if noted != (self._folders.junk, self._folders.other_junk):
            if noted[0] is None:  # a copy that is elsewhere already must not pass for a rescue
                self._cursors.advance(self._ends_of_ordinary_folders())
            with self._journal.writing() as db:
                set_fact(db, JUNK_FOLDER, self._folders.junk)
                set_names(db, OTHER_JUNK, self._folders.other_junk)

    def _judge(self, sightings: Sequence[Sighting]) -> None:
        for batch in self.connection.mails(sightings):
            for sighting, raw in batch:
                with self._journal.reading() as db:
                    id = mailbox.orphaned_verdict(db, sighting.identity, raw)
                if id is None:
                    (verdict,) = self.spam_filter.judge_all([raw])
                else:
                    verdict = self._unrecorded_verdict(raw)._replace(id=id)
                move = Move(sighting.uid, sighting.identity, folder=sighting.folder)
                with self._journal.writing(is_durable=False) as db:
                    mail = Mail(sighting.identity, Place.KEPT, sighting.arrived, None, verdict.id)
                    mailbox.set_mails(db, [mail])
                    mailbox.set_moves(db, [move] if verdict.is_spam else [])
                self.tally.judged += 1
                if verdict.is_spam:
                    self._note_spam(move, raw, verdict.id)

    def _look_for_rescues_elsewhere(self, junk: Junk) -> bool:
        """Only when Junk has changed, since there may be many folders. True if it has again."""
        with self._journal.reading() as db:
            left = [mail for mail in mailbox.last_seen_in_junk(db) if not junk.has(mail)]
        if not (left or junk.arrivals):
            return False
        # Even if none has left: a copy that is elsewhere already must not later pass for a rescue.
        ends = self._ends_of_ordinary_folders()
        sought = {
            mail.identity: mail
            for mail in left
            if mail.place is Place.JUNK and not junk.has_lost_the_folder_of(mail)
        }
        rescued: list[Sighting] = []
        for name in [name for name in ends if sought and ends[name] != self._cursors.get(name)]:
            with contextlib.suppress(Declined):
                folder, since = self.connection.open(name), self._cursors.get(name)
                uids = self.connection.newest_uids(folder, most=NEWEST_ELSEWHERE, since=since)
                found = {
                    s.identity: s for s in self.connection.sightings(uids) if s.identity in sought
                }
                if not self._was_emptied_into(name, [sought.pop(each) for each in found], junk):
                    rescued += found.values()
        self._teacher.rescued(rescued)
        with self._journal.writing() as db:
            now = mailbox.mails(db, (mail.identity for mail in left)).values()
            mailbox.set_mails(db, map(_out_of_junk, now))
        if has_changed(self.connection, junk):
            return True
        self._cursors.advance(ends)
        return False

    def _was_emptied_into(self, folder: str, mails: Sequence[Mail], junk: Junk) -> bool:
        """A server may keep what is expunged in a folder of any name."""
        is_emptied = len(mails) >= EMPTIED_FROM and junk.is_empty(mails[0].junk_folder)
        return is_emptied and folder not in self._folders.archives

    def _follow_corrections(self) -> bool:
        """Moves the mail that was corrected on the page, or by `learn`. True if any left Junk."""
        with self._journal.reading() as db:
            after, last = fact(db, LAST_CORRECTION), lessons.last_id(db)
            if after == last:
                return False
            # Release 3.0 moved nothing for a lesson, and the user may have tidied up since.
            corrected = [] if after is None else mailbox.corrected(db, after=after, besides=TEACHER)
        if corrected and self.is_dry_run:
            return False
        before = self.tally.moved
        for mail, is_spam in corrected:
            if is_spam and mail.place is not Place.JUNK:
                self._plan_to_move(mail)
            elif not is_spam and self._mover.bring_back(mail):
                self._note_move(mail, INBOX)
        with self._journal.writing() as db:
            set_fact(db, LAST_CORRECTION, last)
        return self.tally.moved > before

    def _plan_to_move(self, mail: Mail) -> None:
        for name in self._folders.watched:
            self.connection.open(name)
            if sighting := self.connection.find(mail.identity, mail.arrived):
                self._weighed.add(move := Move(sighting.uid, mail.identity, folder=name))
                with self._journal.writing() as db:
                    mailbox.set_mails(db, [mail._replace(place=Place.KEPT)])
                    mailbox.set_moves(db, [move])
                return

    def _move_spam(self) -> bool:
        """Whether it has moved any."""
        self._weigh_again([move for move in self._mover.due() if move not in self._weighed])
        if self.is_dry_run or not (due := self._mover.due()):
            return False
        before = self.tally.moved
        for mail in self._mover.carry_out(due, self._folders.junk):
            self._note_move(mail, self._folders.junk)
        self._weighed.intersection_update(self._mover.due())
        return self.tally.moved > before

    def _note_move(self, mail: Mail, folder: str) -> None:
        raw: object = b""
        with contextlib.suppress(NoSuchEntry), self._journal.reading() as db:
            if mail.verdict and verdicts.entries(db, [mail.verdict]):
                raw = verdicts.message_of(db, mail.verdict)
        self.tally.moved += 1
        kept = raw if isinstance(raw, bytes) else b""
        self.tell(Event("moved", verdict=mail.verdict, folder=folder, raw=kept))

    def _weigh_again(self, moves: Sequence[Move]) -> None:
        """Those that a dry run has left, since a lesson or a rule may have cleared them."""
        if not (moves := [move for move in moves if move.junk_uid_from is None]):
            return
        there = {sighting: move for move, sighting in self._mover.still_there(moves).items()}
        known = self._teacher.known(list(there))
        for batch in self.connection.mails(list(there)):
            for sighting, raw in batch:
                self.tally.judged += 1
                if self._unrecorded_verdict(raw).is_spam:
                    self._note_spam(there[sighting], raw, known[sighting.identity].verdict)
        self._mover.drop(self._mover.answered([m for m in moves if m not in self._weighed]))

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


def _was_junked(sighting: Sighting, known: Mail | None, junk: Junk) -> bool:
    """Whether someone else has put it in its junk folder since the last pass."""
    if sighting.folder in junk.unfamiliar:  # only if it was last seen somewhere else
        return known is not None and known.place is Place.KEPT and known.verdict is not None
    if known is None:
        return True
    was_there = sighting.folder in junk.renumbered and known.junk_uid is not None
    return not (known.place is Place.JUNK or was_there)


def _in_junk(sighting: Sighting, known: Mail | None) -> Mail:
    """One that was rescued by copying stays rescued."""
    mail = placed(sighting, known, Place.JUNK)
    return mail._replace(place=Place.RESCUED) if known and known.place is Place.RESCUED else mail


def _out_of_junk(mail: Mail) -> Mail:
    place = Place.GONE if mail.place is Place.JUNK else mail.place
    return mail._replace(place=place, junk_uid=None, junk_folder=None)
