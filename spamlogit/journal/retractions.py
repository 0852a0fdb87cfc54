"""What has been taken back, in order. A model or a verdict that rests on any of it is out of date.

Both say by ids what they rest on, and which retraction was the newest at the time.
"""

from typing import NamedTuple

from spamlogit.journal.journal import Database


class Basis(NamedTuple):
    """How far the journal had got when a model took its lessons from it."""

    last_lesson: int = 0  # of everyone's
    last_retraction: int = 0


def basis(db: Database) -> Basis:
    sql = """SELECT (SELECT coalesce(max(id), 0) FROM lessons WHERE is_shared),
        (SELECT max(number) FROM retractions)"""
    return Basis._make(db.execute(sql).fetchone())


def add(
    db: Database, *, lesson: int | None = None, verdict: int | None = None, data: str | None = None
) -> None:
    """Takes the oldest lesson's id, the oldest verdict's `seq`, or the id of some training data."""
    if (lesson, verdict, data) != (None, None, None):
        sql = "INSERT INTO retractions (lesson, verdict, data) VALUES (?, ?, ?)"
        db.execute(sql, [lesson, verdict, data])


def has_lost_lessons(db: Database, basis: Basis) -> bool:
    """Whether any lesson up to its last one has been taken back since, or made to stand again."""
    sql = "SELECT 1 FROM retractions WHERE lesson <= ? AND number > ?"
    return db.execute(sql, basis).fetchone() is not None


def has_lost_messages(db: Database, *, since: int, data: str | None, last_verdict: int) -> bool:
    """Whether any of that data, or a verdict up to that one, was erased after that retraction."""
    sql = "SELECT 1 FROM retractions WHERE number > ? AND (data = ? OR verdict <= ?)"
    return db.execute(sql, [since, data, last_verdict]).fetchone() is not None
