"""Counts for an overview. All goes by the time of the verdict, whenever it was corrected."""

from typing import NamedTuple

from spamlogit.journal.journal import Database
from spamlogit.journal.verdicts import TAUGHT

NEWEST_SCORES = 20_000


class Checked(NamedTuple):
    """A verdict on a message that someone has labelled since."""

    time: int
    was_blocked: bool
    is_spam: bool
    is_spot_check: bool

    @property
    def was_wrong(self) -> bool:
        return self.was_blocked != self.is_spam


def traffic(db: Database, *, start: int, end: int) -> tuple[int, int]:
    """Returns how many verdicts there were, and how many of them were spam."""
    within = "FROM verdicts WHERE time >= :start AND time < :end"
    messages, blocked = db.execute(
        f"SELECT (SELECT count(*) {within}), (SELECT count(*) {within} AND label = 'spam')",
        {"start": start, "end": end},
    ).fetchone()
    return messages, blocked


def checked(db: Database, *, since: int) -> list[Checked]:
    rows = db.execute(
        f"""SELECT v.time, v.label = 'spam', {TAUGHT}, v.is_sampled FROM verdicts v
        WHERE v.key IN (SELECT key FROM lessons WHERE time >= :since) AND +v.time >= :since""",
        {"since": since},
    )
    return [
        Checked(time, bool(was_blocked), label == "spam", bool(is_sampled))
        for time, was_blocked, label, is_sampled in rows
        if label
    ]


def spread(db: Database, *, reach: int) -> dict[int, int]:
    """The newest verdicts by their whole log-odds from the threshold, from -reach to reach - 1."""
    rows = db.execute(
        f"""SELECT CAST(min(max(distance + :reach, 0), 2 * :reach - 1) AS INTEGER) - :reach,
            count(*)
        FROM (SELECT distance FROM verdicts ORDER BY seq DESC LIMIT {NEWEST_SCORES}) GROUP BY 1""",
        {"reach": reach},
    )
    return dict(rows)
