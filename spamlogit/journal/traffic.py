"""Finds the short messages that the model had judged when some lessons were given."""

import contextlib
from collections.abc import Iterator

from spamlogit.base.messages import Message
from spamlogit.journal.journal import Database
from spamlogit.journal.messages import MESSAGE_COLUMNS, message_from

MOST_VERDICTS = 20_000  # to look through, of which many may be copies, or decided by a rule


def short_messages(db: Database, *, last_verdict: int) -> Iterator[tuple[int, Message]]:
    """Yields the `seq` and the message of each verdict up to that one, newest first."""
    rows = db.execute(
        f"""SELECT v.seq, {MESSAGE_COLUMNS} FROM verdicts v JOIN messages m USING (seq)
        WHERE v.seq <= :last AND v.seq > :last - {MOST_VERDICTS}
        AND v.rule IS NULL AND m.mail IS NULL ORDER BY v.seq DESC""",
        {"last": last_verdict},
    )
    with contextlib.closing(rows):
        for seq, *columns in rows:
            yield seq, message_from(*columns)
