"""Makes users' own lessons everyone's, once enough users agree."""

from collections.abc import Sequence

import numpy as np

from spamlogit.base import times
from spamlogit.base.names import optional_key
from spamlogit.features import near_copies
from spamlogit.journal import lessons as recorded
from spamlogit.journal import people
from spamlogit.journal.journal import Database
from spamlogit.rules.headers import Headers

CAMPAIGN_THRESHOLD = 0.95  # its lessons aim past this, so that the other copies are blocked too
# A source is established by this many ham that others got: of other content, or over a day ago.
ESTABLISHED_BY = 3


def share_what_is_agreed(
    db: Database, ids: Sequence[int], rows: Sequence[recorded.NewLesson]
) -> None:
    """Takes one user's new lessons."""
    if any(row.is_spam for row in rows):
        _share_campaigns(db, ids, rows)
    for column, source in dict.fromkeys(_source_of(row) for row in rows if not row.is_spam):
        if source:
            _share_rescues(db, people.last_words_on(db, column, source))


def _source_of(row: recorded.NewLesson) -> tuple[str, str | None]:
    if row.sender:
        return "email_key", optional_key(row.sender)
    return "author_key", optional_key(row.author)


def _share_rescues(db: Database, words: Sequence[people.Word]) -> None:
    """One that has been counted does not count again. Each user who reports it cancels one."""
    votes = [word.id for word in words if not (word.is_spam or word.is_shared)]
    if len(votes) - sum(word.is_spam for word in words) >= recorded.agree(db):
        people.share(db, votes, threshold=None)


def _share_campaigns(
    db: Database, ids: Sequence[int], reported: Sequence[recorded.NewLesson]
) -> None:
    """Makes a new report everyone's, if it is the near copy that enough users have now reported."""
    reports, agree = people.reports(db), recorded.agree(db)
    sketches = near_copies.unpacked([report.sketch for report in reports])
    shared = {report.id for report in reports if report.campaign is not None}
    for id, lesson in zip(ids, reported, strict=True):
        if lesson.sketch is None:
            continue
        (sketch,) = near_copies.unpacked([lesson.sketch])
        near = [
            reports[row] for row in near_copies.are_near(sketches, sketch).nonzero()[0].tolist()
        ]
        # One report a user, and none that has been counted, so that nobody's vote weighs twice.
        votes = {report.user: report.id for report in reversed(near) if report.id not in shared}
        if (
            id in votes.values()
            and len(votes) >= agree
            and not _is_established(db, lesson, list(votes))
        ):
            people.share(db, list(votes.values()), threshold=CAMPAIGN_THRESHOLD)
            shared.update(votes.values())


def _is_established(db: Database, report: recorded.NewLesson, reporters: list[str]) -> bool:
    """Whether others have long been receiving its source's mail without complaint."""
    mailing_list = Headers(mail).mailing_list if (mail := report.message.mail) else None
    sources = {
        "sender": report.sender,
        "mailing_list": mailing_list,
        "author_key": optional_key(report.author),
    }
    (sketch,) = near_copies.unpacked([report.sketch or b""])
    for column, source in sources.items():
        if not source:
            continue
        received = people.received_without_complaint(db, column, source, besides=reporters)
        gists = [near_copies.gist(text, is_mail=is_mail) for _, text, is_mail in received]
        is_old = np.array([moment < times.now() - times.DAY for moment, *_ in received], bool)
        is_copy = near_copies.are_near(near_copies.sketches(gists), sketch)
        if (is_old | ~is_copy).sum() >= ESTABLISHED_BY:
            return True
    return False
