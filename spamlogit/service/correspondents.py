"""Who a user has written to. Their answers are not spam, however they sound."""

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError
from spamlogit.base.names import name_key
from spamlogit.journal import people
from spamlogit.journal.journal import Database, Journal
from spamlogit.rules.headers import Headers
from spamlogit.rules.proof import why_unproven
from spamlogit.service.verdicts import checked_user


def note_sent(journal: Journal, path: str, *, user: str | None) -> tuple[int, int]:
    """Returns how many mails it has read, and how many recipients they have."""
    from spamlogit.sources.messages import read_messages
    from spamlogit.sources.options import ReadOptions

    user = checked_user(user)
    marks, count = set[str](), 0
    for batch in read_messages(path, ReadOptions()):
        mails = [message for message in batch.messages if isinstance(message, bytes)]
        marks.update(mark for mail in mails for mark in Headers(mail).sent_marks)
        count += len(mails)
    if not count:
        raise SpamlogitError(f"{path}: it holds no mail; name an mbox, a Maildir or one mail")
    with journal.writing() as db:
        people.note_sent(db, marks, user=user, time=times.now())
    return count, sum(not mark.startswith("<") for mark in marks)


def is_known(db: Database, headers: Headers, *, user: str | None, authserv_id: str | None) -> bool:
    """An address alone can be forged, so it must be proven, or know a Message-ID of the user's."""
    if not (people.has_sent_mail(db) and headers.sender):
        return False
    key = name_key(headers.sender)
    if not (people.was_sent(db, [key], user) and headers.sole_sender):
        return False
    if people.is_reported(db, key, user):
        return False
    return not why_unproven(headers, authserv_id) or people.was_sent(db, headers.replies_to, user)
