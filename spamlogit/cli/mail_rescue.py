"""Gets a mail to standard output however `filter` fails, even before it has started."""

import sys

from spamlogit.limits import MAIL_BYTES
from spamlogit.report.output import writing
from spamlogit.stamp import copy_mail

_head = b""
_is_passed_on = False


def read_mail() -> bytes:
    """As much as is scored. It is kept for `pass_mail_on`."""
    global _head
    _head = sys.stdin.buffer.read(MAIL_BYTES)
    return _head


def pass_mail_on(verdict: str | None = None) -> None:
    global _is_passed_on
    # After a mistake typed at a terminal, no mail is coming.
    if _is_passed_on or (not _head and sys.stdin.isatty()):
        return
    _is_passed_on = True
    with writing():
        copy_mail(_head, sys.stdin.buffer, sys.stdout.buffer, verdict)
