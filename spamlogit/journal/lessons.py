"""Writes and finds lessons. One that is undone stays, and is marked."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from spamlogit.base.errors import listed
from spamlogit.base.messages import Message
from spamlogit.base.names import name_key, optional_key
from spamlogit.journal import retractions
from spamlogit.journal.errors import NoSuchEntry
from spamlogit.journal.journal import (
    Database,
    among,
    conditions,
    fact,
    insert,
    renew_token,
    set_fact,
)
from spamlogit.journal.messages import KEY_COLUMNS, MESSAGE_COLUMNS, Kept, message_from
from spamlogit.journal.schema import USUAL_AGREE


class NewLesson(NamedTuple):
    time: int
    key: int
    format: int
    is_spam: bool
    threshold: float | None
    review: float | None
    size: int
    by: str | None
    user: str | None
    verdict: int | None
    author: str | None
    sender: str | None
    ref: str | None
    is_shared: bool
    sketch: bytes | None
    message: Kept


class Entry(NamedTuple):
    """A recorded lesson."""

    id: int
    time: int
    label: str
    by: str | None
    user: str | None  # whose alone it is
    text: str
    undone: bool
    verdict: int | None
    author: str | None
    ref: str | None
    is_overruled: bool  # by a later lesson on the same message
    is_mail: bool


class Standing(NamedTuple):
    """A lesson that has not been undone, without its message."""

    id: int
    key: int
    is_spam: bool
    threshold: float | None
    review: float | None
    by_key: str | None
    verdict: int | None
    time: int
    author_key: str | None
    is_ip_shared: bool
    last_verdict: int


@dataclass(frozen=True, kw_only=True)
class Choice:
    ids: Sequence[int] | None = None
    by: str | None = None
    user: str | None = None
    since: int | None = None
    after: int | None = None  # an id: the next ones
    before: int | None = None  # an id, for the next page
    limit: int = -1

    def filters(self) -> tuple[str, dict[str, object]]:
        where, values = conditions(
            by=("l.by_key = :by", optional_key(self.by)),
            user=("l.user_key = :user", optional_key(self.user)),
            since=("l.time >= :since", self.since),
            after=("l.id > :after", self.after),
            before=("l.id < :before", self.before),
        )
        return where if self.ids is None else f"{where} AND l.id IN {among(self.ids)}", values


def revision(db: Database) -> tuple[str, str]:
    """The journal's name, and a token that changes whenever everyone's lessons do."""
    return fact(db, "name"), fact(db, "revision")


def changes_in(revision: str) -> int:
    """The token begins with a count, which shows the earlier of two. Version 1 kept no count."""
    count, dash, _ = revision.partition("-")
    return int(count) if dash and count.isdecimal() else 0


def renew_revision(db: Database) -> None:
    set_fact(db, "revision", f"{changes_in(fact(db, 'revision')) + 1}-{os.urandom(6).hex()}")


def note_change(db: Database, ids: Sequence[int]) -> None:
    """Tells the models and the overlays that rest on those lessons to look again."""
    changed = f"FROM lessons WHERE id IN {among(ids)}"
    if db.execute(f"SELECT 1 {changed} AND is_shared").fetchone():
        renew_revision(db)
    if db.execute(f"SELECT 1 {changed} AND user IS NOT NULL").fetchone():
        renew_token(db, "users_revision")
        db.execute(f"DELETE FROM overlays WHERE user IN (SELECT user_key {changed})")


def agree(db: Database) -> int:
    """How many users must report a campaign before their reports are everyone's."""
    return int(fact(db, "agree") or USUAL_AGREE)


def last_id(db: Database) -> int:
    found = db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'lessons'").fetchone()
    return found[0] if found else 0


def add(db: Database, lessons: Sequence[NewLesson]) -> list[int]:
    numbered = list(enumerate(lessons, last_id(db) + 1))
    columns = ", ".join(f'"{name}"' for name in NewLesson._fields[:-1])
    last_verdict = fact(db, "next_seq") - 1
    rows = [(id, last_verdict, *lesson[:-1], *_name_keys(lesson)) for id, lesson in numbered]
    keys_of_names = f"user_key, author_key, by_key, {KEY_COLUMNS}"
    insert(db, f"lessons (id, last_verdict, {columns}, {keys_of_names})", rows)
    insert(db, "lesson_messages", [(id, *lesson.message.columns) for id, lesson in numbered])
    # A model of another format may have given the verdict, and so another key.
    keys = [(lesson.key, lesson.verdict) for lesson in lessons if lesson.verdict]
    db.executemany("UPDATE verdicts SET key = ? WHERE id = ?", keys)
    note_change(db, ids := [id for id, _ in numbered])
    return ids


def _name_keys(lesson: NewLesson) -> tuple[object, ...]:
    names = lesson.user, lesson.author, lesson.by
    return *map(optional_key, names), *lesson.message.keys(lesson.sender)


def note_shared_ips(db: Database, ids: Sequence[int]) -> None:
    db.execute(f"UPDATE lessons SET is_ip_shared = 1 WHERE id IN {among(ids)}")


def remove(db: Database, ids: Sequence[int]) -> None:
    set_undone(db, ids, at=0)
    for table in "lessons", "lesson_messages":
        db.execute(f"DELETE FROM {table} WHERE id IN {among(ids)}")


def standing(
    db: Database, *, user: str | None = None, at: int | None = None, last: int | None = None
) -> list[Standing]:
    """Returns everyone's lessons, or one user's own, oldest first.

    With `at`, they are those that stood at that time. `last` is the id at which they end.
    """
    whose = "is_shared" if user is None else "user_key = :user"
    when = "undone_at IS NULL" if at is None else "time <= :at AND coalesce(undone_at > :at, 1)"
    rows = db.execute(
        f"""SELECT id, key, is_spam, threshold, review, by_key, verdict, time, author_key,
            is_ip_shared, last_verdict
        FROM lessons WHERE {whose} AND {when} AND coalesce(id <= :last, 1) ORDER BY id""",
        {"user": user and name_key(user), "at": at, "last": last},
    )
    return [Standing(id, key, bool(is_spam), *rest) for id, key, is_spam, *rest in rows]


def messages(db: Database, ids: Iterable[int]) -> dict[int, Message]:
    sql = f"SELECT id, {MESSAGE_COLUMNS} FROM lesson_messages WHERE id IN {among(ids)}"
    return {id: message_from(*columns) for id, *columns in db.execute(sql)}


def ever_shared(db: Database) -> dict[int, int]:
    """For each key that has been everyone's lesson, even if undone since, a lesson's id."""
    return dict(db.execute("SELECT key, id FROM lessons WHERE is_shared"))


def of_other_formats(db: Database, number: int) -> list[int]:
    return [id for (id,) in db.execute("SELECT id FROM lessons WHERE format != ?", [number])]


def set_keys(db: Database, keys: Mapping[int, int], format_number: int) -> None:
    """Takes the keys by lesson. The key of a mail or a comment depends on the format that reads it.

    The verdicts on the same messages get them too.
    """
    old_keys = db.execute(f"SELECT id, key FROM lessons WHERE id IN {among(keys)}")
    changed = {old: keys[id] for id, old in old_keys if old != keys[id]}
    found = db.execute(f"SELECT seq, key FROM verdicts WHERE key IN {among(changed)}").fetchall()
    db.executemany(
        "UPDATE verdicts SET key = ? WHERE seq = ?", [(changed[old], seq) for seq, old in found]
    )
    rows = [(key, format_number, id) for id, key in keys.items()]
    db.executemany("UPDATE lessons SET key = ?, format = ? WHERE id = ?", rows)


def find(db: Database, choice: Choice) -> list[Entry]:
    """Returns the chosen lessons, newest first."""
    where, values = choice.filters()
    rows = db.execute(
        f"""SELECT l.id, l.time, iif(l.is_spam, 'spam', 'ham'), l."by",
            iif(l.is_shared, NULL, l.user), m.text, l.undone_at IS NOT NULL,
            l.verdict, l.author, l.ref,
            EXISTS (SELECT 1 FROM lessons n WHERE n.key = l.key AND n.id > l.id
                AND n.undone_at IS NULL AND n.is_spam != l.is_spam
                AND iif(l.is_shared, n.is_shared, n.user_key = l.user_key)),
            m.mail IS NOT NULL
        FROM lessons l JOIN lesson_messages m USING (id) WHERE {where}
        ORDER BY l.id {"DESC" if choice.after is None else "ASC"} LIMIT :limit""",
        values | {"limit": choice.limit},
    )
    found = [Entry._make(row)._replace(undone=bool(row[6])) for row in rows]
    return found if choice.after is None else found[::-1]


def standing_among(db: Database, choice: Choice) -> list[int]:
    """Returns the ids of the chosen lessons that are not undone. An unknown id is an error."""
    named = set(choice.ids or ())
    known = {id for (id,) in db.execute(f"SELECT id FROM lessons WHERE id IN {among(named)}")}
    if missing := named - known:
        raise NoSuchEntry(f"the journal has no lesson {listed(sorted(missing), 5)}")
    where, values = choice.filters()
    sql = f"SELECT l.id FROM lessons l WHERE {where} AND l.undone_at IS NULL"
    return [id for (id,) in db.execute(sql, values)]


def set_undone(db: Database, ids: Sequence[int], *, at: int | None, by: str | None = None) -> None:
    """With no time, they stand again."""
    rows = db.execute(
        f"SELECT id FROM lessons WHERE id IN {among(ids)} AND (undone_at IS NULL) = ?",
        [at is not None],
    )
    changed = [id for (id,) in rows]
    db.execute(
        f"UPDATE lessons SET undone_at = ?, undone_by = ? WHERE id IN {among(changed)}", [at, by]
    )
    _retract(db, changed)
    # A campaign is everyone's only while enough users report it.
    rows = db.execute(
        f"""SELECT id FROM lessons WHERE campaign IN (SELECT campaign FROM lessons
            WHERE campaign IN (SELECT campaign FROM lessons WHERE id IN {among(changed)})
            GROUP BY campaign HAVING count(DISTINCT iif(undone_at IS NULL, user_key, NULL)) < ?)""",
        [agree(db)],
    )
    if lapsed := [id for (id,) in rows]:
        _retract(db, lapsed)
        db.execute(
            f"""UPDATE lessons SET is_shared = 0, campaign = NULL, threshold = NULL
            WHERE id IN {among(lapsed)}"""
        )


def _retract(db: Database, ids: Sequence[int]) -> None:
    """A refit trains on everyone's lessons, and on some of the mail that one user has reported."""
    sql = f"""SELECT min(id) FROM lessons JOIN lesson_messages USING (id)
        WHERE id IN {among(ids)} AND (is_shared OR (is_spam AND mail IS NOT NULL))"""
    retractions.add(db, lesson=db.execute(sql).fetchone()[0])
    note_change(db, ids)
