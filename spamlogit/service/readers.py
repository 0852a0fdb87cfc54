"""Reads risky mail in other processes, so that one which stalls or crashes harms no other."""

import contextlib
import os

import spamlogit.mail.html  # noqa: F401 - so that a reader has it before its first mail
from spamlogit.base import limits
from spamlogit.base.child_process import Children, deadline
from spamlogit.base.errors import SpamlogitError, cause_without_text
from spamlogit.mail.mime import parse
from spamlogit.mail.options import Options
from spamlogit.mail.reading import read_mail, read_strictly
from spamlogit.mail.sections import Text
from spamlogit.mail.text import has_a_page, mail_text

MOST_READERS = 8
READER_BYTES = 1 << 30
SMALL_BYTES = 20_000


class MailReaders:
    """Any thread may call `read`."""

    def __init__(self) -> None:
        self._children = Children(read_within_limits, most=MOST_READERS, are_fresh=True)

    def start(self) -> None:
        """Starts one reader now, so that the first mail need not wait for it."""
        self._children.start(1)

    def read(self, raw: bytes, options: Options) -> Text:
        return read_mail(raw[: limits.MAIL_BYTES], options, attempt=self._attempt)

    def _attempt(self, raw: bytes, options: Options) -> Text:
        # A small mail without HTML cannot stall or crash, and the trip would double its time.
        if len(raw) > SMALL_BYTES or b"text/html" in raw or has_a_page(mail := parse(raw)):
            return self._children((raw, options))
        return mail_text(raw, options, mail)


def read_within_limits(request: tuple[bytes, Options]) -> Text:
    if hasattr(os, "fork"):  # or else this is the command's own process
        import resource

        with contextlib.suppress(ValueError, OSError):  # the limit may be lower already
            resource.setrlimit(resource.RLIMIT_DATA, (READER_BYTES, READER_BYTES))
    try:
        with deadline(limits.MAIL_SECONDS):
            return read_strictly(*request)
    except Exception as error:
        raise SpamlogitError(cause_without_text(error)) from None
