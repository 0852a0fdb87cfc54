"""What `imap` knows of its account: how far it has read, where each mail is, and what to move."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple

from spamlogit.journal.journal import Database

MOST_MAILS = 50_000  # besides those that are in Junk, or were rescued from it


class Cursor(NamedTuple):
    """How far a folder has been read. Its UIDs mean nothing once its validity changes."""

    validity: int
    next_uid: int


class Place(StrEnum):
    KEPT = "kept"  # in the inbox or an archive
    JUNK = "junk"
    GONE = "gone"  # from Junk, and not seen since
    RESCUED = "rescued"


class Mail(NamedTuple):
    identity: bytes
    place: Place
    arrived: int
    junk_uid: int | None = None  # of its copy in Junk, once that has been seen
    verdict: int | None = None
    junk_folder: str | None = None  # that has that copy


class Move(NamedTuple):
    uid: int  # in its folder
    identity: bytes
    junk_uid_from: int | None = None  # once it has begun: the lowest UID that its copy can have
    folder: str = "INBOX"


def cursors(db: Database) -> dict[str, Cursor]:
    return {name: Cursor(*rest) for name, *rest in db.execute("SELECT * FROM mailbox_folders")}


def set_cursors(db: Database, by_folder: dict[str, Cursor]) -> None:
    rows = [(name, *cursor) for name, cursor in by_folder.items()]
    db.executemany("REPLACE INTO mailbox_folders VALUES (?, ?, ?)", rows)


def mails(db: Database, identities: Iterable[bytes]) -> dict[bytes, Mail]:
    """Those of them that are known."""
    sql = "SELECT * FROM mailbox_mails WHERE identity = ?"
    rows = (db.execute(sql, [identity]).fetchone() for identity in identities)
    return {row[0]: _mail(*row) for row in rows if row}


def last_seen_in_junk(db: Database) -> list[Mail]:
    sql = """SELECT * FROM mailbox_mails WHERE place = 'junk'
        UNION ALL SELECT * FROM mailbox_mails WHERE place = 'rescued' AND junk_uid IS NOT NULL"""
    return [_mail(*row) for row in db.execute(sql)]


def set_mails(db: Database, changed: Iterable[Mail]) -> None:
    db.executemany("REPLACE INTO mailbox_mails VALUES (?, ?, ?, ?, ?, ?)", changed)


def note_unless_known(db: Database, seen: Iterable[Mail]) -> None:
    db.executemany("INSERT OR IGNORE INTO mailbox_mails VALUES (?, ?, ?, ?, ?, ?)", seen)


def corrected(db: Database, *, after: int, besides: str) -> list[tuple[Mail, bool]]:
    """Returns each judged mail that has a later lesson, and whether that says spam.

    The lessons of the teacher `besides` do not count, and of the others only a mail's last.
    """
    rows = db.execute(
        """SELECT l.is_spam, l.by_key IS ?, m.* FROM lessons l
        JOIN verdicts v ON v.key = l.key JOIN mailbox_mails m ON m.verdict = v.id
        WHERE l.id > ? AND l.undone_at IS NULL AND l.time >= v.time ORDER BY l.id""",
        [besides, after],
    )
    last = {row[0]: (_mail(*row), bool(is_spam), is_own) for is_spam, is_own, *row in rows}
    return [(mail, is_spam) for mail, is_spam, is_own in last.values() if not is_own]


def forget_oldest(db: Database) -> None:
    db.execute(
        f"""DELETE FROM mailbox_mails WHERE place IN ('kept', 'gone')
        AND identity NOT IN (SELECT identity FROM mailbox_moves)
        AND rowid <= (SELECT max(rowid) FROM mailbox_mails) - {MOST_MAILS}"""
    )


def moves(db: Database) -> list[Move]:
    return list(map(Move._make, db.execute("SELECT * FROM mailbox_moves ORDER BY folder, uid")))


def set_moves(db: Database, changed: Iterable[Move]) -> None:
    db.executemany("REPLACE INTO mailbox_moves VALUES (?, ?, ?, ?)", changed)


def drop_moves(db: Database, ended: Iterable[Move]) -> None:
    rows = [(move.folder, move.uid) for move in ended]
    db.executemany("DELETE FROM mailbox_moves WHERE folder = ? AND uid = ?", rows)


def orphaned_verdict(db: Database, identity: bytes, raw: bytes) -> int | None:
    """The id of the newest verdict, if it is this mail's, and a kill came before it was noted."""
    found = db.execute(
        """SELECT v.id FROM verdicts v JOIN messages m USING (seq)
        WHERE v.seq = (SELECT max(seq) FROM verdicts) AND m.mail = ?
        AND NOT EXISTS (SELECT 1 FROM mailbox_mails WHERE identity = ? AND verdict = v.id)""",
        [raw, identity],
    ).fetchone()
    return found[0] if found else None


def _mail(identity: bytes, place: str, arrived: int, *rest: Any) -> Mail:
    return Mail(identity, Place(place), arrived, *rest)
