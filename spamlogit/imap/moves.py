"""Moves spam to Junk, in steps that the next run can finish after a kill.

A move is noted in the journal before it begins. So its copy in Junk is never taken for one that the
user put there, and is never made twice.
"""

from collections.abc import Iterator, Sequence

from spamlogit.base.errors import counted, warn
from spamlogit.imap.connection import Connection, Declined, Sighting
from spamlogit.imap.folders import INBOX
from spamlogit.journal import mailbox
from spamlogit.journal.journal import Database, Journal
from spamlogit.journal.mailbox import Mail, Move, Place


class Mover:
    def __init__(self, connection: Connection, journal: Journal) -> None:
        self._connection, self._journal = connection, journal

    @property
    def can_move(self) -> bool:
        return self._connection.can("MOVE") or self._connection.can("UIDPLUS")

    def due(self) -> list[Move]:
        with self._journal.reading() as db:
            return mailbox.moves(db)

    def renumber(self, folder: str, there: Sequence[Sighting], *, junk_next_uid: int) -> None:
        """For a folder whose UIDs have all changed."""
        uids = {sighting.identity: sighting.uid for sighting in there}
        with self._journal.writing() as db:
            moves = [move for move in mailbox.moves(db) if move.folder == folder]
            mailbox.drop_moves(db, moves)
            _end(db, [m for m in moves if m.identity not in uids], junk_next_uid=junk_next_uid)
            mailbox.set_moves(
                db, [m._replace(uid=uids[m.identity]) for m in moves if m.identity in uids]
            )

    def settle_begun(self, folder: str, *, junk_next_uid: int) -> None:
        """Ends those that had left that folder when a run was cut off."""
        if begun := [m for m in self.due() if m.junk_uid_from is not None and m.folder == folder]:
            there = self.still_there(begun)
            left = self.answered([move for move in begun if move not in there])
            with self._journal.writing() as db:
                _end(db, left, junk_next_uid=junk_next_uid)

    def answered(self, moves: Sequence[Move]) -> list[Move]:
        """Leaves out those whose mail the server has just refused to send."""
        refusals = self._connection.refusals
        return [move for move in moves if not refusals.has_just_refused(move.folder, move.uid)]

    def still_there(self, moves: Sequence[Move]) -> dict[Move, Sighting]:
        """A UID is trusted only if it still names the same mail."""
        found: dict[tuple[str, int, bytes], Sighting] = {}
        for folder in dict.fromkeys(move.folder for move in moves):
            self._connection.open(folder)
            sightings = self._connection.sightings([m.uid for m in moves if m.folder == folder])
            found |= {(folder, each.uid, each.identity): each for each in sightings}
        return {m: found[key] for m in moves if (key := (m.folder, m.uid, m.identity)) in found}

    def drop(self, moves: Sequence[Move]) -> None:
        if moves:
            with self._journal.writing() as db:
                mailbox.drop_moves(db, moves)

    def carry_out(self, moves: Sequence[Move], junk: str) -> Iterator[Mail]:
        """Yields each mail once it is in Junk."""
        if not self.can_move:
            self.drop(moves)
            warn(
                f"{counted(len(moves), 'spam mail')} left in the inbox: the server has neither "
                "MOVE nor UIDPLUS, so taking one mail out could erase others; `history` lists them"
            )
            return
        there = self.still_there(moves)
        for move in moves:
            try:
                if mail := move in there and self._one(move, there[move], junk):
                    yield mail
            except Declined as error:
                warn(f"{error}; it stays where it is, and will be tried again")

    def _one(self, move: Move, sighting: Sighting, junk: str) -> Mail | None:
        with self._journal.reading() as db:
            mail = mailbox.mails(db, [move.identity])[move.identity]
        copy_uid = mail.junk_uid if mail.junk_folder == junk else None
        is_copied = move.junk_uid_from is not None and (copy_uid or -1) >= move.junk_uid_from
        if mail.place is Place.RESCUED or (sighting.is_deleted and not is_copied):
            self.drop([move])
            return None
        if not is_copied:
            move = move._replace(junk_uid_from=self._connection.end_of(junk).next_uid)
            with self._journal.writing() as db:
                mailbox.set_moves(db, [move])
        self._transfer(sighting, junk, is_copied=is_copied)
        with self._journal.writing() as db:
            mailbox.set_mails(db, [mail._replace(place=Place.JUNK)])
            mailbox.drop_moves(db, [move])
        return mail

    def bring_back(self, mail: Mail) -> bool:
        """Moves a mail from its junk folder to the inbox. Returns whether it was still there."""
        if not (self.can_move and mail.junk_folder and mail.junk_uid):
            return False
        in_junk = Move(mail.junk_uid, mail.identity, folder=mail.junk_folder)
        if (sighting := self.still_there([in_junk]).get(in_junk)) is None:
            return False
        with self._journal.writing() as db:  # first, so that it is never taken for a user's move
            mailbox.set_mails(db, [mail._replace(place=Place.RESCUED)])
        self._connection.open(INBOX)
        is_copied = self._connection.find(mail.identity, mail.arrived) is not None
        self._transfer(sighting, INBOX, is_copied=is_copied)
        return True

    def _transfer(self, sighting: Sighting, target: str, *, is_copied: bool) -> None:
        connection = self._connection
        connection.open(sighting.folder, to_change=True)
        if is_copied:
            connection.remove(sighting.uid)
        elif connection.can("MOVE"):
            connection.move(sighting.uid, target)
        else:
            connection.copy(sighting.uid, target)
            connection.remove(sighting.uid)


def _end(db: Database, moves: Sequence[Move], *, junk_next_uid: int) -> None:
    """Their mails have left their folder. That was our doing only if Junk has gained one since."""
    made = [m for m in moves if m.junk_uid_from is not None and m.junk_uid_from < junk_next_uid]
    mails = mailbox.mails(db, (move.identity for move in made)).values()
    mailbox.set_mails(db, [m._replace(place=Place.JUNK) for m in mails if m.place is Place.KEPT])
    mailbox.drop_moves(db, moves)
