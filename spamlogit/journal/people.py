"""What the journal knows of users, authors and senders."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spamlogit.base.messages import Message, Sender
from spamlogit.base.names import exact_name, ip_key, name_key, optional_key
from spamlogit.journal import lessons
from spamlogit.journal.journal import Database, among, fact
from spamlogit.journal.messages import message_from
from spamlogit.journal.verdicts import HAS_LESSON

NEWEST_REPORTS = 20_000  # among which a report's near copies are sought
NEWEST_OF_A_SOURCE = 200


class Report(NamedTuple):
    """A user's own spam lesson."""

    id: int
    user: str  # the key of their name
    campaign: int | None
    sketch: bytes


def reports(db: Database) -> list[Report]:
    rows = db.execute(
        f"""SELECT id, user_key, campaign, sketch FROM lessons l
        WHERE sketch IS NOT NULL AND undone_at IS NULL AND NOT EXISTS (
            SELECT 1 FROM lessons n WHERE n.key = l.key AND NOT n.is_spam AND n.undone_at IS NULL
            AND (n.is_shared OR (n.user_key = l.user_key AND n.id > l.id)))
        ORDER BY id DESC LIMIT {NEWEST_REPORTS}"""
    )
    return list(map(Report._make, rows))


class Word(NamedTuple):
    """A user's last lesson on one source's messages."""

    id: int
    is_spam: bool
    is_shared: bool
    had_passed: bool  # so that a lesson of ham was no rescue


def last_words_on(db: Database, column: str, source: str) -> list[Word]:
    """Returns one for each user. A note that a passed message is ham hides no earlier rescue."""
    assert column in ("email_key", "author_key")
    rows = db.execute(
        f"""SELECT user_key, id, is_spam, is_shared,
            coalesce((SELECT max(v.label = 'ham') AND NOT max(v.label != 'ham')
                FROM verdicts v WHERE v.key = l.key), 0)
        FROM lessons l WHERE {column} = ? AND user_key IS NOT NULL AND undone_at IS NULL
        ORDER BY id DESC LIMIT {NEWEST_REPORTS}""",
        [source],
    ).fetchall()
    words = ((user, Word(*rest)) for user, *rest in reversed(rows))
    return list(
        {user: word for user, word in words if word.is_spam or not word.had_passed}.values()
    )


def share(db: Database, ids: Sequence[int], *, threshold: float | None) -> None:
    """Makes those lessons everyone's, for as long as enough users stand by them."""
    db.execute(
        f"""UPDATE lessons SET is_shared = 1, campaign = ?,
            threshold = coalesce(max(?, coalesce(threshold, 0)), threshold)
        WHERE id IN {among(ids)}""",
        [min(ids), threshold],
    )
    lessons.note_change(db, ids)


def received_without_complaint(
    db: Database, column: str, source: str, *, besides: Iterable[str]
) -> list[tuple[int, str, bool]]:
    """The time and text of other users' ham from there, and whether each is a mail."""
    assert column in ("sender", "mailing_list", "author_key")
    users = list(besides)
    return db.execute(
        f"""SELECT v.time, m.text, m.mail IS NOT NULL FROM verdicts v JOIN messages m USING (seq)
        WHERE v.{column} = ? AND v.label != 'spam' AND NOT {HAS_LESSON}
        AND coalesce(v.user_key, '') NOT IN ({",".join("?" * len(users))})
        ORDER BY v.seq LIMIT {NEWEST_OF_A_SOURCE}""",
        [source, *users],
    ).fetchall()


def has_carried_ham(db: Database, sender: Sender, *, settled_until: int) -> bool:
    """Whether that IP has brought other people's comments that nobody has reported.

    The sender's own next spam may not have been reported yet, so one person's takes time to count.
    """
    people, oldest = db.execute(
        f"""SELECT count(DISTINCT person), min(time) FROM (
            SELECT coalesce(v.author_key, v.email_key, v.name_key, '') AS person, v.time
            FROM verdicts v WHERE v.ip_key = :ip AND v.label != 'spam'
            AND NOT coalesce(v.email_key = :email, v.name_key = :name, 0)
            AND NOT EXISTS (SELECT 1 FROM lessons l
                WHERE l.key = v.key AND l.is_spam AND l.undone_at IS NULL)
            ORDER BY v.seq DESC LIMIT {NEWEST_OF_A_SOURCE})""",
        {
            "ip": ip_key(sender.ip),
            "email": optional_key(sender.email),
            "name": optional_key(sender.name),
        },
    ).fetchone()
    return bool(people > 1 or (people and oldest <= settled_until))


def users_revision(db: Database) -> str | None:
    """A token that changes whenever any user's own lessons do."""
    token: str | None = fact(db, "users_revision")
    return token


def overlay(db: Database, user: str, training: str) -> bytes | None:
    sql = "SELECT content FROM overlays WHERE user = ? AND training = ?"
    found = db.execute(sql, [name_key(user), training]).fetchone()
    return bytes(found[0]) if found else None


def keep_overlay(db: Database, user: str, training: str, content: bytes) -> None:
    db.execute("REPLACE INTO overlays VALUES (?, ?, ?)", [name_key(user), training, content])


def lesson_authors(db: Database, ids: Iterable[int]) -> dict[int, str | None]:
    return dict(db.execute(f"SELECT id, author FROM lessons WHERE id IN {among(ids)}"))


class Poster(NamedTuple):
    """Someone whose posts may be a flood."""

    column: str  # of `verdicts`, which holds their key
    key: str
    user_key: str | None


def recent_posts(db: Database, poster: Poster, *, since: int, most: int) -> dict[object, Message]:
    """Returns their newest messages, by id. A mail comes as its text."""
    assert poster.column in ("author_key", "email_key", "ip_key")
    rows = db.execute(
        f"""SELECT v.id, m.text, m.comment FROM
            (SELECT * FROM verdicts WHERE {poster.column} = ? ORDER BY seq DESC LIMIT ?) v
        JOIN messages m USING (seq) WHERE v.user_key IS ? AND v.time >= ?""",
        [poster.key, most, poster.user_key, since],
    )
    return {id: message_from(*columns) for id, *columns in rows}


def ham_record(db: Database, author: str, user: str | None, *, until: int) -> tuple[int, int]:
    """Returns how many different settled ham an author wrote, and over what time.

    Only the exact name earns this trust. A spam lesson on any spelling of it leaves none.
    """
    own = """FROM verdicts v INDEXED BY verdicts_by_author
        WHERE v.author_key = :author AND v.user_key IS :user"""
    values = {"author": name_key(author), "user": optional_key(user), "until": until}
    was_reported = db.execute(
        f"""SELECT 1 FROM lessons l WHERE l.is_spam AND l.undone_at IS NULL
        AND (l.is_shared OR l.user_key = :user) AND l.id IN (
            SELECT id FROM lessons WHERE author_key = :author
            UNION SELECT id FROM lessons WHERE key IN (SELECT v.key {own}))""",
        values,
    ).fetchone()
    by_spelling = db.execute(
        f"""SELECT v.author, count(DISTINCT v.key), max(v.time) - min(v.time) {own}
        AND v.label = 'ham' AND v.distance < 0 AND v.time <= :until GROUP BY v.author""",
        values,
    )
    records = [(n, span) for name, n, span in by_spelling if exact_name(name) == exact_name(author)]
    return (0, 0) if was_reported else max(records, default=(0, 0))


def note_sent(db: Database, marks: Iterable[str], *, user: str | None, time: int) -> None:
    key = name_key(user or "")
    db.executemany("REPLACE INTO sent VALUES (?, ?, ?)", [(mark, key, time) for mark in marks])


def has_sent_mail(db: Database) -> bool:
    return db.execute("SELECT 1 FROM sent LIMIT 1").fetchone() is not None


def was_sent(db: Database, marks: Sequence[str], user: str | None) -> bool:
    """Whether any is a recipient or a Message-ID of that user's mail, or of everyone's."""
    sql = f"SELECT 1 FROM sent WHERE mark IN ({','.join('?' * len(marks))}) AND user IN (?, '')"
    return db.execute(sql, [*marks, optional_key(user)]).fetchone() is not None


def is_reported(db: Database, address_key: str, user: str | None) -> bool:
    """Whether the last lesson on that sender's mail, of that user's or everyone's, says spam."""
    found = db.execute(
        """SELECT is_spam FROM lessons WHERE email_key = ? AND undone_at IS NULL
        AND (is_shared OR user_key = ?) ORDER BY id DESC LIMIT 1""",
        [address_key, optional_key(user)],
    ).fetchone()
    return bool(found and found[0])
