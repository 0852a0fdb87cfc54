"""What the journal keeps of a message."""

from dataclasses import replace

from spamlogit.base.limits import MAIL_BYTES, READ_CHARS
from spamlogit.base.messages import Comment
from spamlogit.journal.messages import Kept
from spamlogit.mail.sections import SENDER, Readable, Text, sections_of, unseen_views
from spamlogit.sources.decoding import repaired

MAIL_TEXT_CHARS = 100_000  # for a search


def as_kept(message: Readable) -> Readable:
    """Returns a text or a comment as it will come back from the journal."""
    if isinstance(message, Comment):
        return replace(message, text=repaired(message.text[:READ_CHARS]))
    return repaired(message[:READ_CHARS]) if isinstance(message, str) else message


def kept_forms(message: Readable, read: Text) -> Kept:
    if isinstance(message, bytes):
        views = [*unseen_views(read), *(s for s in sections_of(read) if s.view == SENDER)]
        others = "\n".join([*getattr(read, "links", ()), *(view.body for view in views)])
        shown, others = (repaired(text[:MAIL_TEXT_CHARS]) for text in (str(read), others))
        return Kept(shown, message[:MAIL_BYTES], unshown=others)
    text = repaired(str(message)[:READ_CHARS])
    if isinstance(message, Comment):
        return Kept(text, sender=message.sender, content_from=message.content_from)
    return Kept(text)
