"""The mail that single users have reported, and that is plainly spam for everyone.

People also junk newsletters that others want. So a report stays its user's own if there is any sign
that the mail is wanted somewhere.
"""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from spamlogit.journal.journal import Database
from spamlogit.journal.verdicts import HAS_LESSON
from spamlogit.rules.headers import Headers

KEPT_MAILS = 2  # from one sender, that anyone has kept, make that a sender whom people want


class Report(NamedTuple):
    id: int
    key: int
    mail: bytes


def of_plain_spam(db: Database, *, last_lesson: int, last_verdict: int) -> Iterator[Report]:
    """Yields one for each mail, newest first. Only the lessons and verdicts up to those count."""
    rows = db.execute(
        f"""SELECT r.id, r.key, m.mail FROM lessons r JOIN lesson_messages m USING (id)
        WHERE r.id <= :last_lesson AND r.is_spam AND NOT r.is_shared AND r.undone_at IS NULL
        AND m.mail IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM lessons n
            WHERE n.key = r.key AND n.id <= :last_lesson AND n.undone_at IS NULL
            AND (n.is_shared OR (NOT n.is_spam AND (n.user_key != r.user_key OR n.id > r.id))))
        AND (SELECT count(*) FROM (SELECT DISTINCT v.key FROM verdicts v
            WHERE v.email_key = r.email_key AND v.seq <= :last_verdict AND v.label != 'spam'
            AND NOT {HAS_LESSON} LIMIT {KEPT_MAILS})) < {KEPT_MAILS}
        ORDER BY r.id DESC""",
        {"last_lesson": last_lesson, "last_verdict": last_verdict},
    )
    keys = set[int]()
    with contextlib.closing(rows):
        for report in map(Report._make, rows):
            if report.key not in keys and not _is_of_a_list(report.mail):
                keys.add(report.key)
                yield report


def _is_of_a_list(mail: bytes) -> bool:
    return bool(Headers(mail).fields("(?:list-id|list-unsubscribe|(?:x-)?mailing-list)"))
