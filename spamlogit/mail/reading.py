"""From a raw mail to its text, whatever is wrong with the mail."""

import hashlib
from collections.abc import Callable

from spamlogit.base.errors import cause_without_text, warn
from spamlogit.base.limits import READ_CHARS
from spamlogit.mail.options import Options
from spamlogit.mail.sections import MailText, Section, Text

MailReader = Callable[[bytes, Options], Text]


def read_mail(raw: bytes, options: Options, *, attempt: MailReader | None = None) -> Text:
    """Whatever goes wrong, it gives what can be read. `attempt` is in `read_strictly`'s place."""
    for simpler, then in (
        (options, "without its layout"),
        (options._replace(parses_html=False), "as plain text"),
    ):
        try:
            return (attempt or read_strictly)(raw, simpler)
        except Exception as error:
            cause = cause_without_text(error)
            warn(f"a mail could not be read in full, so it is read {then}: {cause}")
    words = raw[:READ_CHARS].decode(errors="replace").split()
    return MailText((Section("", " ".join(words)),), hashlib.sha256(raw).digest())


def read_without_layout(raw: bytes, options: Options) -> Text:
    return read_mail(raw, options._replace(parses_html=False))


def read_strictly(raw: bytes, options: Options) -> Text:
    from spamlogit.mail.text import mail_text  # slow to import, and most runs meet no mail

    return mail_text(raw, options)
